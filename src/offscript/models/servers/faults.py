"""What a server's error means. It is read from the reply, never guessed from a model's name."""

import contextlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from offscript.models.histories import ALTERNATED, FOLDED, alternated

# Each way in which a request can be changed to suit a server, with the warning that it earns.
ADAPTATIONS = {
    "max_tokens": "refused max_tokens, so max_completion_tokens was sent instead",
    "top_p": "refused top_p, so the run was not at the requested top_p",
    "temperature": "refused temperature, so the run was not at the requested temperature",
    "effort": "refused the reasoning effort, so the run was not at the requested effort",
    "seed": "refused seed, so its samples do not follow --seed",
    "logprobs": "refused log-probabilities, so its choices were read from its text",
    "cache": "refused cache marks, so the persona and the history were billed in full",
    "thinking": "thinks before it answers, so it got more tokens than this test usually allows",
    "fold_system": FOLDED,
    "alternate": ALTERNATED,
}
SHOULD_RETRY = "x-should-retry"  # A header, which the providers' own SDKs obey.


class ServerErrorKind(Enum):
    TRANSIENT = auto()
    TIMEOUT = auto()
    UNREACHABLE = auto()
    QUOTA = auto()
    KEY = auto()
    PROXY = auto()  # It wants a login, or refuses the one that it was sent.
    NOT_FOUND = auto()
    RESPONSES_ONLY = auto()
    OVERFLOW = auto()
    FILTERED = auto()
    TRUNCATED = auto()  # The token limit came before any answer.
    SETTING = auto()  # A value is out of this model's range.
    REJECTED = auto()


@dataclass
class ServerError(Exception):
    kind: ServerErrorKind
    message: str
    status: int | None = None
    details: str = ""  # The error's type, code and parameter.
    headers: Mapping[str, str] = field(default_factory=dict)


_QUOTA = (
    r"insufficient_quota|credit balance|billing_(?:error|hard_limit)"
    r"|insufficient (?:credit|balance)|reached your specified .*usage limits"
)
_OVERFLOW = (
    r"context[ _](?:length|size|window|limit)|exceeds? .{0,30}context|(?:prompt|input) is too long"
    r"|maximum (?:model|prompt) length|input token count|reduce the length|request_too_large"
)
_FILTERED = r"content[_ ](?:filter|policy|management)|invalid_prompt"
_NO_MODEL = (
    r"model_not_found|invalid model|(?:unknown|not a valid) model"
    r"|\bmodel\b.{0,120}(?:not found|does not exist)"
)
_RESPONSES_ONLY = r"only supported in v1/responses|not a chat model|unsupported_api_for_model"
_OUT_OF_ORDER = (
    r"alternate|(?:first message|start with).{0,40}user"
    r"|system.{0,40}(?:at the beginning|be (?:the )?first)|(?:unexpected|last) role"
)
_OUT_OF_RANGE = (
    r"(?:max_(?:completion_)?tokens|temperature)\b.{0,80}"
    r"(?:too large|at most|maximum|less than|between|range|<=)"
)


