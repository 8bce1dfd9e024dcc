"""The logs of role-play front ends: SillyTavern, whose form Chub writes too, RisuAI and Agnai."""

import re
from collections.abc import Iterator, Mapping

from offscript.inputs.logs.calls import part_of
from offscript.inputs.logs.chat import Part, Shape
from offscript.inputs.logs.fields import CONVERSATION, Fields
from offscript.inputs.logs.messages import message_in, role_of, usual_role
from offscript.inputs.logs.tools import calls_of
from offscript.inputs.macros import USER, filled

_UNNAMED = "Character"  # For {{char}}, where an export has no name.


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
    chat, turns = _risu_chat(record), list[Fields]()
    for turn in chat.each("message"):
        if turn.get("disabled") == "allBefore":  # The model is sent nothing up to here.
            turns = []
        elif not (turn.is_set("iscomment") or turn.is_set("disabled")):
            turns.append(turn)
    for turn in turns:
        if isinstance(turn.get("data"), str):
            turn["data"] = re.sub(r"(?s)\A\s*<Thoughts>.*?</Thoughts>", "", turn["data"])
    yield _with_names(Part(Shape.CHAT, [], record=chat.id_in("id")), turns, "saying")


def is_agnai(record: Fields) -> bool:
    turns = record.each("messages")
    return any("msg" in turn and turn.keys() & {"characterid", "userid"} for turn in turns)


def read_agnai(record: Fields) -> Iterator[Part]:
    turns = [turn for turn in record.each("messages") if not turn.is_set("ooc")]
    yield _with_names(part_of(record, Shape.CHAT, []), turns, "characterid")


def _with_names(part: Part, turns: list[Fields], character_id: str) -> Part:
    """Returns the part with these turns, their speakers named and their macros filled in."""
    of_bots = [turn for turn in turns if usual_role(role_of(turn)) == "assistant"]
    in_a_group = len({turn.id_in(character_id) for turn in of_bots} - {""}) > 1
    names = {turn.id_in(character_id): name for turn in of_bots if (name := _name_in(turn))}
    user = next((_name_in(t) for t in turns if role_of(t) == "user" and _name_in(t)), USER)
    first = next(iter(names.values()), "")
    messages = []
    for turn in turns:
        for said in message_in(turn):
            name, speaker = _name_in(turn), first
            if said.role == "assistant":  # In a group, an id stands for a name that is not given.
                own = turn.id_in(character_id)
                speaker = name or names.get(own, "")
                name = speaker or (own if in_a_group else "")
            text = filled(said.content, speaker or _UNNAMED, user)
            messages.append(said._replace(content=text, name=name))
    return part._replace(messages=messages, character=first)


def _name_in(turn: Fields) -> str:
    return str(turn.get("name") or turn.get("handle") or "")
