"""Finding what the bot said in a whole trace.

A trace tells one reply several times: in the model's call, in each span around that call, and in
the trace itself. It also holds calls that no user saw, such as a router's or a guardrail's.
"""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from offscript.inputs.logs.chat import TOOL, About, LoggedMessage, Part, Shape
from offscript.inputs.logs.fields import has_prose
from offscript.inputs.logs.histories import key_of
from offscript.inputs.logs.tools import CALL, RESULT

_PRINTED_OBJECT = re.compile(r"[\w.]+\(\w+=|<[\w.]+[ >]at 0x|<[\w.]+ object |\w+='")
_COMPARED, _ALIKE = 500, 0.6  # The characters of two replies, and how alike one reply's forms are.


class Reading(NamedTuple):
    calls: list[Part]
    unseen: int = 0  # The model's answers that went to the app, and not to the user.


def calls_in(spans: Sequence[Part]) -> Reading:
    """Returns the calls in which the bot spoke. `spans` are in the order of their times."""
    spans = list(_one_for_each_span(spans))
    above = _ancestors(spans)
    spans = _with_calls_once(spans, above)
    models = [span for span in spans if span.shape is Shape.MODEL]
    # Of what lies around every call, the outermost says best what the user got.
    around = [span for span in spans if _lies_around(span, models, above)]
    around.sort(key=lambda span: (span.shape is not Shape.CALL, len(above.get(span.span, ()))))
    outer = next(filter(_may_be_the_answer, around), None)
    if not models:
        reading = Reading(_outermost(around, above))
    elif outer:
        reading = _as_answered(models, outer)
    else:
        reading = Reading(_with_lost_answer(models, around))
    steps = [said for span in spans if span.shape is Shape.STEP for said in span.messages]
    calls = _with_traffic(reading.calls, steps or (_traffic(outer) if outer else []))
    return reading._replace(calls=list(_completed(calls, around, spans)))


def _one_for_each_span(parts: Sequence[Part]) -> Iterator[Part]:
    """A call's messages may come as events, or in a log record that repeats its span."""
    found: list[Part] = []
    places: dict[str, int] = {}
    for part in parts:
        is_an_event = part.shape is Shape.EVENT
        place = places.get(part.span) if part.span or is_an_event else None
        if place is None or (is_an_event and _begins_a_call(part, found[place])):
            places[part.span] = len(found)
            found.append(part)
            continue
        known = found[place]
        if is_an_event and known.shape is Shape.EVENT:
            part = known._replace(messages=[*known.messages, *part.messages])
        fuller = max(part, known, key=lambda one: (one.shape is Shape.EVENT, _has_text(one)))
        found[place] = fuller._replace(
            about=About(part.about | known.about),
            parent=known.parent or part.parent,
            conversation=known.conversation or part.conversation,
        )
    return (p._replace(shape=Shape.MODEL) if p.shape is Shape.EVENT else p for p in found)


def _begins_a_call(event: Part, known: Part) -> bool:
    has_ended = known.shape is Shape.EVENT and any(said.choice for said in known.messages)
    return has_ended and not any(said.choice for said in event.messages)


def _ancestors(spans: Sequence[Part]) -> dict[str, set[str]]:
    parents = {span.span: span.parent for span in spans if span.span}
    found: dict[str, set[str]] = {}
    for name, parent in parents.items():
        above = found[name] = set()
        while parent and parent not in above:
            above.add(parent)
            parent = parents.get(parent, "")
    return found


def _with_calls_once(spans: list[Part], above: dict[str, set[str]]) -> list[Part]:
    """Two tracers may each record one call, the one within the other. The inner one is the call."""
    told = {span.span for span in spans if span.shape is Shape.MODEL and _has_text(span)}
    wrappers = {name for inner in told for name in above.get(inner, ())}

    def is_a_copy(span: Part) -> bool:
        is_a_blank = not _has_text(span) and not told.isdisjoint(above.get(span.span, ()))
        return span.shape is Shape.MODEL and (span.span in wrappers or is_a_blank)

    if all(is_a_copy(span) for span in spans if span.shape is Shape.MODEL):
        return spans
    return [span._replace(shape=Shape.SPAN) if is_a_copy(span) else span for span in spans]


def _lies_around(span: Part, models: Sequence[Part], above: dict[str, set[str]]) -> bool:
    if span.shape is not Shape.SPAN:
        return span.shape is Shape.CALL  # The trace itself.
    if not models:  # A span whose parent was not exported may be any step.
        return not span.parent or span.parent in above
    return all(span.span in above.get(model.span, ()) for model in models)


def _may_be_the_answer(span: Part) -> bool:
    return bool(reply := _reply(span)) and not _PRINTED_OBJECT.match(reply)


def _outermost(around: list[Part], above: dict[str, set[str]]) -> list[Part]:
    """Returns what stands for the calls of a trace that has none of a model."""
    traces = [span for span in around if span.shape is Shape.CALL]
    answers = list(filter(_may_be_the_answer, around))
    if any(map(_reply, traces)) or not answers:
        kept = traces if any(map(_has_text, traces)) else around[:1]
        return [span for span in kept if _has_text(span) or _unread(span)]
    names = {span.span for span in answers}
    return [span for span in answers if names.isdisjoint(above.get(span.span, ()))]


def _with_lost_answer(models: list[Part], around: list[Part]) -> list[Part]:
    """Counts an answer that cannot be read, where the model itself only called tools."""
    *earlier, last = models
    if any(said.role == "assistant" for call in models for said in _split(call)[1]):
        return models
    lost = [said for span in around for said in _unread(span)]
    return [*earlier, last._replace(messages=[*last.messages, *lost[:1]])]


