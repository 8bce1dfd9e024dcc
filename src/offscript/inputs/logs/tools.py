"""A bot's tool calls and their results, each as one line of text, from any format's shape."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence

from offscript.inputs import limits
from offscript.inputs.logs.chat import TOOL, LoggedMessage, Part, Shape
from offscript.inputs.logs.fields import Fields, unpacked

CALL, RESULT = "Call", "Result"  # How the lines begin.
LEFT_OUT = "characters left out"
# The roles, items and parts that are a tool's.
OF_A_TOOL = re.compile(
    r"\w*(?:tool|function|mcp)\w*|\w+call(?:output)?|observation|ipython|executablecode"
    r"|\w*(?:execution|search|maps|retrieval|processing|context)result|\w*codeinterpreter"
)
_OF_A_RESULT = re.compile(r"\w*(?:result|response|output)|tool|function|observation|ipython")
_BUILT_IN = re.compile(r"(?!function|tool|custom|mcp)(\w+)_call")  # Its type is all its name.
_ARGUMENTS = ("arguments", "args", "input", "inputs", "parameters", "action", "queries", "code")
_RESULTS = ("output", "outputs", "result", "results", "response", "error")
_BODIES = ("content", "value", "text", "parts", "message")


def traffic_in(entry: object, kind: str) -> list[LoggedMessage]:
    """Returns the call, the result or both. `kind` is the entry's role or type."""
    return [LoggedMessage(TOOL, line) for line in _lines(Fields(entry), kind)]


def calls_of(message: Fields) -> list[LoggedMessage]:
    """Returns the traffic that a message lists beside its text."""
    places = (message, *map(message.under, ("additionalkwargs", "extra", "othercolumns")))
    given = (place.first("toolcalls", "functioncall", "toolinvocations") for place in places)
    calls = unpacked(next(filter(None, given), []))
    return [
        said
        for call in (calls if isinstance(calls, list) else [calls])
        for said in traffic_in(call if isinstance(call, Mapping) else {"text": call}, "toolcall")
    ]


def names_called(messages: Sequence[LoggedMessage]) -> set[str]:
    calls = (re.match(f"{CALL} of (.+?):", said.content) for said in messages if said.role == TOOL)
    return {call[1] for call in calls if call}


def _lines(fields: Fields, kind: str) -> Iterator[str]:
    for key in [key for key in fields if OF_A_TOOL.fullmatch(key) and fields.under(key)][:1]:
        fields = Fields({**fields, **fields.under(key)})  # Many formats wrap it once more.
    name = str(fields.first("name", "toolname") or fields.under("author").get("name") or "")
    if not name and (built_in := _BUILT_IN.fullmatch(str(fields.get("type")))):
        name = built_in[1]
    arguments, result = fields.first(*_ARGUMENTS), fields.first(*_RESULTS)
    if arguments is None and result is None:
        if _OF_A_RESULT.fullmatch(kind):
            result = fields.first(*_BODIES) or "(nothing)"
        else:
            arguments = fields.first(*_BODIES) or ""
    if arguments is not None:
        yield _line(f"{CALL} of {name}" if name else CALL, arguments)
    if result is not None:
        failed = ", which failed" if fields.is_set("iserror") or fields.get("error") else ""
        yield _line(f"{RESULT} of {name}{failed}" if name else RESULT + failed, result)


def _line(label: str, value: object) -> str:
    text = " ".join(f"{label}: {_as_text(value)}".split())
    if (excess := len(text) - limits.TOOL_CHARACTERS) > 0:
        end = limits.TOOL_CHARACTERS // 4
        text = f"{text[: -end - excess]} [… {excess:,} {LEFT_OUT} …] {text[-end:]}"
    return text.encode(errors="replace").decode()


def _as_text(value: object) -> str:
    if isinstance(value, str) and len(value) <= limits.TOOL_CHARACTERS:
        value = unpacked(value)  # So that one call reads alike wherever the log repeats it.
    parts = list(map(Fields, value)) if isinstance(value, list) else []
    if parts and all("text" in part and part.keys() <= {"type", "text"} for part in parts):
        return " ".join(_as_text(part["text"]) for part in parts)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def spoken(messages: Sequence[LoggedMessage]) -> list[LoggedMessage]:
    return [message for message in messages if message.role != TOOL]


def folded(messages: Sequence[LoggedMessage]) -> tuple[list[LoggedMessage], tuple[str, ...]]:
    """Returns the messages, each with the traffic before it, and the traffic after the last."""
    found, waiting = [], list[str]()
    for message in messages:
        if message.role == TOOL:
            waiting.append(message.content)
        elif message.role == "system" or not waiting:
            found.append(message)
        else:
            found.append(message._replace(tools=tuple(waiting)))
            waiting = []
    return found, tuple(waiting)


def with_loose_traffic(parts: Sequence[Part]) -> list[Part]:
    """Gives each message the traffic that the log has on other lines."""
    found: list[Part] = []
    waiting: list[str] = []
    for part in parts:
        messages = list(part.messages)
        # A whole chat or a call repeats what came before, and only its end is new.
        first = next((n for n, said in enumerate(messages) if said.role != "system"), 0)
        place = first if part.shape is Shape.TURNS else -1
        if messages and (place >= 0 or messages[-1].role == "assistant"):
            known = {line for message in messages for line in message.tools}
            new = [line for line in waiting if line not in known]
            own = messages[place].tools
            messages[place], waiting = messages[place]._replace(tools=(*new, *own)), []
        waiting += (line for line in part.tools if line not in waiting)
        found += [part._replace(messages=messages)] if messages else []
    if found and waiting:
        *before, last = found[-1].messages
        found[-1] = found[-1]._replace(
            messages=[*before, last._replace(tools=(*last.tools, *waiting))]
        )
    return found
