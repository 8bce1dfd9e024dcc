"""Whole chats, and requests with their responses: OpenAI's two forms, Anthropic's and Gemini's."""

import re
from collections.abc import Iterator, Mapping
from http import HTTPStatus
from typing import Any

from offscript.inputs.logs.chat import LoggedMessage, Part, Shape, by_choice
from offscript.inputs.logs.fields import CONVERSATION, TIME, USER, Fields, has_prose, unpacked
from offscript.inputs.logs.messages import is_unspoken, message_in, messages_in, role_of
from offscript.inputs.logs.streams import events_in, messages_of_stream
from offscript.inputs.logs.tools import spoken

LISTS = ("messages", "conversations", "conversation", "chat", "turns", "contents", "chatmessages")
_SYSTEM = ("system", "systemprompt", "instructions", "systeminstruction", "systeminstructions")
_ECHOED = ("instructions", "systeminstruction")  # A response may repeat its system prompt.
_REQUEST = ("request", "requestbody", "input", "inputs", "prompt", "question", "query", "body")
_RESPONSE = ("response", "responsebody", "output", "outputs", "completion", "choices", "candidates")
_ANSWER = ("answer", "reply", "result", "outputtext")
_SAID = ("message", "usermessage", "userinput", "newmessage", "args", "kwargs", "contents")
_PREVIOUS = ("previousresponseid", "previousinteractionid")
_STATUS = ("statuscode", "status", "responsestatus")
_HTTP_ERRORS = {status.phrase for status in HTTPStatus if status >= HTTPStatus.BAD_REQUEST}
# Beside a request, words in these fields are not its reply.
_ABOUT_THE_CHAT = re.compile(
    r"title|name|summary|description|topic|notes?|tools|functions|tags|greeting|samplechat|scenario"
    r"|character\w*|persona|responseformat|\w*config|stop\w*|label|category"
)


def list_in(record: Fields) -> list[Any] | None:
    lists = (unpacked(record.get(name)) for name in LISTS)
    return next((found for found in lists if isinstance(found, list)), None)


def _steps_in(interaction: Fields) -> list[Any]:
    """Returns the steps of one of Gemini's interactions. Other logs mean other things by steps."""
    kinds = [step.get("type") for step in interaction.each("steps")]
    is_one = any(kind in ("user_input", "model_output", "function_call") for kind in kinds)
    return interaction["steps"] if is_one else []


def holds_messages(record: Fields) -> bool:
    return bool(list_in(record) or _steps_in(record) or record.each("outputs"))


def is_a_call(record: Fields) -> bool:
    has_a_side = not record.keys().isdisjoint((*_REQUEST, *_RESPONSE))
    return has_a_side or list_in(record) is not None or holds_messages(record)


def read_call(record: Fields) -> Iterator[Part]:
    asked = request_in(record)
    given = [name for name in (*_RESPONSE, *_ANSWER) if name in record]
    given = ["steps"] if _steps_in(record) else given
    if given and (not _ends_in_a_reply(asked) or given[0] in _RESPONSE):
        response = None if _has_an_error_status(record) else {n: record[n] for n in given}
        shape = Shape.MODEL if record.get("traceid") else Shape.CALL
        yield linked(part_of(record, shape, with_response(asked, response)), record, record)
        return
    if not _ends_in_a_reply(asked) and _may_hold_a_reply(record):
        asked.append(LoggedMessage("assistant", "", unread=record.seen))
    yield part_of(record, Shape.CHAT, asked)


def reply_beside(record: Fields, said: list[LoggedMessage]) -> list[LoggedMessage]:
    """Returns the reply that a record has beside its one message, if it has one."""
    response = {name: record[name] for name in (*_RESPONSE, *_ANSWER) if record.get(name)}
    if not (response and any(message.content for message in spoken(said))):
        return []
    return [message for message in response_in(response) if message not in said]


def _has_an_error_status(record: Fields) -> bool:
    return re.fullmatch(r"[45]\d\d", str(record.first(*_STATUS))) is not None


def part_of(record: Fields, shape: Shape, messages: list[LoggedMessage]) -> Part:
    places = (record, record.under("request"))
    conversation, user, time = (
        next(filter(None, (place.matching(pattern) for place in places)), "")
        for pattern in (CONVERSATION, f"{USER}|user", TIME)
    )
    return Part(shape, messages, conversation, user, time, record.id_in("traceid", "id"))


def linked(part: Part, request: object, response: object) -> Part:
    """Returns the part with the ids by which a server that keeps the history joins its calls."""
    answers, asks = _envelopes(response, _RESPONSE), _envelopes(request, _REQUEST)
    own = (answer.id_in("id") for answer in answers[::-1])
    previous = (place.id_in(*_PREVIOUS) for place in (*asks, *answers))
    return part._replace(
        response=next(filter(None, own), ""), previous=next(filter(None, previous), "")
    )


