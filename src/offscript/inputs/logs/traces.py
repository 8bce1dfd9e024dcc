"""Traces: Langfuse, LangSmith, and OpenTelemetry's conventions for generative AI."""

import re
from collections.abc import Iterator
from typing import Any

from offscript.inputs.logs.calls import part_of, request_in, with_response
from offscript.inputs.logs.chat import About, LoggedMessage, Part, Shape, UnreadableRecord
from offscript.inputs.logs.fields import CONVERSATION, Fields, bare
from offscript.inputs.logs.tools import traffic_in

_LANGFUSE_STEPS = {"span", "event", "tool", "chain", "retriever", "evaluator", "embedding"}
_LANGFUSE_STEPS |= {"agent", "guardrail"}
_OPERATIONS = ("chat", "generate_content", "text_completion")
_NUMBERED = re.compile(
    r"gen_ai\.(prompt|completion)\.(\d+)\.(role|content|tool_calls\.(\d+).*\.(\w+))"
)


def is_langfuse(record: Fields) -> bool:
    is_a_step = bare(str(record.get("type"))) in {*_LANGFUSE_STEPS, "generation"}
    return is_a_step and "role" not in record and bool(record.keys() & {"traceid", "input"})


def read_langfuse(record: Fields) -> Iterator[Part]:
    """Reads an observation. A whole trace has an input and an output, as any call has."""
    if bare(record["type"]) == "generation":
        yield part_of(record, Shape.CALL, _call(record, "input", "output"))
    elif bare(record["type"]) == "tool":
        yield part_of(record, Shape.STEP, traffic_in(record, "tool"))


def is_langsmith(record: Fields) -> bool:
    return "runtype" in record


def read_langsmith(record: Fields) -> Iterator[Part]:
    kind = bare(str(record["runtype"]))
    sides = ("inputs", "outputs") if "inputs" in record else ("input", "output")
    if kind == "llm" or (kind == "chain" and not record.get("parentrunid")):
        part = part_of(record, Shape.CALL, _call(record, *sides))
        # Its own session_id names the project, which all users share.
        thread = Fields({k: v for k, v in record.items() if k not in ("sessionid", "session")})
        yield part._replace(conversation=thread.matching(CONVERSATION))
    elif kind == "tool":
        yield part_of(record, Shape.STEP, traffic_in(record, kind))


def _call(record: Fields, asked: str, answered: str) -> list[LoggedMessage]:
    messages = request_in(record.get(asked))
    if answered not in record:
        return [*messages, LoggedMessage("assistant", "", unread=record.seen)]
    return with_response(messages, record[answered])


def is_opentelemetry(record: Fields) -> bool:
    is_a_span = "attributes" in record and bool(record.keys() & {"traceid", "spanid", "context"})
    return is_a_span or bool(record.keys() & {"resourcespans", "resourcelogs"})


def read_opentelemetry(record: Fields) -> Iterator[Part]:
    if not (spans := list(_spans(record))):
        raise UnreadableRecord("it has no spans under scopeSpans")
    for span in spans:
        known = _attributes(span.get("attributes"))
        if not known and "gen_ai." in str(span):  # They are there, under some other name.
            known = dict.fromkeys(span.spelt) | {"gen_ai.operation.name": "chat"}
        for event in _each(span, "events"):
            known |= _attributes(event.get("attributes"))
        if "embedding" in f"{known.get('gen_ai.operation.name')} {known.get('llm.request.type')}":
            continue
        time = str(span.first("starttimeunixnano", "timeunixnano", "starttime") or "")
        trace = str(span.get("traceid") or span.under("context").get("traceid") or "")
        if known.get("gen_ai.operation.name") == "execute_tool":
            step = {key.rpartition(".")[2]: known[key] for key in known if ".tool." in key}
            yield Part(Shape.STEP, traffic_in(step, "toolcall"), time=time, record=trace)
            continue
        asked, answered = (_messages(known, *names) for names in _WHERE)
        if (
            asked is None
            and answered is None
            and known.get("gen_ai.operation.name") not in _OPERATIONS
        ):
            continue
        messages = request_in({"system": known.get("gen_ai.system_instructions"), "input": asked})
        if answered is None:
            messages.append(LoggedMessage("assistant", "", unread=Fields(known).seen))
        else:
            messages = with_response(messages, answered)
        yield Part(
            Shape.CALL,
            messages,
            conversation=str(known.get("gen_ai.conversation.id") or known.get("session.id") or ""),
            user=str(known.get("user.id") or known.get("enduser.id") or ""),
            time=time,
            record=trace,
            about=About({**span.get("resource", {}), **known}),
        )


_WHERE = (("gen_ai.input.messages", "prompt"), ("gen_ai.output.messages", "completion"))


def _messages(attributes: dict[str, Any], name: str, older_name: str) -> Any:
    """Returns one side's messages. Older tools number them, as in gen_ai.prompt.0.role."""
    numbered: dict[int, dict[str, Any]] = {}
    calls: dict[int, dict[str, dict[str, Any]]] = {}
    for key, value in attributes.items():
        if (found := _NUMBERED.fullmatch(key)) and found[1] == older_name:
            message = numbered.setdefault(int(found[2]), {})
            if found[4]:
                calls.setdefault(int(found[2]), {}).setdefault(found[4], {})[found[5]] = value
            else:
                message[found[3]] = value
    for number, own in calls.items():
        numbered[number]["tool_calls"] = list(own.values())
    listed = [numbered[n] for n in sorted(numbered)] or None
    return attributes.get(name) or attributes.get(f"gen_ai.{older_name}") or listed


def _each(record: Fields, name: str) -> list[Fields]:
    return list(map(Fields, record[name])) if isinstance(record.get(name), list) else []


def _spans(record: Fields) -> Iterator[Fields]:
    if "attributes" in record:
        record["resource"] = _attributes(record.under("resource").get("attributes"))
        yield record
    for kind, entries in (("spans", "spans"), ("logs", "logrecords")):
        for resource in _each(record, f"resource{kind}"):
            for scope in _each(resource, f"scope{kind}"):
                for span in _each(scope, entries):
                    span["resource"] = _attributes(resource.under("resource").get("attributes"))
                    yield span


def _attributes(given: object) -> dict[str, Any]:
    if isinstance(given, list):
        return {
            str(fields.get("key")): _value(fields.get("value")) for fields in map(Fields, given)
        }
    return dict(given) if isinstance(given, dict) else {}


def _value(typed: object) -> Any:
    """Returns a value without the wrapper that names its type."""
    fields = Fields(typed)
    if "arrayvalue" in fields:
        return list(map(_value, _each(fields.under("arrayvalue"), "values")))
    if "kvlistvalue" in fields:
        return _attributes(fields.under("kvlistvalue").get("values"))
    return next(iter(fields.values()), typed)
