"""The text in what the user's bot returns: a string, a stream, or an SDK's message."""

from collections.abc import AsyncIterable, Iterator, Mapping
from dataclasses import replace
from itertools import takewhile
from typing import Any

from offscript.inputs import limits
from offscript.inputs.logs.calls import response_in
from offscript.inputs.logs.chat import TOOL, UnreadableRecord, by_choice
from offscript.inputs.logs.fields import Fields, as_data
from offscript.inputs.logs.messages import role_of
from offscript.inputs.logs.streams import messages_of_stream
from offscript.inputs.logs.tools import OF_A_TOOL, spoken
from offscript.models.calls import Failure, Reply, finished
from offscript.models.threads import in_thread

_OUT_OF_TOKENS = ("length", "max_tokens")
_MOST_CHUNKS = 200_000  # So that a stream with no end has one.


async def collected(returned: object) -> object:
    """Returns a stream as the list of its chunks, and anything else as it is."""
    chunks: list[object] = []
    size = 0

    def takes(chunk: object) -> bool:
        nonlocal size
        chunks.append(chunk)
        size += len(chunk) if isinstance(chunk, str) else 0
        return size <= limits.MESSAGE_CHARACTERS and len(chunks) <= _MOST_CHUNKS

    if isinstance(returned, AsyncIterable):
        async for chunk in returned:
            if not takes(chunk):
                break
        return chunks
    if isinstance(returned, Iterator):
        await in_thread(lambda: all(map(takes, returned)))
        return chunks
    return returned


def reply_in(returned: object, max_tokens: int) -> Reply | Failure:
    if isinstance(returned, list) and len(returned) > _MOST_CHUNKS:
        return Failure(reason="too_long", message="its stream did not end")
    data = as_data(returned)
    if (texts := choices_in(data)) is None:
        kind = type(returned).__name__
        return Failure(reason="error", message=f"returned {kind}, and no text, stream or message")
    reply = finished(texts[0] if texts else "", cut_at=max_tokens if _was_cut(data) else None)
    return replace(reply, tools=traffic_with(data)) if isinstance(reply, Reply) else reply


def traffic_with(data: object) -> str:
    """Returns the tool traffic since the user last spoke, where a reply comes with its messages."""
    is_a_stream = isinstance(data, list) and not (_are_messages(data) or messages_of_stream(data))
    if isinstance(data, str) or is_a_stream:
        return ""
    latest = takewhile(lambda said: said.role != "user", by_choice(response_in(data))[0][::-1])
    return "\n".join([said.content for said in latest if said.role == TOOL][::-1])


def _are_messages(chunks: list[Any]) -> bool:
    """Returns True for a list of whole messages, as opposed to the pieces of one."""
    roles = (role_of(fields) for fields in map(Fields, chunks))
    return any(role == "user" or OF_A_TOOL.fullmatch(role) for role in roles)


def choices_in(data: object) -> list[str] | None:
    """Returns the text of each choice that does not only call a tool, or None for no reply."""
    if isinstance(data, str):
        return [data]
    if isinstance(data, list):
        return _choices_in_chunks(data)
    if not isinstance(data, Mapping) or not data or data.get("error"):
        return None
    try:
        choices = by_choice(response_in(data))
    except UnreadableRecord:
        return None
    texts = []
    for said in filter(None, map(spoken, choices)):
        # An agent's framework gives the whole chat back, with the reply at its end.
        start = max((n + 1 for n, turn in enumerate(said) if turn.role != "assistant"), default=0)
        if any(turn.unread for turn in said[start:]) or start == len(said):
            return None
        texts.append("\n\n".join(turn.content for turn in said[start:]))
    return texts


def _choices_in_chunks(chunks: list[Any]) -> list[str] | None:
    if streamed := messages_of_stream(chunks):
        return [m["content"] for m in streamed if m["content"] or not m["tool_calls"]]
    if _are_messages(chunks):
        return choices_in({"messages": chunks})
    pieces = [chunk if isinstance(chunk, str) else _piece(Fields(chunk)) for chunk in chunks]
    return None if None in pieces else ["".join(map(str, pieces))]


def _piece(chunk: Fields) -> str | None:
    """Returns the text of one of LangChain's or Ollama's chunks."""
    text = (chunk.under("message") or chunk).first("content", "text", "response")
    return text if isinstance(text, str) else None


def _was_cut(data: object) -> bool:
    if isinstance(data, list):
        return any(map(_was_cut, data[-3:]))
    fields = Fields(data)
    reason = str(fields.first("finishreason", "stopreason", "donereason")).lower()
    inner = fields.first("choices", "candidates", "delta", "responsemetadata")
    return reason in _OUT_OF_TOKENS or (inner is not None and _was_cut(inner))
