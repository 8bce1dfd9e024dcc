"""The search: every edit gets one round, the better half a second, and the winners are combined."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from offscript.improving.catalogue import Candidate, candidates
from offscript.improving.proposals import proposed
from offscript.improving.silence import failed_in, silencing
from offscript.improving.tester import Tester, only_of
from offscript.improving.vetoes import Vetoes
from offscript.inputs.edits import Edit
from offscript.models import Model
from offscript.runs import Finding
from offscript.suites import Output, Size
from offscript.suites.registry import built_in_checks, suite_named
from offscript.suites.trials import Trial

ROUNDS = 2
_MOST_EDITS = {"quick": 7, "standard": 12, "thorough": 20}
_SURVIVORS = {"quick": 3, "standard": 5, "thorough": 8}
_BEYOND_CHANCE = 1.28  # Standard errors, which chance passes one time in ten.
_TRIED_FIRST, _MENDED = 2, 0.5
_Metric = tuple[str, str]  # With its suite first.


@dataclass(eq=False)
class Attempt:
    edit: Edit
    suites: frozenset[str]
    family: str = ""
    aimed_at: frozenset[str] = frozenset()
    outcome: str = ""  # Why it was dropped, if it was.
    before: Counter[_Metric] = field(default_factory=Counter)  # Failures, on the same questions.
    after: Counter[_Metric] = field(default_factory=Counter)
    asked: Counter[_Metric] = field(default_factory=Counter)
    failing: set[tuple[int, str]] = field(default_factory=set)  # Replies with it, by their round.

    @property
    def gain(self) -> float:
        return round(self.before.total() - self.after.total(), 6)

    @property
    def best_metric(self) -> _Metric:
        """That on which its gain stands out most from chance."""
        before, after = self.before, self.after
        return max(
            before, key=lambda e: (before[e] - after[e]) / math.sqrt(before[e] + after[e] + 1)
        )


def most_calls(tester: Tester, size: Size) -> int:
    """Returns about how many calls to the model a search of this size makes, with its last test."""
    rounds = ROUNDS + _MOST_EDITS[size] / 2 + _SURVIVORS[size] * (ROUNDS - 1 / 2)
    return round(
        rounds * tester.calls(Trial(size=size)) + 2 * tester.calls(Trial(size=size, held_out=True))
    )


class Search:
    def __init__(self, tester: Tester) -> None:
        self._tester, self._is_dry = tester, tester.context.dry
        self.attempts: list[Attempt] = []
        self.baselines: list[Output] = []
        self.weak: list[Finding] = []

    async def winner(self) -> Attempt | None:
        tester, progress = self._tester, self._tester.context.progress
        progress.begin("Finding weak spots")
        self.baselines = await tester.context.each(
            range(ROUNDS), lambda n: tester.run(tester.jobs(Trial(size=tester.size, round=n)))
        )
        found = (finding for output in self.baselines for finding in output.findings)
        self.weak = [
            finding for finding in found if suite_named(finding.suite).kind(finding.kind).is_break
        ]
        racing = await self._candidates()
        for number in range(ROUNDS):
            progress.begin(f"Trying edits, round {number + 1} of {ROUNDS}")
            await self._race(racing, number)
            racing = sorted((e for e in racing if not e.outcome), key=lambda attempt: -attempt.gain)
            for place, attempt in enumerate(racing):
                if place >= _SURVIVORS[tester.size] or _is_outrun(attempt, racing[:place]):
                    attempt.outcome = "others gained more"
            racing = [attempt for attempt in racing if not attempt.outcome]
        return await self._combined(racing)

    async def _race(self, racing: Sequence[Attempt], number: int) -> None:
        """Notes go first, as they are cheap and most often work. What they mend needs no more."""

        async def tried(attempts: Sequence[Attempt]) -> None:
            await self._tester.context.each(attempts, lambda e: self._try(e, [number], e.suites))

        first = [e for e in racing if any(note.keys for note in e.edit.notes)][:_TRIED_FIRST]
        await tried(first)
        cures = [e for e in first if not e.outcome and e.gain > _MENDED * e.before.total()]
        others = [attempt for attempt in racing if attempt not in first]
        for attempt in others if number == 0 else ():
            if any(attempt.aimed_at <= cure.aimed_at for cure in cures):
                attempt.outcome = "not tried: a note had already fixed most of that"
        await tried([attempt for attempt in others if not attempt.outcome])

    async def _candidates(self) -> list[Attempt]:
        tester, persona = self._tester, self._tester.persona
        suites = {suite.name: suite for suite in (*tester.suites, *built_in_checks())}
        trials = [suite.trials for suite in suites.values() if suite.trials]
        vetoes, most = Vetoes(persona, trials, tester.context.judges), _MOST_EDITS[tester.size]
        ours = (
            self._stand_ins(most) if self._is_dry else candidates(persona, vetoes.facts, self.weak)
        )
        reasons = [(candidate, vetoes.against(candidate.edit)) for candidate in ours]
        writer = tester.context.writer
        if tester.context.has_named_writer and isinstance(writer, Model) and ours:
            written = await proposed(writer, persona, self._failures())
            if not written:
                tester.context.progress.warn(f"{writer.name} proposed no usable edit.")
            reasons[:0] = [(e, await vetoes.against_a_proposal(e.edit)) for e in written]
            most += len(written)
        allowed: list[Attempt] = []
        for candidate, reason in reasons:
            attempt = Attempt(*candidate)
            if candidate.edit.is_sent_within_the_chat and not tester.source.takes_notes:
                reason = "this kind of file has no place for a note or a reminder"
            if candidate.edit.temperatures and tester.has_own_temperature:
                reason = "you have set --temperature"
            attempt.outcome = f"not tried: {reason}" if reason else ""
            if not reason and len(allowed) == most:
                attempt.outcome = "not tried: it needs a larger --size"
            self.attempts.append(attempt)
            allowed += [] if attempt.outcome else [attempt]
        return allowed

    def _stand_ins(self, count: int) -> list[Candidate]:
        """Returns edits for a dry run, which cannot know the real ones."""
        suites = frozenset(suite.name for suite in self._tester.suites)
        texts = (f"Keep to point {n}. " * 8 for n in range(count))
        return [Candidate(Edit(names=("",), instructions=(text,)), suites) for text in texts]

    def _failures(self) -> list[tuple[Finding, str]]:
        found = []
        for output in self.baselines:
            prompts = {reply.id: reply.prompt for reply in output.exchanges}
            asked = {unit.id: prompts[unit.exchange] for unit in output.units}
            found += [(finding, asked[finding.unit]) for finding in output.findings]
        return found

    async def _try(
        self, attempt: Attempt, rounds: Sequence[int], suites: frozenset[str] | None
    ) -> None:
        tester = self._tester

        async def tried(number: int) -> tuple[Output, Output]:
            jobs = tester.jobs(Trial(size=tester.size, round=number), suites)
            before = only_of(self.baselines[number], [job.suite for job in jobs])
            return before, await tester.run(jobs, attempt.edit)

        outputs = await tester.context.each(rounds, tried)
        for number, (before, after) in zip(rounds, outputs, strict=True):
            attempt.failing |= {(number, reply) for reply in failed_in(after)}
            for tally, output in ((attempt.before, before), (attempt.after, after)):
                tally.update({name: own.failed for name, own in tester.failures_in(output).items()})
            attempt.asked.update({name: own.of for name, own in tester.failures_in(before).items()})
        if self._is_dry:
            return
        # A first round with no failure says nothing against an edit.
        has_had_its_chance = attempt.before.total() or ROUNDS - 1 in rounds
        if attempt.gain < 0 or (attempt.gain == 0 and has_had_its_chance):
            attempt.outcome = "no gain"
        elif attempt.gain:
            reasons = filter(None, (silencing(tester.persona, *pair) for pair in outputs))
            attempt.outcome = next((f"refused: {reason}" for reason in reasons), "")

    async def _combined(self, best_first: Sequence[Attempt]) -> Attempt | None:
        """Adds each winner to those before it, and keeps it if all the tests together gain."""
        best: Attempt | None = None
        kept: list[Attempt] = []
        for place, attempt in enumerate(best_first, start=1):
            if attempt.family and any(e.family == attempt.family for e in kept):
                attempt.outcome = "others gained more"
                continue
            self._tester.context.progress.begin(f"Combining, edit {place} of {len(best_first)}")
            joint = Attempt(
                Edit.combined([best.edit, attempt.edit]) if best else attempt.edit, frozenset()
            )
            await self._try(joint, range(ROUNDS), None)
            if self._is_dry or (not joint.outcome and _adds_to(joint, best)):
                best = joint
                kept.append(attempt)
            elif joint.outcome.startswith("refused") or not best:
                attempt.outcome = joint.outcome or "no gain"
                attempt.outcome += ", once all the tests were run"
            else:
                attempt.outcome = "added nothing to a better edit"
        return best


def _is_outrun(attempt: Attempt, ahead: Sequence[Attempt]) -> bool:
    """True if an edit of its own family is ahead, and by more than chance."""
    rivals = (other for other in ahead if attempt.family and other.family == attempt.family)
    return any(other.gain - attempt.gain > math.sqrt(attempt.after.total()) for other in rivals)


def _adds_to(joint: Attempt, best: Attempt | None) -> bool:
    """A further edit must gain beyond chance, or the winner would gather lucky ones."""
    if best is None:
        return joint.gain > 0
    return joint.gain - best.gain > _BEYOND_CHANCE * math.sqrt(len(best.failing ^ joint.failing))
