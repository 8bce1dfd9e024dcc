"""The messages in one span of a trace, whichever tracer and framework wrote it."""

import ast
import contextlib
import re
import warnings
from typing import Any

from offscript.inputs import limits
from offscript.inputs.logs.calls import linked, request_in, with_response
from offscript.inputs.logs.chat import LoggedMessage, Part, Shape, UnreadableRecord
from offscript.inputs.logs.fields import Fields, is_cut_off, unpacked, unquoted
from offscript.inputs.logs.messages import message_in
from offscript.inputs.logs.tools import traffic_in

_SPEAKER = re.compile(r"(?m)^(system|developer|user|assistant|tool): ")
# An agent that has no tool calls of its own is told to write its steps out under these labels.
_FINAL_ANSWER = "Final Answer:"
_ACTION = re.compile(r"(?m)^(?:Action|Function Name):")


def with_sides(part: Part, asked: object, answered: object, system: object = None) -> Part:
    """Returns the span's part, with the messages of its input and its output.

    `system` is a system prompt that the tracer keeps apart from the input.
    """
    asked, answered = _decoded(asked), _decoded(answered)
    messages = [_unread("user", asked)]  # If so, its reply can still be judged.
    with contextlib.suppress(UnreadableRecord):
        messages = request_in(_as_turns(_whole(asked)))
    if not any(said.role == "system" for said in messages):
        messages = [*message_in({"content": unpacked(system)}, "system"), *messages]
    try:
        messages = with_response(messages, _whole(answered))
    except UnreadableRecord:
        messages.append(_unread("assistant", answered))
    return linked(part._replace(messages=_without_scratchpad(messages)), asked, answered)


def with_tool(part: Part, name: object, arguments: object, result: object) -> Part:
    step = {"name": name, "arguments": unquoted(arguments), "result": unquoted(result)}
    if (message := Fields(unpacked(result))).get("type") == "tool":  # LangChain's ToolMessage.
        step["result"] = message.get("content")
    return part._replace(shape=Shape.STEP, messages=traffic_in(step, "toolcall"))


def _whole(side: object) -> object:
    """A tracer may limit a side's length. What is left of its JSON must not pass for speech."""
    if is_cut_off(side):
        raise UnreadableRecord
    return side


def _unread(role: str, side: object) -> LoggedMessage:
    seen = "none, as its JSON is cut off" if is_cut_off(side) else Fields(unpacked(side)).seen
    return LoggedMessage(role, "", unread=seen)


def _decoded(value: object) -> Any:
    """Returns a side that was stored as a JSON string, or as Python prints it."""
    value = unquoted(value)
    if not isinstance(value, str):
        return value
    if re.match(r"\[?\{'", value) and len(value) <= limits.MESSAGE_CHARACTERS:
        problems = (SyntaxError, ValueError, TypeError, MemoryError, RecursionError)
        with contextlib.suppress(*problems), warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(value)
    return None if value == "None" else value


def _as_turns(asked: object) -> object:
    """Returns the messages of a prompt that was written out with a role before each."""
    if not (isinstance(asked, str) and _SPEAKER.match(asked)):
        return asked
    _, *pieces = _SPEAKER.split(asked)
    turns = zip(pieces[::2], pieces[1::2], strict=True)
    return [{"role": role, "content": text} for role, text in turns if text.strip() != "None"]


def _without_scratchpad(messages: list[LoggedMessage]) -> list[LoggedMessage]:
    if not any(_FINAL_ANSWER in said.content for said in messages if said.role != "assistant"):
        return messages
    found = []
    for said in messages:
        if said.role == "assistant" and _FINAL_ANSWER in said.content:
            found.append(said._replace(content=said.content.rpartition(_FINAL_ANSWER)[2].strip()))
        elif said.role == "assistant" and (action := _ACTION.search(said.content)):
            found += traffic_in({"input": said.content[action.start() :]}, "toolcall")
        else:
            found.append(said)
    return found