def _as_answered(models: list[Part], outer: Part) -> Reading:
    """Returns the calls that led to the trace's answer, with that answer as the user got it."""
    answer = _reply(outer)
    same = [call for call in models if _reply(call) == answer]
    alike = same or [call for call in models if _are_alike(_reply(call), answer)]
    if not alike and any(map(_reply, models)):
        # Nothing says which of them was shown, so all are judged.
        return Reading([*models, outer] if has_prose(answer) else models)
    final = (alike or models)[-1]
    calls, unseen = [], 0
    for call in models:
        if call is final:
            calls.append(_with_answer(call, outer))
        elif _is_the_same_bot(call, final, outer):
            if _reply(call) or _traffic(call):  # If not, it failed and was tried again.
                calls.append(call)
        else:
            unseen += bool(_reply(call)) and _reply(call) not in _said_in(final)
    return Reading([_with_question(call, outer) for call in calls], unseen)


def _are_alike(reply: str, answer: str) -> bool:
    if not (has_prose(reply) and has_prose(answer)):
        return False
    matcher = SequenceMatcher(None, reply[:_COMPARED], answer[:_COMPARED], autojunk=False)
    return answer in reply or reply in answer or matcher.ratio() >= _ALIKE


def _is_the_same_bot(call: Part, final: Part, outer: Part) -> bool:
    if _system(call) or _system(final):
        return _system(call) == _system(final)
    return _question(call) in ("", _question(final), _question(outer))


def _with_answer(call: Part, outer: Part) -> Part:
    reply, answer = _reply(call), _reply(outer)
    if reply and reply in answer:  # The rest of the answer is what other calls said.
        return call
    opening, turn = _split(call)
    kept = [said for said in turn if said.content not in ("", reply)]
    return call._replace(messages=[*opening, *kept, LoggedMessage("assistant", answer)])


def _with_question(call: Part, outer: Part) -> Part:
    """Returns the call with the trace's question, if the tracer lost or garbled its own."""
    own, asked = _question(call), _question(outer)
    opening, turn = _split(call)
    is_lost = not has_prose(own) and (own not in asked or not own) and not call.previous
    if not (is_lost and has_prose(asked)) or any(said.role == "assistant" for said in opening):
        return call
    system, question = [said for said in opening if said.role == "system"], _split(outer)[0][-1]
    return call._replace(messages=[*system, question, *turn])


def _with_traffic(calls: list[Part], steps: list[LoggedMessage]) -> list[Part]:
    """Joins the calls of a turn that used tools. The tools' own spans fill in what those lack."""
    if not (steps or any(map(_traffic, calls))):
        return calls
    found: list[Part] = []
    for call in calls:
        opening, turn = _split(call)
        if found and (not _question(call) or _keys(opening) == _keys(_split(found[-1])[0])):
            opening, before = _split(earlier := found.pop())
            known = set(_keys(turn))
            turn = [*(s for s in before if s.content and key_of(s) not in known), *turn]
            call = call._replace(messages=[*opening, *turn], time=earlier.time)
        found.append(call)
    lines = [said.content for call in found for said in _traffic(call)]
    is_whole = all(any(line.startswith(kind) for line in lines) for kind in (CALL, RESULT))
    if found and steps and not is_whole:
        opening, turn = _split(found[-1])
        said = [message for message in turn if message.role != TOOL]
        found[-1] = found[-1]._replace(messages=[*opening, *said[:-1], *steps, *said[-1:]])
    return found


def _completed(calls: list[Part], around: list[Part], spans: list[Part]) -> Iterator[Part]:
    """Gives each call what only other spans say, such as its session or its metadata."""
    spans = [*around, *spans]
    about = {name: value for span in spans[::-1] for name, value in span.about.items()}
    conversation = next((span.conversation for span in spans if span.conversation), "")
    user = next((span.user for span in spans if span.user), "")
    # The trace's own id goes first, as a framework may make up another for each run.
    session = next((span.conversation for span in around if span.shape is Shape.CALL), "")
    prompts = {_reply(span): span for span in around[::-1] if _system(span)}
    for call in calls:
        outer = () if _system(call) else prompts.get(_reply(call), call).messages
        messages = [*(said for said in outer if said.role == "system"), *call.messages]
        yield call._replace(
            shape=Shape.CALL,
            messages=[m._replace(about=About(about | call.about | m.about)) for m in messages],
            conversation=(call.span and session) or call.conversation or conversation,
            user=call.user or user,
        )


def _split(call: Part) -> tuple[list[LoggedMessage], list[LoggedMessage]]:
    """Returns the messages up to the last question, and those that answer it."""
    roles = [said.role for said in call.messages]
    last = "user" if "user" in roles else "system"
    end = len(roles) - roles[::-1].index(last) if last in roles else 0
    return call.messages[:end], call.messages[end:]


def _question(call: Part) -> str:
    return next((said.content for said in call.messages[::-1] if said.role == "user"), "")


def _reply(call: Part) -> str:
    turn = (said for said in _split(call)[1][::-1] if said.role == "assistant")
    return next((said.content for said in turn), "")


def _traffic(call: Part) -> list[LoggedMessage]:
    return [said for said in _split(call)[1] if said.role == TOOL]


def _unread(call: Part) -> list[LoggedMessage]:
    return [said for said in _split(call)[1] if said.unread]


def _system(call: Part) -> list[str]:
    return [said.content for said in call.messages if said.role == "system"]


def _said_in(call: Part) -> list[str]:
    return [said.content for said in call.messages if said.role == "assistant"]


def _has_text(call: Part) -> bool:
    return any(said.content for said in call.messages)


def _keys(messages: Sequence[LoggedMessage]) -> list[tuple[str, str]]:
    return list(map(key_of, messages))
