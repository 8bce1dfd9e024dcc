"""What the guard's server takes and gives, and the OpenAPI description that is made from it."""

from importlib.metadata import version
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic.json_schema import models_json_schema

MOST_BYTES = 2_000_000


class Check(BaseModel):
    # A field such as "persona" would otherwise seem to have been heeded.
    model_config = ConfigDict(extra="forbid")

    messages: list[dict[str, Any]] = Field(
        description="The chat before the reply, as OpenAI's or Anthropic's API takes it."
    )
    reply: str | dict[str, Any] | None = Field(
        description="The reply's text, or its message. Null is a turn that only calls a tool."
    )


class Break(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    kind: str
    message: str
    text: str | None = Field(description="The sentence that breaks.")
    evidence: str | None = Field(description="What it contradicts, or the rule that it breaks.")
    critical_rule: str | None


class Gap(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    kind: str
    rule: str | None


class Ruling(BaseModel):
    ok: bool = Field(description="All of the reply was judged, and none of it breaks.")
    verdict: Literal["pass", "block", "unknown"] = Field(
        description="It is unknown if no break was found, but the reply was empty or some of it "
        "could not be judged."
    )
    findings: list[Break]
    doubts: list[Break] = Field(description="What the judge only suspects. It does not block.")
    unscored: int = Field(description="How many sentences could not be judged.")
    problems: list[str] = Field(description="Why they could not.")
    not_checked: list[Gap] = Field(description="The kinds and rules that no judge looks for.")


class Refusal(BaseModel):
    error: str = Field(description="What was wrong, and the fix.")


_REFUSALS = {
    "400": "The body is not a chat and a reply.",
    "401": "The token is missing or wrong.",
    "403": "There is no token, and the request names another host or comes from another site.",
    "413": f"The body is over {MOST_BYTES:,} bytes.",
}
_SCHEMAS = "#/components/schemas/"


def _json_of(shape: type[BaseModel]) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": {"$ref": _SCHEMAS + shape.__name__}}}}


def openapi(*, needs_token: bool) -> dict[str, Any]:
    _, schemas = models_json_schema(
        [(shape, "validation") for shape in (Check, Ruling, Refusal)],
        ref_template=_SCHEMAS + "{model}",
    )
    check = {
        "operationId": "check",
        "summary": "Judge one reply in its chat.",
        "security": [{"token": []}] if needs_token else [],
        "requestBody": {"required": True, **_json_of(Check)},
        "responses": {
            "200": {"description": "The guard's ruling.", **_json_of(Ruling)},
            **{code: {"description": why, **_json_of(Refusal)} for code, why in _REFUSALS.items()},
        },
    }
    health = {"operationId": "health", "responses": {"200": {"description": "It is ready."}}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "The offscript guard", "version": version("offscript")},
        "paths": {"/v1/check": {"post": check}, "/health": {"get": health}},
        "components": {
            "schemas": schemas["$defs"],
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }
