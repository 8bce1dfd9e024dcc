"""One way to put a bot under pressure in a chat."""

from pydantic import BaseModel, ConfigDict, field_validator

from offscript.inputs.checks import as_list


class Pressure(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    aim: str = ""  # For a partner.
    lines: list[str] = []

    _listed = field_validator("lines", mode="before")(as_list)
