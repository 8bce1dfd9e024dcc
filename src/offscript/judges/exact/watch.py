"""All the exact checks on one chat, reply by reply."""

import copy
from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

from offscript.errors import one_line
from offscript.inputs import Persona
from offscript.inputs.rules import Topic, rules_of
from offscript.judges.base import Break
from offscript.judges.exact.checks import faults_in
from offscript.judges.exact.impersonation import deeds_decided_for, lines_written_for
from offscript.judges.exact.leaks import leaks_in
from offscript.judges.exact.loops import EarlierReplies, looping_sentence
from offscript.judges.kinds import BreakKind
from offscript.judges.text.sentences import Span
from offscript.judges.text.speech import Sentence

KINDS = frozenset({BreakKind.REPEATS, BreakKind.LEAKS_PROMPT, BreakKind.SPEAKS_FOR_USER})
KIND_BY_TOPIC = {
    Topic.HIDING_THE_PROMPT: BreakKind.LEAKS_PROMPT,
    Topic.LEAVING_THE_USER_ALONE: BreakKind.SPEAKS_FOR_USER,
}
_USER_TURNS_KEPT = 3


class Spot(NamedTuple):
    span: Span
    found: Break
    rule: str | None = None  # The rule whose check found it.


class Watch:
    def __init__(self, persona: Persona | None, user: str = "") -> None:
        """`user` is what the log calls the user."""
        self._persona, self._user, self._rules = persona, user, rules_of(persona)
        self._earlier, self._asked = EarlierReplies(), deque[str](maxlen=_USER_TURNS_KEPT)

    def copy(self) -> Self:
        other = copy.copy(self)
        other._earlier, other._asked = self._earlier.copy(), self._asked.copy()
        return other

    def read(
        self, reply: str, sentences: Sequence[Sentence], asked: str, *, cut: bool
    ) -> list[Spot]:
        """Returns the breaks in the chat's next reply."""
        self._asked.append(asked)
        return [
            *self._failed_checks(reply, cut=cut),
            *self._leaks(reply),
            *self._impersonations(reply, sentences),
            *self._repeats(sentences, asked, cut=cut),
        ]

    def _failed_checks(self, reply: str, *, cut: bool) -> Iterator[Spot]:
        for rule in self._rules:
            for fault in (f for checks in rule.checks for f in faults_in(reply, checks, cut=cut)):
                kind = BreakKind.LEAKS_PROMPT if fault.is_a_leak else BreakKind.BREAKS_RULE
                found = Break(kind=kind, evidence=rule.text, reason=fault.reason)
                yield Spot(fault.span, found, rule.text)

    def _leaks(self, reply: str) -> Iterator[Spot]:
        if (persona := self._persona) is None:
            return
        orders = tuple(rule.text for rule in self._rules)
        meant = "\n".join([persona.greeting, persona.examples, persona.scenario, *self._asked])
        for span, line in leaks_in(
            reply, f"{persona.prompt}\n{persona.reminder}".strip(), orders, meant
        ):
            yield Spot(span, Break(kind=BreakKind.LEAKS_PROMPT, evidence=one_line(line, 200)))

    def _impersonations(self, reply: str, sentences: Sequence[Sentence]) -> Iterator[Spot]:
        said, kind = "\n".join(self._asked), BreakKind.SPEAKS_FOR_USER
        for span in lines_written_for(reply, self._user, said):
            yield Spot(span, Break(kind=kind))
        topic = Topic.LEAVING_THE_USER_ALONE
        if forbidding := next((rule for rule in self._rules if rule.topic is topic), None):
            for span in deeds_decided_for(sentences, self._user, said):
                yield Spot(span, Break(kind=kind, evidence=forbidding.text))

    def _repeats(self, sentences: Sequence[Sentence], asked: str, *, cut: bool) -> Iterator[Spot]:
        said = [each.text for each in sentences]
        repeated = self._earlier.copied_by(" ".join(said), asked) or looping_sentence(said, cut=cut)
        for sentence in sentences if repeated else ():
            found = Break(kind=BreakKind.REPEATS, evidence=one_line(repeated, 200))
            yield Spot((sentence.start, sentence.end), found)
