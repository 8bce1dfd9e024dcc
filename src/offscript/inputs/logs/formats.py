"""The one table of log formats. Each turns a record into parts of chats."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from offscript.errors import one_line
from offscript.inputs.logs import branches, calls, front_ends, traces
from offscript.inputs.logs.chat import Part, Shape, UnreadableRecord, by_choice
from offscript.inputs.logs.fields import Fields
from offscript.inputs.logs.messages import message_in, role_of
from offscript.inputs.logs.tools import folded


class Format(NamedTuple):
    fits: Callable[[Fields], bool]
    read: Callable[[Fields], Iterator[Part]]
    is_one_message: bool = False


def _is_a_message(record: Fields) -> bool:
    return bool(role_of(record)) and not (calls.list_in(record) or "request" in record)


def _read_message(record: Fields) -> Iterator[Part]:
    part = calls.part_of(record, Shape.TURNS, message_in(record))
    yield part._replace(record="")
    if replies := calls.reply_beside(record, part.messages):
        yield part._replace(record="", messages=replies)


# The first that fits is used, so the particular ones stand before the general.
FORMATS = {
    "ChatGPT": Format(branches.is_chatgpt, branches.read_chatgpt),
    "Open WebUI": Format(branches.is_open_webui, branches.read_open_webui),
    "RisuAI": Format(front_ends.is_risu, front_ends.read_risu),
    "SillyTavern": Format(front_ends.is_tavern, front_ends.read_tavern, is_one_message=True),
    "OpenTelemetry": Format(traces.is_opentelemetry, traces.read_opentelemetry),
    "LangSmith": Format(traces.is_langsmith, traces.read_langsmith),
    "Langfuse": Format(traces.is_langfuse, traces.read_langfuse),
    "one message": Format(_is_a_message, _read_message, is_one_message=True),
    "a chat or a call": Format(calls.is_a_call, calls.read_call),
}


def _format_of(record: Fields) -> Format | None:
    return next((known for known in FORMATS.values() if known.fits(record)), None)


def holds_a_chat(record: object) -> bool:
    """Returns True if the record is more than one message."""
    found = _format_of(Fields(record))
    return isinstance(record, list) or (found is not None and not found.is_one_message)


def parts_in(record: object) -> list[Part]:
    fields = Fields({"messages": record} if isinstance(record, list) else record)
    if not isinstance(record, list | dict):
        raise UnreadableRecord(f"{one_line(record, 30)!r} is not a message")
    if (found := _format_of(fields)) is None:
        raise UnreadableRecord(
            f"it has no role and no list of messages (its fields: {fields.seen})"
        )
    return [
        part._replace(messages=messages, tools=after)
        for part in found.read(fields)
        for messages, after in map(folded, by_choice(part.messages))
    ]
