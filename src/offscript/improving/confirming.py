"""The one test of the winner, on questions that the search never saw."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from offscript import stats
from offscript.assessment import assess
from offscript.assessment.comparing import called, compare_runs
from offscript.assessment.pairing import Sides, pairs
from offscript.errors import InputError
from offscript.improving.search import ROUNDS, Attempt
from offscript.improving.silence import silencing
from offscript.improving.tester import Tester
from offscript.runs import Finding, Run, WarningKind
from offscript.runs.comparison import Change, Shift
from offscript.runs.settings import RunSettings
from offscript.suites import Job, Output
from offscript.suites.registry import suite_named
from offscript.suites.trials import Trial

_LIKELY_SHARE = 0.7  # Of the gain in the search, as that chose the winner for it.
_HELD_OUT_TO_A_ROUND, _LEAST_SCALE, _MOST_SCALE = 3.5, 0.85, 2


@dataclass(frozen=True, kw_only=True)
class Confirmation:
    jobs: Sequence[Job]
    before: Output
    after: Output
    others: Sequence[tuple[Output, Output]] = ()  # Of the suites that only look for harm.
    gain: Change | None = None  # On the metric that was chosen before this test.
    changes: Sequence[Change] = ()  # On those that may not get worse.
    objection: str | None = None


async def confirm(
    tester: Tester, winner: Attempt, weak: Sequence[Finding], settings: RunSettings
) -> Confirmation:
    tester.context.progress.begin("The test on new questions")
    jobs = _last_test(tester, winner, weak)
    before, after = await tester.both(jobs, winner.edit)
    found = Confirmation(jobs=jobs, before=before, after=after)
    if not tester.context.dry:
        found = _judged(tester, winner, found, _Runs(jobs, before, after, settings))
    if found.objection:
        return found
    for job in other_jobs(tester):  # Only a winner is worth their calls.
        tester.context.progress.begin(f"Looking for harm {suite_named(job.suite).place}")
        try:
            outputs = await tester.both([job], winner.edit)
        except InputError as error:
            place, why = suite_named(job.suite).place, error.with_flags
            skipped = f"whether the edit does harm {place}, as {why}"
            tester.context.progress.warn(skipped, WarningKind.LEFT_OUT)
            continue
        if not tester.context.dry:
            runs = _Runs([job], *outputs, settings)
            changes = [
                change for change in runs.changes() if change.metric == job.settings["primary"]
            ]
            objection = found.objection or _worse(changes) or runs.objection()
            found = replace(found, changes=[*found.changes, *changes], objection=objection)
            found = replace(found, others=[*found.others, outputs])
    return found


def _last_test(tester: Tester, winner: Attempt, weak: Sequence[Finding]) -> list[Job]:
    """The suite of the winner's gain is sized to show it. The others only look for harm."""
    if tester.context.dry:
        return tester.jobs(Trial(size=tester.size, held_out=True, weak=weak, scale=_MOST_SCALE))
    metric = winner.best_metric
    asked = winner.asked[metric]
    before, after = winner.before[metric] / asked, winner.after[metric] / asked
    gain = max(_LIKELY_SHARE * (before - after), 0.01)
    spread = math.sqrt(before * (1 - before) + (before - gain) * (1 - before + gain) + 0.05)
    usual = asked / ROUNDS * _HELD_OUT_TO_A_ROUND
    scale = min(max(stats.clusters_to_detect(gain, spread) / usual, _LEAST_SCALE), _MOST_SCALE)
    aimed = Trial(size=tester.size, held_out=True, weak=weak, metric=metric[1], scale=scale)
    plain = Trial(size=tester.size, held_out=True)
    return [
        job
        for suite in tester.searched
        for job in tester.jobs(aimed if suite.name == metric[0] else plain, [suite.name])
    ]


def other_jobs(tester: Tester) -> list[Job]:
    personas = {tester.persona.label: tester.persona}
    others = (suite for suite in tester.suites if not tester.trials_of(suite.name))
    return [suite.check_job(personas, tester.size, None) for suite in others if suite.check_job]


class _Runs:
    """Both sides as runs, so that they are compared as `offscript compare` would."""

    def __init__(
        self, jobs: Sequence[Job], before: Output, after: Output, settings: RunSettings
    ) -> None:
        self._suites = {job.suite: job.settings for job in jobs}
        self._before, self._after = (
            Run(
                out=Path(name),
                config=settings.model_copy(update={"suites": self._suites}),
                personas=output.personas,
                usage={},
                results=output.results,
                findings=output.findings,
                exchanges=output.exchanges,
                units=output.units,
            )
            for name, output in (("the original", before), ("the edit", after))
        )

    def changes(self) -> list[Change]:
        """Returns each score's change. Each is tested alone, so that harm is not let through."""
        sides = (Sides(self._before, self._after, suite) for suite in self._suites)
        found = (pair for side in sides for pair in pairs(side))
        return [called(pair, True, 1) for pair in found if pair.after.better]

    def objection(self) -> str | None:
        earlier = assess(self._before)
        usable = {primary.suite for primary in earlier.primaries if primary.usable}
        try:
            comparison = compare_runs(earlier, assess(self._after))
        except InputError:  # Neither side has a score to compare.
            return None
        lost = (
            f"too little was scored {suite_named(e).place}"
            for e in comparison.unmeasured
            if e in usable
        )
        return _worse(comparison.regressions) or next(iter([*comparison.ruined, *lost]), None)


def _worse(changes: Sequence[Change]) -> str | None:
    worse = (change for change in changes if change.verdict is Shift.WORSE)
    return next((f"{e.metric} gets worse {suite_named(e.suite).place}" for e in worse), None)


def _judged(tester: Tester, winner: Attempt, found: Confirmation, runs: _Runs) -> Confirmation:
    before, after = tester.failures_in(found.before), tester.failures_in(found.after)
    changes = [
        change
        for change in runs.changes()
        if (change.suite, change.metric) in before or "rule" in change.labels
    ]
    gain = next((e for e in changes if (e.suite, e.metric) == winner.best_metric), None)
    if gain is None or gain.verdict is not Shift.BETTER:
        objection: str | None = "its gain was not confirmed on new questions"
    elif sum(e.failed for e in after.values()) >= sum(e.failed for e in before.values()):
        objection = "it fails no less often in all"
    else:
        objection = _worse(changes) or runs.objection()
        objection = objection or silencing(tester.persona, found.before, found.after)
    return replace(found, gain=gain, changes=changes, objection=objection)
