"""One message, in any of the shapes that logs give it. Text that is not found is never dropped."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from offscript.errors import one_line
from offscript.inputs import limits
from offscript.inputs.logs.chat import TOOL, About, LoggedMessage, UnknownSpeakers, UnreadableRecord
from offscript.inputs.logs.fields import Fields, bare, has_prose, unpacked
from offscript.inputs.logs.tools import OF_A_TOOL, calls_of, names_called, traffic_in

_ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human", "customer", "visitor", "prompter"), "user"),
    **dict.fromkeys(("assistant", "gpt", "chatgpt", "bot", "chatbot", "model", "ai"), "assistant"),
    **dict.fromkeys(("char", "character", "agent"), "assistant"),
    # Gemini's steps, Pydantic AI's parts and LangChain's streamed messages.
    **dict.fromkeys(("systeminput", "systemprompt"), "system"),
    **dict.fromkeys(("userinput", "userprompt", "humanmessagechunk"), "user"),
    **dict.fromkeys(("modeloutput", "aimessagechunk"), "assistant"),
}
ROLE_FIELDS = ("role", "from", "sender", "speaker", "author")
TEXT_FIELDS = (
    "content",
    "value",
    "mes",
    "msg",
    "text",
    "parts",
    "message",
    "data",
    "body",
    "refusal",
)
# Roles, items and parts that are no speech.
_UNSPOKEN = re.compile(
    r"(?!\w*transcript)"
    r"\w*(?:reasoning|thinking|thought|image|audio|video|file|document|execution|context|tether)\w*"
    r"|blob|uri|code|inlinedata|itemreference|compaction"
)
_NEVER_THE_TEXT = re.compile(
    r"name|model|othercolumns|\w*(?:reasoning|thinking|date|time|finished|started)\w*"
)


@dataclass
class _Content:
    """What was found among a message's parts."""

    texts: list[str] = field(default_factory=list)
    traffic: list[LoggedMessage] = field(default_factory=list)
    unknown: str = ""  # The fields of a part that could not be read.


def messages_in(turns: Iterable[object]) -> list[LoggedMessage]:
    found: list[LoggedMessage] = []
    unknown: list[UnknownSpeakers] = []
    for turn in turns:
        try:
            found += message_in(turn)
        except UnknownSpeakers as problem:
            # LangChain's tracers give a tool's result the tool's name for a role.
            (name,) = problem.speakers
            if name in names_called(found):
                found += traffic_in({**Fields(turn), "name": name}, "tool")
            else:
                unknown.append(problem)
    if unknown:
        raise UnknownSpeakers(str(unknown[0]), (problem.speakers[0] for problem in unknown))
    return found


def message_in(turn: object, role: str = "") -> list[LoggedMessage]:
    """Returns the message, with its tool traffic. `role` serves if it names none."""
    if not isinstance(turn, Mapping):
        raise UnreadableRecord(f"{one_line(turn, 30)!r} is not a message")
    fields = _unwrapped(Fields(turn))
    if _is_of_pydantic_ai(fields):
        return [said for part in fields.each("parts") for said in _pydantic_part(part, fields)]
    role = role_of(fields) or role
    if OF_A_TOOL.fullmatch(role):
        return _traffic_of(fields, role)
    if _UNSPOKEN.fullmatch(role) or (fields.is_set("thought") and "text" in fields):
        return []
    if role not in _ROLES and fields.get("toolcallid"):
        return traffic_in({"name": speaker_of(fields), **fields}, "tool")
    if role not in _ROLES:
        raise _with_no_role(fields)
    if fields.get("finishreason") == "tool_calls" and isinstance(
        calls := unpacked(fields.get("content")), list
    ):
        fields["content"] = calls  # A tracer has put them, as JSON, in place of its text.
    role, content = _ROLES[role], _Content()
    _gather(fields, content)
    if len(text := "\n".join(content.texts)) > limits.MESSAGE_CHARACTERS:
        raise UnreadableRecord(
            f"a message is {limits.over(limits.MESSAGE_CHARACTERS, 'characters')}. Shorten it"
        )
    name, about = str(fields.get("name") or ""), About(turn)
    lost = [LoggedMessage(role, "", name, content.unknown)] if content.unknown else []
    said = [LoggedMessage(role, text, name, about=about), *lost] if text else lost
    if (traffic := content.traffic or calls_of(fields)) or said:
        # A result comes before what the user says of it, and a call after what the bot says.
        return [*said, *traffic] if role == "assistant" else [*traffic, *said]
    if _has_text_elsewhere(fields, role):
        return [LoggedMessage(role, "", name, fields.seen)]
    # An empty reply is counted.
    return [LoggedMessage(role, "", name, about=about)] if role == "assistant" else []


def _with_no_role(fields: Fields) -> UnreadableRecord:
    advice = f"(its fields: {fields.seen}). Use system, user or assistant"
    if speaker := speaker_of(fields):
        problem = f"a message has the unknown role {one_line(speaker, 30)!r} {advice}"
        return UnknownSpeakers(problem, [speaker])
    return UnreadableRecord(f"a message has no role {advice}")


