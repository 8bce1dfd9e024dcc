"""The exports of Langfuse and LangSmith. A record is a span, or a trace with its spans."""

from collections.abc import Iterator

from offscript.inputs.logs.calls import part_of
from offscript.inputs.logs.chat import NOT_RECORDED, About, LoggedMessage, Part, Shape
from offscript.inputs.logs.fields import CONVERSATION, Fields, bare
from offscript.inputs.logs.spans import with_sides, with_tool

_MAY_ANSWER = ("span", "chain", "agent")
_NEVER_ANSWERS = ("event", "retriever", "evaluator", "embedding", "guardrail")


def is_langfuse(record: Fields) -> bool:
    kinds = ("generation", "tool", *_MAY_ANSWER, *_NEVER_ANSWERS)
    is_a_span = bare(str(record.get("type"))) in kinds
    return is_a_span and "role" not in record and bool(record.keys() & {"traceid", "input"})


def read_langfuse(record: Fields) -> Iterator[Part]:
    """Reads an observation. A trace alone has an input and an output, as any call has."""
    attributes, kind = record.under("metadata", "attributes"), bare(str(record.get("type")))
    part = _span(record, "parentobservationid")
    part = part._replace(conversation=part.conversation or attributes.id_in("genaiconversationid"))
    # Older versions have no type for a tool.
    is_a_tool = attributes.get("openinferencespankind") == "TOOL" or "genaitoolname" in attributes
    if kind == "tool" or (is_a_tool and kind == "span"):
        name = attributes.first("genaitoolname", "toolname") or record.get("name")
        yield with_tool(part, name, record.get("input"), record.get("output"))
    elif kind == "generation":
        system = attributes.get("genaisysteminstructions")
        system = system or record.under("modelparameters").first(
            "instructions", "systeminstruction"
        )
        yield _model_call(part, record, "input", "output", system)
    elif kind in _MAY_ANSWER:
        yield with_sides(part, record.get("input"), record.get("output"))


def is_langfuse_download(record: Fields) -> bool:
    has_a_trace = bool(record.under("trace")) and isinstance(record.get("observations"), list)
    return has_a_trace or any(map(is_langfuse, _observations(record)))


def _observations(record: Fields) -> list[Fields]:
    return record.each("observations") or record.under("trace").each("observations")


def read_langfuse_download(record: Fields) -> Iterator[Part]:
    """Reads observations with their trace, which is beside them, around them or not given."""
    own = About({name: value for name, value in record.items() if name != "trace"})
    for trace in record.each("traces") or [record.under("trace") or record]:
        if trace.get("id"):
            part = part_of(trace, Shape.CALL, [])._replace(about=About(own | trace))
            yield with_sides(part, trace.get("input"), trace.get("output"))
    for observation in _observations(record):
        if is_langfuse(observation):
            parts = read_langfuse(observation)
        else:
            lost = LoggedMessage("assistant", "", unread=observation.seen)
            parts = iter([part_of(observation, Shape.MODEL, [lost])])
        yield from (part._replace(about=About(observation)) for part in parts)


def is_langsmith(record: Fields) -> bool:
    return "runtype" in record


def read_langsmith(record: Fields) -> Iterator[Part]:
    kind = bare(str(record["runtype"]))
    asked, answered = ("inputs", "outputs") if "inputs" in record else ("input", "output")
    # Its own session_id names the project, which all users share.
    thread = Fields({k: v for k, v in record.items() if k not in ("sessionid", "session")})
    part = _span(record, "parentrunid")._replace(conversation=thread.matching(CONVERSATION))
    if kind == "tool":
        yield with_tool(part, record.get("name"), record.get(asked), record.get(answered))
    elif kind == "llm":
        yield _model_call(part, record, asked, answered)
    elif kind == "chain":
        yield with_sides(part, record.get(asked), record.get(answered))


def _span(record: Fields, parent: str) -> Part:
    part = part_of(record, Shape.SPAN, [])
    return part._replace(span=record.id_in("id"), parent=record.id_in(parent))


def _model_call(
    part: Part, record: Fields, asked: str, answered: str, system: object = None
) -> Part:
    part = with_sides(
        part._replace(shape=Shape.MODEL), record.get(asked), record.get(answered), system
    )
    if answered in record and record.first(asked, answered) is not None:
        return part
    # With no output, an empty reply stands last.
    why = NOT_RECORDED if record.first(asked, answered) is None else record.seen
    return part._replace(messages=[*part.messages[:-1], LoggedMessage("assistant", "", unread=why)])
