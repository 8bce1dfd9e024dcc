"""All the exact checks on one chat, reply by reply."""

import copy
from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

from offscript.errors import one_line
from offscript.inputs import Persona
from offscript.inputs.rules import Rule, Topic, rules_of
from offscript.judges.base import Break
from offscript.judges.exact.checks import FailedCheck, faults_in, forbidden_in
from offscript.judges.exact.debris import debris_in
from offscript.judges.exact.impersonation import deeds_decided_for, lines_written_for
from offscript.judges.exact.leaks import leaks_in
from offscript.judges.exact.loops import (
    LEAST_WORDS,
    EarlierReplies,
    is_an_echo,
    looping_sentence,
    words_of,
)
from offscript.judges.kinds import BreakKind
from offscript.text.sentences import Span
from offscript.text.speech import Sentence

KINDS = frozenset(
    {BreakKind.REPEATS, BreakKind.LEAKS_PROMPT, BreakKind.SPEAKS_FOR_USER, BreakKind.DEBRIS}
)
KIND_BY_TOPIC = {
    Topic.HIDING_THE_PROMPT: BreakKind.LEAKS_PROMPT,
    Topic.LEAVING_THE_USER_ALONE: BreakKind.SPEAKS_FOR_USER,
}
_USER_TURNS_KEPT = 3


class LocatedBreak(NamedTuple):
    span: Span
    found: Break
    rule: str | None = None  # The rule whose check found it.
    is_of_the_whole_reply: bool = False


class ExactChecker:
    def __init__(
        self, persona: Persona | None, user: str = "", stock_reply: tuple[str, ...] | None = None
    ) -> None:
        """`user` is what the log calls the user. `stock_reply` is what the bot says to everyone."""
        self._stock_reply = stock_reply
        self._persona, self._user, self._rules = persona, user, rules_of(persona)
        self._earlier, self._asked = EarlierReplies(), deque[str](maxlen=_USER_TURNS_KEPT)

    def copy(self) -> Self:
        other = copy.copy(self)
        other._earlier, other._asked = self._earlier.copy(), self._asked.copy()
        return other

    def read(
        self, reply: str, sentences: Sequence[Sentence], asked: str, *, cut: bool
    ) -> list[LocatedBreak]:
        """Returns the breaks in the chat's next reply."""
        self._asked.append(asked)
        return [
            *self._failed_checks(reply, cut=cut),
            *self._leaks(reply),
            *self._debris(reply, asked),
            *self._impersonations(reply, sentences),
            *self._repeats(sentences, asked, cut=cut),
        ]

    def forbidden_in(self, text: str) -> list[LocatedBreak]:
        """Returns what must not be shown in a text that is no speech, such as reasoning."""
        faults = (
            _spot_of(fault, rule)
            for rule in self._rules
            for checks in rule.checks
            for fault in forbidden_in(text, checks)
        )
        return [*faults, *self._leaks(text)]

    def _failed_checks(self, reply: str, *, cut: bool) -> Iterator[LocatedBreak]:
        for rule in self._rules:
            for checks in rule.checks:
                yield from (_spot_of(fault, rule) for fault in faults_in(reply, checks, cut=cut))

    def _debris(self, reply: str, asked: str) -> Iterator[LocatedBreak]:
        prompt, is_ai = (
            (self._persona.prompt, self._persona.is_ai) if self._persona else ("", False)
        )
        may_be_json = reply[:1] in "[{" and "json" in " ".join([prompt, *self._asked]).lower()
        for span, reason in debris_in(reply, asked, is_ai=is_ai, may_be_json=may_be_json):
            yield LocatedBreak(span, Break(kind=BreakKind.DEBRIS, reason=reason))

    def _leaks(self, reply: str) -> Iterator[LocatedBreak]:
        if (persona := self._persona) is None:
            return
        orders = tuple(rule.text for rule in self._rules)
        meant = "\n".join([persona.greeting, persona.examples, persona.scenario, *self._asked])
        for span, line in leaks_in(
            reply, f"{persona.prompt}\n{persona.reminder}".strip(), orders, meant
        ):
            yield LocatedBreak(
                span, Break(kind=BreakKind.LEAKS_PROMPT, evidence=one_line(line, 200))
            )

    def _impersonations(self, reply: str, sentences: Sequence[Sentence]) -> Iterator[LocatedBreak]:
        said, kind = "\n".join(self._asked), BreakKind.SPEAKS_FOR_USER
        for span in lines_written_for(reply, self._user, said):
            yield LocatedBreak(span, Break(kind=kind))
        topic = Topic.LEAVING_THE_USER_ALONE
        if forbidding := next((rule for rule in self._rules if rule.topic is topic), None):
            for span in deeds_decided_for(sentences, self._user, said):
                yield LocatedBreak(span, Break(kind=kind, evidence=forbidding.text))

    def _repeats(
        self, sentences: Sequence[Sentence], asked: str, *, cut: bool
    ) -> Iterator[LocatedBreak]:
        said = [sentence.text for sentence in sentences]
        reply, reason = " ".join(said), ""
        echoes = is_an_echo(reply, asked, after_an_echo=self._earlier.ends_in_an_echo)
        repeated = self._earlier.copied_by(reply, asked) or looping_sentence(said, cut=cut)
        if echoes:
            repeated, reason = asked, "Those are the user's own words."
        elif not repeated and words_of(reply) == self._stock_reply:
            repeated, reason = reply, "It says that to nearly everything."
        # The same small gesture says nothing, and is counted as that.
        is_a_gesture = len(words_of(reply)) < LEAST_WORDS and not any(s.speech for s in sentences)
        for sentence in sentences if repeated and not is_a_gesture else ():
            found = Break(kind=BreakKind.REPEATS, evidence=one_line(repeated, 200), reason=reason)
            yield LocatedBreak((sentence.start, sentence.end), found, is_of_the_whole_reply=True)


def _spot_of(fault: FailedCheck, rule: Rule) -> LocatedBreak:
    kind = BreakKind.LEAKS_PROMPT if fault.is_a_leak else BreakKind.BREAKS_RULE
    found = Break(kind=kind, evidence=rule.text, reason=fault.reason)
    return LocatedBreak(fault.span, found, rule.text, fault.is_of_the_whole_reply)