def _envelopes(value: object, names: tuple[str, ...]) -> list[Fields]:
    """Returns the mapping, and those that it wraps under these names, the outermost first."""
    found = [Fields(unpacked(value))]
    while inner := Fields(unpacked(found[-1].first(*names, "body"))):
        found.append(inner)
    return found


def _ends_in_a_reply(messages: list[LoggedMessage]) -> bool:
    return [message.role for message in spoken(messages)[-1:]] == ["assistant"]


def _may_hold_a_reply(record: Fields) -> bool:
    known = (*LISTS, *_SYSTEM, *_REQUEST)
    others = (name for name in record if name not in known and not _ABOUT_THE_CHAT.fullmatch(name))
    return any(has_prose(record[name]) for name in others)


def request_in(value: object) -> list[LoggedMessage]:
    """Returns the messages that were sent, with the system prompt first."""
    value = unpacked(value)
    if isinstance(value, list):
        if len(value) == 1 and isinstance(value[0], list):  # LangChain sends a batch of one.
            value = value[0]
        entries = [Fields(entry) for entry in value if not is_unspoken(Fields(entry))]
        if all(_is_content(entry) and not role_of(entry) for entry in entries):
            return [said for message in value for said in message_in(message, "user")]
        return messages_in(value)
    if not isinstance(value, Mapping):
        return message_in({"content": value}, "user")
    fields = Fields(value)
    system = fields.first(*_SYSTEM) or fields.under("config").first(*_SYSTEM)
    opening = message_in({"content": unpacked(system)}, "system") if system else []
    if (turns := list_in(fields)) is not None:
        return [*opening, *request_in(turns)]
    if role_of(fields) and "message" in fields:
        return [*opening, *message_in(value)]
    if inner := next(filter(None, map(fields.get, (*_REQUEST, *_SAID))), None):
        are_texts = isinstance(inner, list) and all(isinstance(text, str) for text in inner)
        return [*opening, *request_in("\n".join(inner) if are_texts else inner)]
    if fields.keys().isdisjoint((*_RESPONSE, *_REQUEST)) and not _steps_in(fields):
        return [*opening, *message_in(value, "user")]
    return opening


def _is_content(entry: Fields) -> bool:
    return "parts" in entry or entry.get("type") in ("text", "input_text")


def with_response(asked: list[LoggedMessage], response: object) -> list[LoggedMessage]:
    """Returns the request's messages and then the reply, which a graph gives with its history."""
    answered = response_in(response)
    if not any(message.role == "system" for message in (*asked, *answered)):
        echoes = (answer.first(*_ECHOED) for answer in _envelopes(response, _RESPONSE))
        asked = [*message_in({"content": next(filter(None, echoes), None)}, "system"), *asked]
    if any(message.role == "user" for message in answered):
        return [
            *(message for message in asked if message.role == "system" and message not in answered),
            *answered,
        ]
    last = spoken(asked)[-1:]
    if _ends_in_a_reply(asked) and last in map(spoken, by_choice(answered)):  # It is there twice.
        return [*asked[: -1 - asked[::-1].index(last[0])], *answered]
    has_nothing_more = _ends_in_a_reply(asked) and answered == [LoggedMessage("assistant", "")]
    return asked if has_nothing_more else [*asked, *answered]


def response_in(value: object) -> list[LoggedMessage]:
    """Returns the messages in a response, whichever provider's it is."""
    structure = events_in(value) or unpacked(value)
    if isinstance(structure, list):
        if streamed := messages_of_stream(structure):
            return _numbered([message_in(message, "assistant") for message in streamed])
        return [said for entry in structure for said in response_in(entry)]
    fields = Fields(structure)
    if not fields:
        return message_in({"content": value}, "assistant")
    if _has_an_error_status(fields) or str(fields.get("message")) in _HTTP_ERRORS:
        return [LoggedMessage("assistant", "")]
    if items := _steps_in(fields) or (role_of(fields) and fields.each("outputs")):
        return response_in(items)
    if role_of(fields) or "lc" in fields:
        return message_in(fields, "assistant")
    for name in ("choices", "candidates", "generations"):
        if isinstance(options := fields.get(name), list) and options:
            if isinstance(options[0], list):  # LangChain gives a list for each prompt of a batch.
                options = options[0]
            return _numbered([response_in(option) for option in options])
    inner = fields.first("message", "delta", "messages", *_RESPONSE, *_ANSWER, "body")
    if inner is None and isinstance(fields.get("content"), Mapping):
        inner = fields["content"]
    if inner not in (None, []):
        return response_in(inner)
    has_failed = fields.get("error") or not any(fields.values())
    if has_failed or (fields.keys() & {"finishreason", "promptfeedback"} and not has_prose(fields)):
        return [LoggedMessage("assistant", "")]
    return message_in(fields, "assistant")


def _numbered(choices: list[list[LoggedMessage]]) -> list[LoggedMessage]:
    """Returns the messages of all the choices, as no log says which of them the user was shown."""
    if len(choices) == 1:
        return choices[0]
    return [said._replace(choice=n) for n, choice in enumerate(choices, 1) for said in choice]
