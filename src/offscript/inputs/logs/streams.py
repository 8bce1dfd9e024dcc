"""A streamed response, logged as its chunks or as the server's raw events."""

import json
import re
from collections.abc import Iterator
from typing import Any

from offscript.inputs.logs.fields import Fields, unpacked


def events_in(value: object) -> list[Any]:
    """Returns the chunks of a text of server-sent events, or none if it is no such text."""
    if not (isinstance(value, str) and re.match(r"\s*(?:event:.*\s+)?data: ?\{", value)):
        return []
    chunks = map(unpacked, re.findall(r"(?m)^data: ?(\{.*)", value))
    return [chunk for chunk in chunks if isinstance(chunk, dict)]


def messages_of_stream(entries: list[Any]) -> list[dict[str, Any]]:
    """Returns the message that the chunks of each choice add up to. Other entries give none."""
    by_choice: dict[str, list[Fields]] = {}
    for entry in entries:
        for choice, delta in _deltas(Fields(entry)):
            by_choice.setdefault(choice, []).append(delta)
    return [
        {
            "content": "".join(str(delta.first("content", "text") or "") for delta in deltas),
            "tool_calls": _calls(deltas),
        }
        for _, deltas in sorted(by_choice.items())
    ]


def _calls(deltas: list[Fields]) -> list[dict[str, Any]]:
    """A call's name comes first, and its arguments follow in pieces."""
    calls: list[dict[str, Any]] = []
    for delta in deltas:
        listed = delta.get("toolcalls") or [delta]
        for piece in map(Fields, listed if isinstance(listed, list) else ()):
            inner = piece.under("function") or piece.under("functioncall") or piece
            more = inner.first("arguments", "partialjson", "args")
            if (inner.get("name") and (more is not None or "input" in inner)) or (
                more and not calls
            ):
                calls.append({"name": inner.get("name"), "arguments": ""})
            if more:
                calls[-1]["arguments"] += more if isinstance(more, str) else json.dumps(more)
    return calls


def _deltas(chunk: Fields) -> Iterator[tuple[str, Fields]]:
    """Yields what the chunk adds to each choice, with the choice's index."""
    options = chunk.first("choices", "candidates")
    for place, option in enumerate(map(Fields, options) if isinstance(options, list) else ()):
        index = option.id_in("index") or str(place)
        if delta := option.under("delta"):
            yield index, delta
        elif parts := list(map(Fields, option.under("content").get("parts") or [])):
            said = (str(part.get("text") or "") for part in parts if not part.is_set("thought"))
            calls = [part for part in parts if "functioncall" in part]
            yield index, Fields({"text": "".join(said), "toolcalls": calls or None})
    if chunk.get("type") == "response.output_text.delta":
        yield "0", Fields({"text": chunk.get("delta")})
    elif chunk.get("type") == "content_block_delta":
        yield "0", chunk.under("delta")
    elif chunk.under("contentblock").get("type") == "tool_use":
        yield "0", chunk.under("contentblock")
    elif chunk.get("type") == "response.output_item.done" and "arguments" in chunk.under("item"):
        yield "0", chunk.under("item")
