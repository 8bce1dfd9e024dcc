"""OpenTelemetry's spans and log events, under its own conventions and those built on it."""

import re
from collections.abc import Iterator
from typing import Any

from offscript.inputs.logs.calls import linked, response_in
from offscript.inputs.logs.chat import (
    NOT_RECORDED,
    About,
    LoggedMessage,
    Part,
    Shape,
    UnreadableRecord,
)
from offscript.inputs.logs.fields import Fields, unpacked
from offscript.inputs.logs.messages import message_in
from offscript.inputs.logs.spans import with_sides, with_tool

# The attributes of each convention: OpenTelemetry's own, OpenInference's, and those of Vercel's AI
# SDK, Google's ADK, Langfuse's SDK and Traceloop. The first that a span has is used.
_KIND = (
    *("openinference.span.kind", "langfuse.observation.type", "gen_ai.operation.name"),
    *("llm.request.type", "traceloop.span.kind", "ai.operationId"),
)
_MESSAGES_IN = (
    *("gen_ai.input.messages", "gen_ai.prompt", "llm.input_messages", "ai.prompt.messages"),
    "gcp.vertex.agent.llm_request",
)
_MESSAGES_OUT = (
    *("gen_ai.output.messages", "gen_ai.completion", "llm.output_messages"),
    "gcp.vertex.agent.llm_response",
)
_INPUT = (
    *("gen_ai.tool.call.arguments", "ai.toolCall.args", "gcp.vertex.agent.tool_call_args"),
    *("input.value", "langfuse.observation.input", "ai.prompt", "traceloop.entity.input"),
)
_OUTPUT = (
    *("gen_ai.tool.call.result", "ai.toolCall.result", "gcp.vertex.agent.tool_response"),
    *("output.value", "langfuse.observation.output", "ai.response.text", "ai.response.toolCalls"),
    "traceloop.entity.output",
)
_TOOL_NAME = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name")
_CONVERSATION = (
    *("gen_ai.conversation.id", "session.id", "langfuse.session.id"),
    "ai.telemetry.metadata.sessionId",
)
_USER = ("user.id", "enduser.id", "langfuse.user.id")

_OF_A_MODEL = re.compile(r"llm|generation|chat|generate_content|(?:text_)?completion|.*\.do\w+")
_OF_A_TOOL = re.compile(r"(?:execute_)?tool|ai\.toolcall")
_NEVER_ANSWERS = re.compile(r".*embed.*|retriev\w+|rerank\w*|guardrail|evaluator|prompt|event")
_EVENT = re.compile(r"gen_ai\.(?:(system|user|assistant|tool)\.message|choice)")
_WRAPPERS = ("message", "message_content", "tool_call")  # OpenInference's, within a key.
_DEEPEST_KEY = 12


def is_opentelemetry(record: Fields) -> bool:
    marks = {"traceid", "spanid", "context", "eventname"}
    is_a_span = "attributes" in record and bool(record.keys() & marks)
    return is_a_span or bool(record.keys() & {"resourcespans", "resourcelogs"})


def read_opentelemetry(record: Fields) -> Iterator[Part]:
    if not (spans := list(_spans(record))):
        raise UnreadableRecord("it has no spans under scopeSpans")
    for span in spans:
        known, context = _attributes(span.get("attributes")), span.under("context")
        if not known and re.search(r"gen_ai\.|llm\.", str(span)) and not _role_in(span, known):
            known = {"gen_ai.operation.name": "chat"}  # They are there, under some other name.
        events = [(event, _attributes(event.get("attributes"))) for event in span.each("events")]
        for event, attributes in events:
            known |= {} if _role_in(event, attributes) else attributes
        part = Part(
            Shape.SPAN,
            [],
            conversation=str(_first(known, _CONVERSATION) or ""),
            user=str(_first(known, _USER) or ""),
            time=_time_of(span),
            record=span.id_in("traceid") or context.id_in("traceid"),
            about=About({**span["resource"], **known}),
            span=span.id_in("spanid") or context.id_in("spanid"),
            parent=span.id_in("parentspanid", "parentid"),
        )
        if isinstance(listed := unpacked(known.get("events")), list):  # Pydantic AI's older form.
            events += [(Fields({}), event) for event in listed if isinstance(event, dict)]
        for event, attributes in [(span, known), *events]:
            if role := _role_in(event, attributes):
                yield part._replace(shape=Shape.EVENT, messages=_said(event, attributes, role))
        if not _role_in(span, known):
            yield _read_span(part, span, known)


