"""Chat judges that are made of others."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Iterable
from dataclasses import dataclass
from functools import reduce
from operator import or_

from offscript.inputs import Persona
from offscript.judges.kinds import IN_ANY_VOICE, BreakKind
from offscript.judges.protocols import ChatJudge
from offscript.judges.rulings import (
    Break,
    Coverage,
    ReplyQuery,
    ReplyRuling,
    Ruling,
    SentenceQuery,
    SentenceVerdict,
)
from offscript.models import Failure
from offscript.text.speech import Sentence


@dataclass(frozen=True)
class EachSentence:
    """A chat judge made of a function that reads one sentence."""

    find_breaks: Callable[[SentenceQuery], Awaitable[SentenceVerdict]]
    kinds: Callable[[Persona | None], Collection[str]]

    def coverage(self, persona: Persona | None) -> Coverage:
        return Coverage(frozenset(self.kinds(persona)))

    async def rule(self, reply: ReplyQuery) -> ReplyRuling:
        found = await asyncio.gather(*map(self.find_breaks, reply.by_sentence()))
        verdicts = list(map(in_its_voice, reply.sentences, found))
        return ReplyRuling(checked=self.coverage(reply.persona), sentences=verdicts)


def in_its_voice(sentence: Sentence, verdict: SentenceVerdict) -> SentenceVerdict:
    """Returns the verdict with only what can count, if the sentence is another figure's."""
    if sentence.is_own or not isinstance(verdict, Ruling):
        return verdict
    breaks, doubts = (
        [found for found in tier if found.kind in IN_ANY_VOICE]
        for tier in (verdict.breaks, verdict.doubts)
    )
    return Ruling(breaks, verdict.chances, doubts)


class AllOf:
    """Finds what any of its judges finds, and clears only what all of them have read."""

    def __init__(self, *judges: ChatJudge) -> None:
        self._judges = judges

    def coverage(self, persona: Persona | None) -> Coverage:
        return reduce(or_, (judge.coverage(persona) for judge in self._judges), Coverage())

    async def rule(self, reply: ReplyQuery) -> ReplyRuling:
        rulings = [await judge.rule(reply) for judge in self._judges]
        by_judge = [ruling.sentences for ruling in rulings if ruling.sentences]
        return ReplyRuling(
            checked=reduce(or_, (ruling.checked for ruling in rulings), Coverage()),
            sentences=by_judge[0] if len(by_judge) == 1 else list(map(merged, *by_judge or [()])),
            located=[found for ruling in rulings for found in ruling.located],
        )


def merged(*verdicts: SentenceVerdict) -> SentenceVerdict:
    """Returns one verdict on a sentence. A break stands even if another judge failed."""
    rulings = [verdict for verdict in verdicts if isinstance(verdict, Ruling)]
    breaks = _once(found for ruling in rulings for found in ruling.breaks)
    if not breaks and len(rulings) < len(verdicts):
        return next((verdict for verdict in verdicts if isinstance(verdict, Failure)), None)
    chances = sorted((item for r in rulings for item in r.chances.items()), key=lambda c: c[1])
    doubts = (found for ruling in rulings for found in ruling.doubts)
    open_doubts = [doubt for doubt in doubts if (doubt.kind, "") not in breaks]
    return Ruling(list(breaks.values()), dict(chances), open_doubts)


def _once(breaks: Iterable[Break]) -> dict[tuple[str, str], Break]:
    """Returns the first break of each kind, and of each rule."""
    first: dict[tuple[str, str], Break] = {}
    for found in breaks:
        rule = found.evidence if found.kind == BreakKind.BREAKS_RULE else ""
        first.setdefault((found.kind, rule), found)
    return first
