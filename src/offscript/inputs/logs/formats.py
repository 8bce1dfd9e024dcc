"""The one table of log formats. Each turns a record into parts of chats."""

from collections.abc import Callable, Iterator
from itertools import zip_longest
from typing import NamedTuple

from offscript.errors import one_line
from offscript.inputs.logs import branches, calls, chat_apps, front_ends, telemetry, tracers
from offscript.inputs.logs.chat import TOOL, LoggedMessage, Part, Shape, UnreadableRecord
from offscript.inputs.logs.fields import Fields
from offscript.inputs.logs.messages import message_in, role_of


class Format(NamedTuple):
    fits: Callable[[Fields], bool]
    read: Callable[[Fields], Iterator[Part]]
    is_one_message: bool = False


def _is_a_message(record: Fields) -> bool:
    return bool(role_of(record)) and not (calls.holds_messages(record) or "request" in record)


def _read_message(record: Fields) -> Iterator[Part]:
    part = calls.part_of(record, Shape.TURNS, message_in(record))
    yield part._replace(record="")
    if replies := calls.reply_beside(record, part.messages):
        yield part._replace(record="", messages=replies)


_ONE_MESSAGE = Format(_is_a_message, _read_message, is_one_message=True)
_CHAT_OR_CALL = Format(calls.is_a_call, calls.read_call)
# The first that fits is used, so the particular ones stand before the general.
FORMATS = {
    "ChatGPT": Format(branches.is_chatgpt, branches.read_chatgpt),
    "Open WebUI": Format(branches.is_open_webui, branches.read_open_webui),
    "RisuAI": Format(front_ends.is_risu, front_ends.read_risu),
    "Agnai": Format(front_ends.is_agnai, front_ends.read_agnai),
    "SillyTavern": Format(front_ends.is_tavern, front_ends.read_tavern, is_one_message=True),
    "Telegram": Format(chat_apps.is_telegram, chat_apps.read_telegram),
    "DiscordChatExporter": Format(chat_apps.is_discord, chat_apps.read_discord),
    "OpenTelemetry": Format(telemetry.is_opentelemetry, telemetry.read_opentelemetry),
    "LangSmith": Format(tracers.is_langsmith, tracers.read_langsmith),
    "Langfuse's download": Format(tracers.is_langfuse_download, tracers.read_langfuse_download),
    "Langfuse": Format(tracers.is_langfuse, tracers.read_langfuse),
    "one message": _ONE_MESSAGE,
    "a chat or a call": _CHAT_OR_CALL,
}


def _format_of(record: Fields) -> Format | None:
    return next((known for known in FORMATS.values() if known.fits(record)), None)


def holds_a_chat(record: object) -> bool:
    """Returns True if the record is more than one message."""
    found = _format_of(Fields(record))
    return isinstance(record, list) or (found is not None and not found.is_one_message)


def is_known(record: object) -> bool:
    """Returns True for an export or a trace, as opposed to messages or a call in no envelope."""
    return _format_of(Fields(record)) not in (None, _ONE_MESSAGE, _CHAT_OR_CALL)


def parts_in(record: object) -> list[Part]:
    fields = Fields({"messages": record} if isinstance(record, list) else record)
    if not isinstance(record, list | dict):
        raise UnreadableRecord(f"{one_line(record, 30)!r} is not a message")
    if (found := _format_of(fields)) is None:
        raise UnreadableRecord(
            f"it has no role and no list of messages (its fields: {fields.seen})"
        )
    return [part._replace(messages=_without_blanks(part.messages)) for part in found.read(fields)]


def _without_blanks(messages: list[LoggedMessage]) -> list[LoggedMessage]:
    """Leaves out an empty message that only holds the place of the reply or call after it."""
    return [
        said
        for said, after in zip_longest(messages, messages[1:])
        if said.content
        or said.unread
        or not (after and after.role in ("assistant", TOOL) and after.choice == said.choice)
    ]
