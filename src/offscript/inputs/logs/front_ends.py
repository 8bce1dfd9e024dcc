"""The logs of role-play front ends. Chub writes SillyTavern's, and Agnai a list of messages."""

from collections.abc import Iterator, Mapping

from offscript.inputs.logs.chat import Part, Shape
from offscript.inputs.logs.fields import CONVERSATION, Fields
from offscript.inputs.logs.messages import message_in, messages_in
from offscript.inputs.logs.tools import calls_of


def is_tavern_header(record: Fields) -> bool:
    has_names = bool(record.keys() & {"username", "chatmetadata"})
    return has_names and record.keys() <= {
        "username",
        "charactername",
        "createdate",
        "chatmetadata",
    }


def is_tavern(record: Fields) -> bool:
    return "role" not in record and ("mes" in record or "isuser" in record)


def read_tavern(record: Fields) -> Iterator[Part]:
    """Reads one line. Its place in the file is its place in the chat, whatever its date."""
    if record.is_set("issystem"):  # It was hidden from the model, unless it is a tool's.
        yield Part(Shape.TURNS, calls_of(record), record.matching(CONVERSATION))
        return
    messages = message_in(record)
    if record.under("extra").get("type") == "narrator":  # The character is told it.
        narrator = record.get("name") or "Narrator"
        spoken = (message for message in messages if message.content)
        messages = [
            e._replace(role="user", name="", content=f"{narrator}: {e.content}") for e in spoken
        ]
    yield Part(Shape.TURNS, messages, record.matching(CONVERSATION))


def _risu_chat(record: Fields) -> Fields:
    return record.under("data") if isinstance(record.get("data"), Mapping) else record


def is_risu(record: Fields) -> bool:
    return "role" not in record and isinstance(_risu_chat(record).get("message"), list)


def read_risu(record: Fields) -> Iterator[Part]:
    chat = _risu_chat(record)
    sent = (turn for turn in chat["message"] if not Fields(turn).is_set("iscomment"))
    yield Part(Shape.CHAT, messages_in(sent), record=chat.id_in("id"))