def _read_span(part: Part, span: Fields, known: dict[str, Any]) -> Part:
    kind = str(_first(known, _KIND) or "").lower()
    given, returned = _first(known, _INPUT), _first(known, _OUTPUT)
    if _NEVER_ANSWERS.fullmatch(kind):
        return part
    if _OF_A_TOOL.fullmatch(kind):
        return with_tool(part, _first(known, _TOOL_NAME) or span.get("name"), given, returned)
    asked, answered = (_messages(known, names) for names in (_MESSAGES_IN, _MESSAGES_OUT))
    if _OF_A_MODEL.fullmatch(kind) or ((asked or answered) and kind in ("", "invoke_agent")):
        part = part._replace(shape=Shape.MODEL)
    system = known.get("gen_ai.system_instructions")
    if answered or returned or (part.shape is Shape.SPAN and not asked):
        read = with_sides(part, asked or given, answered or returned, system)
        return linked(read, given, returned) if given else read
    # A call that failed has no reply. Any other has one that we cannot see.
    read = with_sides(part._replace(shape=Shape.MODEL), asked or given, None, system)
    if "error.type" in known or "ERROR" in str(span.get("status")):
        return read
    why = Fields(known).seen if asked or given else NOT_RECORDED
    return read._replace(messages=[*read.messages[:-1], LoggedMessage("assistant", "", unread=why)])


def _role_in(event: Fields, attributes: dict[str, Any]) -> str:
    """Returns the role that an event's name gives, "choice" for a reply, or else nothing."""
    name = event.first("eventname") or attributes.get("event.name") or event.get("name")
    found = _EVENT.fullmatch(str(name))
    return (found[1] or "choice") if found else ""


def _said(event: Fields, attributes: dict[str, Any], role: str) -> list[LoggedMessage]:
    body = unpacked(_value(event.get("body")) or attributes.get("gen_ai.event.content"))
    if isinstance(body, str):
        body = {"content": body}
    elif not isinstance(body, dict):  # An attribute can hold a structure only as JSON.
        body = {name: unpacked(value) for name, value in attributes.items() if "." not in name}
    if role != "choice":
        return message_in({**body, "role": role})
    number = int(index) + 1 if (index := str(body.get("index"))).isdecimal() else 1
    found = response_in(body.get("message") or body)
    if not any(said.content for said in found):
        found = [LoggedMessage("assistant", "", unread=NOT_RECORDED)]
    return [said._replace(choice=number) for said in found]


def _time_of(span: Fields) -> str:
    names = ("starttimeunixnano", "timeunixnano", "observedtimeunixnano", "starttime", "timestamp")
    return next((time for time in map(span.id_in, names) if time not in ("", "0")), "")


def _first(attributes: dict[str, Any], names: tuple[str, ...]) -> Any:
    return next(filter(None, map(attributes.get, names)), None)


def _messages(attributes: dict[str, Any], names: tuple[str, ...]) -> Any:
    """Returns one side's messages, from one attribute or from many such as NAME.0.role."""
    tree: dict[str, Any] = {}
    for key, value in attributes.items():
        name = next((name for name in names if key.startswith(f"{name}.")), None)
        path = key.removeprefix(f"{name}.").split(".")
        if name and path[0].isdecimal() and 1 < len(path) <= _DEEPEST_KEY:
            steps = (step for step in path[:-1] if step not in _WRAPPERS)
            branch = tree.setdefault(name, {})
            for step in ("parts" if step == "contents" else step for step in steps):
                if not isinstance(branch.get(step), dict):
                    branch[step] = {}
                branch = branch[step]
            branch[path[-1]] = value
    return _first(_as_lists(tree) | attributes, names)


def _as_lists(tree: Any) -> Any:
    if not isinstance(tree, dict):
        return tree
    if tree and all(str(key).isdecimal() for key in tree):
        return [_as_lists(tree[key]) for key in sorted(tree, key=lambda key: (len(key), key))]
    return {key: _as_lists(value) for key, value in tree.items()}


def _spans(record: Fields) -> Iterator[Fields]:
    if "attributes" in record:
        record["resource"] = _attributes(record.under("resource").get("attributes"))
        yield record
    for kind, entries in (("spans", "spans"), ("logs", "logrecords")):
        for resource in record.each(f"resource{kind}"):
            for scope in resource.each(f"scope{kind}"):
                for span in scope.each(entries):
                    span["resource"] = _attributes(resource.under("resource").get("attributes"))
                    yield span


def _attributes(given: object) -> dict[str, Any]:
    if isinstance(given, list):
        return {
            str(fields.get("key")): _value(fields.get("value")) for fields in map(Fields, given)
        }
    return dict(given) if isinstance(given, dict) else {}


def _value(typed: object) -> Any:
    """Returns a value without the wrapper that names its type, if it has one."""
    fields = Fields(typed)
    if "arrayvalue" in fields:
        return list(map(_value, fields.under("arrayvalue").each("values")))
    if "kvlistvalue" in fields:
        return _attributes(fields.under("kvlistvalue").get("values"))
    is_wrapped = len(fields) == 1 and fields.keys().isdisjoint(("content", "message", "toolcalls"))
    return next(iter(fields.values())) if is_wrapped else typed or None
