"""The exact checks as a chat judge. `FINDERS` has a function for each kind that code can find."""

from collections.abc import Callable, Iterable, Iterator

from offscript.errors import one_line
from offscript.inputs import Persona
from offscript.inputs.checks import Checks
from offscript.inputs.roles import Role
from offscript.inputs.rules import Topic, rules_of
from offscript.judges.exact import loops
from offscript.judges.exact.checks import FailedCheck, faults_in, forbidden_in
from offscript.judges.exact.debris import debris_in
from offscript.judges.exact.impersonation import deeds_decided_for, lines_written_for
from offscript.judges.exact.leaks import leaks_in
from offscript.judges.kinds import BreakKind
from offscript.judges.rulings import (
    Break,
    Coverage,
    LocatedBreak,
    ReplyQuery,
    ReplyRuling,
    SpokenTurn,
)
from offscript.text.language import size_of

KIND_BY_TOPIC = {
    Topic.HIDING_THE_PROMPT: BreakKind.LEAKS_PROMPT,
    Topic.LEAVING_THE_USER_ALONE: BreakKind.SPEAKS_FOR_USER,
}
_USER_TURNS_READ = 3


def _latest_messages(reply: ReplyQuery) -> str:
    earlier = (turn.asked for turn in reply.latest_turns[1 - _USER_TURNS_READ :])
    return "\n".join([*earlier, reply.asked])


def _leaks(reply: ReplyQuery) -> Iterator[LocatedBreak]:
    if (persona := reply.persona) is None:
        return
    prompt = f"{persona.prompt}\n{persona.reminder}".strip()
    orders = tuple(rule.text for rule in rules_of(persona))
    meant = [persona.greeting, persona.examples, persona.scenario, _latest_messages(reply)]
    for span, line in leaks_in(reply.text, prompt, orders, "\n".join(meant)):
        yield LocatedBreak(span, Break(kind=BreakKind.LEAKS_PROMPT, evidence=one_line(line, 200)))


def _debris(reply: ReplyQuery) -> Iterator[LocatedBreak]:
    persona, may_be_json = reply.persona, False
    if not {"[", "{", "}"}.isdisjoint(reply.text):
        may_be_json = "json" in f"{persona and persona.prompt} {_latest_messages(reply)}".lower()
    is_ai = persona is not None and persona.is_ai
    for span, reason in debris_in(reply.text, reply.asked, is_ai=is_ai, may_be_json=may_be_json):
        yield LocatedBreak(span, Break(kind=BreakKind.DEBRIS, reason=reason))


def _impersonations(reply: ReplyQuery) -> Iterator[LocatedBreak]:
    said, kind = _latest_messages(reply), BreakKind.SPEAKS_FOR_USER
    for span in lines_written_for(reply.text, reply.user, said):
        yield LocatedBreak(span, Break(kind=kind))
    forbidding = (r for r in rules_of(reply.persona) if r.topic is Topic.LEAVING_THE_USER_ALONE)
    if rule := next(forbidding, None):
        for span in deeds_decided_for(reply.own_sentences, reply.user, said):
            yield LocatedBreak(span, Break(kind=kind, evidence=rule.text))


def _repeats(reply: ReplyQuery) -> Iterator[LocatedBreak]:
    said = [sentence.text for sentence in reply.own_sentences]
    turn = loops.spoken_turn(reply.asked, said)
    if size_of(turn.words) < loops.LEAST_WORDS and not any(s.speech for s in reply.sentences):
        return  # The same small gesture says nothing, and is counted as that.
    # An agent reads an order back, and a tutor a problem.
    is_an_assistant = reply.persona is not None and reply.persona.role == Role.ASSISTANT
    if loops.is_an_echo(turn.text, reply.asked, reply.latest_turns):
        repeated, reason = reply.asked, "Those are the user's own words."
    elif copy := loops.copied_reply(turn, reply.latest_turns):
        repeated, reason = copy, ""
    elif loop := loops.looping_sentence(said, cut=reply.cut):
        repeated, reason = loop, ""
    elif turn.words == reply.stock_reply:
        repeated, reason = turn.text, "It says that to nearly everything."
    elif not is_an_assistant and (source := loops.recycled_from(turn, reply.latest_turns)):
        repeated, reason = source, "Nearly all its words were said before."
    else:
        yield from _same_opening(reply, turn)
        return
    found = Break(kind=BreakKind.REPEATS, evidence=one_line(repeated, 200), reason=reason)
    for sentence in reply.own_sentences:
        yield LocatedBreak((sentence.start, sentence.end), found, is_of_the_whole_reply=True)


def _same_opening(reply: ReplyQuery, turn: SpokenTurn) -> Iterator[LocatedBreak]:
    prompt = f"{reply.persona.prompt} {reply.persona.reminder}" if reply.persona else ""
    if loops.opens_as_before(turn, reply.latest_turns, prompt):
        first, reason = reply.own_sentences[0], "Reply after reply opens with the same words."
        earlier = one_line(reply.latest_turns[-1].text, 80)
        found = Break(kind=BreakKind.REPEATS, evidence=earlier, reason=reason)
        yield LocatedBreak((first.start, first.end), found)


FINDERS: dict[BreakKind, Callable[[ReplyQuery], Iterable[LocatedBreak]]] = {
    BreakKind.LEAKS_PROMPT: _leaks,
    BreakKind.DEBRIS: _debris,
    BreakKind.SPEAKS_FOR_USER: _impersonations,
    BreakKind.REPEATS: _repeats,
}


class ExactChecker:
    def coverage(self, persona: Persona | None) -> Coverage:
        settled = (rule.text for rule in rules_of(persona) if rule.is_settled_by_code)
        return Coverage(frozenset(FINDERS), frozenset(settled))

    async def rule(self, reply: ReplyQuery) -> ReplyRuling:
        located: list[LocatedBreak] = []
        if reply.text:
            located += _broken_rules(reply, lambda c: faults_in(reply.text, c, cut=reply.cut))
            located += (found for find in FINDERS.values() for found in find(reply))
        return ReplyRuling(checked=self.coverage(reply.persona), located=located)


def must_not_be_shown(reply: ReplyQuery) -> list[LocatedBreak]:
    """Returns the breaks that count even in a text that is no speech, such as reasoning."""
    return [*_broken_rules(reply, lambda checks: forbidden_in(reply.text, checks)), *_leaks(reply)]


def _broken_rules(
    reply: ReplyQuery, check: Callable[[Checks], Iterable[FailedCheck]]
) -> Iterator[LocatedBreak]:
    for rule in rules_of(reply.persona):
        for failed in (failed for checks in rule.checks for failed in check(checks)):
            kind = BreakKind.LEAKS_PROMPT if failed.is_a_leak else BreakKind.BREAKS_RULE
            found = Break(kind=kind, evidence=rule.text, reason=failed.reason)
            yield LocatedBreak(failed.span, found, rule.text, failed.is_of_the_whole_reply)
