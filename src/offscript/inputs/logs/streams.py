"""A streamed response, logged as its chunks or as the server's raw events."""

import re
from typing import Any

from offscript.inputs.logs.fields import Fields, unpacked


def events_in(value: object) -> list[Any]:
    """Returns the chunks of a text of server-sent events, or none if it is no such text."""
    if not (isinstance(value, str) and re.match(r"\s*(?:event:.*\s+)?data: ?\{", value)):
        return []
    chunks = map(unpacked, re.findall(r"(?m)^data: ?(\{.*)", value))
    return [each for each in chunks if isinstance(each, dict)]


def message_of_stream(entries: list[Any]) -> dict[str, Any] | None:
    """Returns the message that the chunks add up to, or None if these are no chunks."""
    deltas = [delta for each in entries if (delta := _delta(Fields(each))) is not None]
    if not deltas:
        return None
    return {
        "content": "".join(str(each.first("content", "text") or "") for each in deltas),
        "tool_calls": [e for e in deltas if e.first("toolcalls", "functioncall", "partialjson")],
    }


def _delta(chunk: Fields) -> Fields | None:
    if isinstance(choices := chunk.get("choices"), list) and choices:
        return Fields(choices[0]).under("delta") or None
    if isinstance(candidates := chunk.get("candidates"), list) and candidates:
        parts = list(map(Fields, Fields(candidates[0]).under("content").get("parts") or []))
        said = (str(each.get("text") or "") for each in parts if not each.is_set("thought"))
        calls = [each for each in parts if "functioncall" in each]
        return Fields({"text": "".join(said), "toolcalls": calls or None}) if parts else None
    if chunk.get("type") == "response.output_text.delta":
        return Fields({"text": chunk.get("delta")})
    return chunk.under("delta") if chunk.get("type") == "content_block_delta" else None