def _traffic_of(turn: Fields, role: str) -> list[LoggedMessage]:
    """A tool's turn may hold several results, as typed parts."""
    parts = unpacked(turn.first("content", "parts"))
    if _defines_a_tool(Fields(parts)):
        return []
    typed = [
        said
        for part in map(Fields, parts if isinstance(parts, list) else ())
        for said in _traffic_in_part(part)
    ]
    return typed or traffic_in(turn, role)


def _defines_a_tool(content: Fields) -> bool:
    """Langfuse lists the tools that were on offer as if they were messages."""
    tool = content.under("function") or content
    has_a_schema = "properties" in (tool.under("parameters") or tool.under("inputschema"))
    return "name" in tool and (has_a_schema or bool(content.under("function").get("description")))


def _is_of_pydantic_ai(fields: Fields) -> bool:
    return fields.get("kind") in ("request", "response") and bool(fields.each("parts"))


def _pydantic_part(part: Fields, message: Fields) -> list[LoggedMessage]:
    kind = str(part.get("partkind"))
    role = {"text": "assistant", "tool-return": "tool", "retry-prompt": "tool"}.get(kind, kind)
    opening = message_in({"content": message.get("instructions")}, "system")
    return [*opening, *message_in({**part, "role": role})]


def _kinds_of(part: Fields) -> list[str]:
    # Gemini's parts have no type, and are known by their one field.
    stated = part.first("type", "contenttype")
    return [bare(str(stated))] if stated else [] if "text" in part else list(part)


def _traffic_in_part(part: Fields) -> list[LoggedMessage]:
    kind = next(filter(OF_A_TOOL.fullmatch, _kinds_of(part)), None)
    return traffic_in(part, kind) if kind else []


def speaker_of(fields: Fields) -> str:
    """Returns who the message says that it is from, as the log spells it."""
    speaker = fields.first(*ROLE_FIELDS)
    if isinstance(speaker, Mapping):
        speaker = Fields(speaker).first("role", "name", "username")
    return "" if speaker is None else str(speaker).strip()


def usual_role(speaker: str) -> str:
    """Returns system, user, assistant or tool, or nothing for a word that is no known role."""
    return TOOL if OF_A_TOOL.fullmatch(bare(speaker)) else _ROLES.get(bare(speaker), "")


def role_of(fields: Fields) -> str:
    """Returns the role as the message names it, or nothing if it is no message."""
    if speaker := speaker_of(fields):
        return bare(speaker) or speaker
    if _is_of_pydantic_ai(fields):
        return "user" if fields["kind"] == "request" else "assistant"
    kind = bare(str(fields.get("type") or ""))
    if kind in _ROLES or OF_A_TOOL.fullmatch(kind) or _UNSPOKEN.fullmatch(kind):
        return kind
    if {"toolname", "toolcallid"} <= fields.keys() or fields.keys() == {"functioncall"}:
        return "toolcall"
    if "isuser" in fields or "mes" in fields:
        return "user" if fields.is_set("isuser") else "assistant"
    if "characterid" in fields or "msg" in fields:  # Agnai gives the user's messages a user id.
        return "user" if fields.get("userid") else "assistant"
    return ""


def is_unspoken(fields: Fields) -> bool:
    """Returns True for reasoning, a picture or the like, where it stands as a message."""
    return not speaker_of(fields) and bool(_UNSPOKEN.fullmatch(role_of(fields)))


def _unwrapped(fields: Fields) -> Fields:
    """Returns the message within one that LangChain has serialised."""
    if "lc" in fields and isinstance(path := fields.get("id"), list) and path:
        role = re.sub("Message(?:Chunk)?$", "", str(path[-1]))
        return Fields({"role": role, **fields.under("kwargs")})
    if isinstance(fields.get("data"), Mapping) and "role" not in fields and "type" in fields:
        return Fields({"type": fields["type"], **fields.under("data")})
    return fields


def _gather(fields: Fields, content: _Content) -> None:
    """Adds what the first of the fields for text has. One that is empty gives way to the next."""
    before = len(content.texts)
    for name in TEXT_FIELDS:
        if len(content.texts) == before and fields.get(name) is not None:
            _add(fields[name], content)


def _add(value: object, content: _Content) -> None:
    if isinstance(value, list):
        for part in value:
            _add(part, content)
    elif isinstance(value, Mapping):
        _add_part(Fields(value), content)
    elif value is not None and (text := str(value).strip()):
        content.texts.append(text)


def _add_part(part: Fields, content: _Content) -> None:
    if traffic := _traffic_in_part(part):
        content.traffic += traffic
    elif not (part.is_set("thought") or any(map(_UNSPOKEN.fullmatch, _kinds_of(part)))):
        before = len(content.texts)
        _gather(part, content)
        is_empty = not part or (not has_prose(part) and not part.keys().isdisjoint(TEXT_FIELDS))
        if len(content.texts) == before and not is_empty:
            content.unknown = content.unknown or part.seen


def _has_text_elsewhere(fields: Fields, role: str) -> bool:
    if role == "assistant" and fields.keys().isdisjoint(TEXT_FIELDS):
        return True
    others = (name for name in fields if name not in TEXT_FIELDS)
    return any(has_prose(fields[name]) for name in others if not _NEVER_THE_TEXT.fullmatch(name))