def from_status(status: int, body: object, headers: Mapping[str, str]) -> ServerError:
    error = body[0] if isinstance(body, list) and body else body
    while isinstance(error, dict) and isinstance(error.get("error"), dict):
        error = error["error"]
    fields = error if isinstance(error, dict) else {"message": error}
    message = str(fields.get("message") or fields.get("error") or fields.get("detail") or error)
    metadata = fields.get("metadata")
    if isinstance(metadata, dict) and metadata.get("raw"):  # OpenRouter has the real cause there.
        message = f"{message}: {_cause_in(metadata['raw'])}"
    headers = {**_wait_in(fields), **{name.lower(): value for name, value in headers.items()}}
    details = " ".join(str(fields.get(key) or "") for key in ("type", "code", "param", "metadata"))

    def says(pattern: str) -> bool:
        return re.search(pattern, f"{message[:2000]} {details}", re.IGNORECASE) is not None

    if status == 402 or says(_QUOTA):
        kind = ServerErrorKind.QUOTA
    elif says("model output limit was reached"):
        kind = ServerErrorKind.TRUNCATED
    elif says(_RESPONSES_ONLY):
        kind = ServerErrorKind.RESPONSES_ONLY
    elif says("unexpected endpoint"):  # LM Studio's answer to a URL without /v1, under status 200.
        kind = ServerErrorKind.NOT_FOUND
    elif status == 429:
        # Waiting never helps a single request that is larger than the per-minute allowance.
        kind = ServerErrorKind.OVERFLOW if says("request too large") else ServerErrorKind.TRANSIENT
    elif status == 413 or says(_OVERFLOW):
        kind = ServerErrorKind.OVERFLOW
    elif status in (408, 409) or status >= 500:
        kind = ServerErrorKind.TRANSIENT
    elif says(_FILTERED) or (status == 403 and says("moderation|flagged")):
        kind = ServerErrorKind.FILTERED
    elif status in (401, 403) or says(r"api[ _]key"):
        kind = ServerErrorKind.KEY
    elif status in (404, 405) or says(_NO_MODEL):
        kind = ServerErrorKind.NOT_FOUND
    else:
        kind = ServerErrorKind.SETTING if says(_OUT_OF_RANGE) else ServerErrorKind.REJECTED
    if headers.get(SHOULD_RETRY) == "true":
        kind = ServerErrorKind.TRANSIENT
    return ServerError(kind, message, status, details, headers)


def _cause_in(raw: object) -> str:
    with contextlib.suppress(ValueError, TypeError, RecursionError):
        raw = json.loads(raw)  # type: ignore[arg-type]
    return from_status(400, raw, {}).message


def _wait_in(error: Mapping[str, Any]) -> dict[str, str]:
    """Returns Gemini's `RetryInfo` as the header that other servers send."""
    details = error.get("details")
    listed = (e for e in details if isinstance(e, dict)) if isinstance(details, list) else ()
    delay = next((entry["retryDelay"] for entry in listed if "retryDelay" in entry), None)
    return {"retry-after": str(delay).rstrip("s")} if delay else {}


def adaptation(fault: ServerError, sent: Mapping[str, Any]) -> str | None:
    """Returns the change that this error asks for, if the request that was sent has room for it."""
    is_final = fault.kind in (
        ServerErrorKind.OVERFLOW,
        ServerErrorKind.QUOTA,
        ServerErrorKind.TRUNCATED,
    )
    if is_final or fault.status not in (400, 403, 422, 500, 501):
        return None
    # A validation error may quote the whole request, and with it the name of every setting.
    said = re.sub(r"['\"]input['\"]: \{.*", "", f"{fault.details} {fault.message[:2000]}").lower()
    messages = sent["messages"]
    has_system = any(message["role"] == "system" for message in messages)
    if re.search(r"log.?prob", said) and "logprobs" in sent:
        return "logprobs"
    if re.search(_OUT_OF_ORDER, said):
        if alternated(messages) != messages:
            return "alternate"
        return "fold_system" if has_system else None
    no_system = (
        r"(?:system|developer)\b.{0,40}\bnot (?:support|enabled|allowed)|support.{0,40}system"
    )
    if has_system and re.search(no_system, said):
        return "fold_system"
    if fault.status not in (400, 422) or fault.kind is ServerErrorKind.SETTING:
        return None
    if "cache_control" in said and "cache_control" in str(sent):
        return "cache"
    if "max_tokens" in said and "max_tokens" in sent:
        return "max_tokens"
    # Where a model takes only one of the two, temperature is the one to keep.
    if re.search(r"top.?p\b", said) and "top_p" in sent:
        return "top_p"
    for setting in ("temperature", "seed"):
        if setting in said and setting in sent:
            return setting
    if re.search("effort|output_config|thinking", said) and (
        "reasoning_effort" in sent or "output_config" in sent
    ):
        return "effort"
    return None
