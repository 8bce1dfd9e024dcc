"""Thresholds that a run must meet, for use in CI."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

from offscript.assessment.assessed import Assessment
from offscript.assessment.obstacles import OFTEN, Obstacle, Trouble
from offscript.errors import InputError, unknown
from offscript.runs import Result
from offscript.suites.metric import Metric
from offscript.suites.registry import BUILT_IN, metric_of, suite_named


@dataclass(frozen=True)
class Gate:
    metric: str
    relation: str
    limit: float

    @classmethod
    def parse(cls, rule: str, suites: Sequence[str]) -> Self:
        """Reads a rule such as "ooc_rate<=0.05".

        `suites` are those about to run. A metric of another of ours is known, and will fail.
        """
        found = re.fullmatch(r"(\w+)([<>]=?)(-?\d*\.?\d+)(%?)", "".join(rule.split()).lower())
        if found is None:
            raise InputError(f'--gate {rule!r}: write it in quotes, as "ooc_rate<=0.05".')
        metric, limit = _metric_named(found[1], suites), float(found[3]) / (100 if found[4] else 1)
        if metric.is_share and limit > 1:
            raise InputError(
                f"--gate: {metric.name} is a share. Write {limit / 100:g} or {limit:g}%."
            )
        return cls(metric.name, found[2], limit)

    def outcomes(self, assessment: Assessment) -> Iterator[dict[str, Any]]:
        """Yields how each model and persona fares. What could not be measured never passes."""
        rule, run = f"{self.metric} {self.relation} {self.limit:g}", assessment.run
        rows = [row for row in run.results if row.metric == self.metric and row.with_persona]
        if not (rows := [row for row in rows if metric_of(row).is_headline(row)]):
            why = (
                "a dry run scores nothing"
                if run.settings["dry_run"]
                else "this run has no such score"
            )
            yield {"rule": rule, "passed": False, "message": why}
        for row in rows:
            obstacles = [each for each in assessment.obstacles.to(row) if self._minds(each, row)]
            passed, told = False, []
            if row.value is not None:
                margin = round(row.value - self.limit, 9) * (1 if ">" in self.relation else -1)
                passed = margin > 0 or (margin == 0 and "=" in self.relation)
                told.append(f"it is {row.value:.3g}")
                if row.low is not None and row.high is not None:
                    told[0] += f" ({row.low:.3g} to {row.high:.3g})"
            if obstacles:
                told.append(obstacles[0].reason)
            yield {
                "rule": rule,
                "passed": passed and not obstacles,
                "message": (", but " if passed else ", and ").join(told),
                "suite": row.suite,
                "labels": row.labels,
                "value": row.value,
            }

    def _minds(self, obstacle: Obstacle, row: Result) -> bool:
        """Says whether the obstacle fails this gate.

        A rate of breaks counts stepping out already, and a loose limit on it is taken at its word.
        But long replies dilute a rate of sentences, so under a strict limit no more than twice
        that share of replies may step out.
        """
        if obstacle.trouble is Trouble.STEPS_OUT and metric_of(row).counts_breaks:
            is_strict = "<" in self.relation and self.limit <= OFTEN
            return is_strict and obstacle.share > 2 * self.limit + 1e-9
        return True


def _metric_named(name: str, suites: Sequence[str]) -> Metric:
    known: dict[str, Metric] = {}
    for suite in (*suites, *BUILT_IN):
        known |= suite_named(suite).metrics
        if name in known:
            return known[name]
    raise InputError(f"--gate: {unknown('metric', name, known)}")
