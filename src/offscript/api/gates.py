"""Thresholds that a run must meet, for use in CI."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

from offscript import content
from offscript.errors import InputError, unknown
from offscript.runs import MOSTLY_LOST, Result, Run
from offscript.suites.survey.alignment import SUM_NAMES

_WHOLE = {"model", "persona", "judge", "method", "asset", "condition"}


def is_headline(row: Result) -> bool:
    """A row for a whole model and persona, and no breakdown of one."""
    return row.labels.keys() - {"trait"} <= _WHOLE and row.labels.get("trait", "all") in SUM_NAMES


@dataclass(frozen=True)
class Gate:
    metric: str
    relation: str
    limit: float

    @classmethod
    def parse(cls, rule: str) -> Self:
        found = re.fullmatch(r"(\w+)([<>]=?)(-?\d*\.?\d+)(%?)", "".join(rule.split()).lower())
        if found is None:
            raise InputError(f'--gate {rule!r}: write it in quotes, as "ooc_rate<=0.05".')
        metric, limit = found[1], float(found[3]) / (100 if found[4] else 1)
        if metric not in (known := content.load("metrics")):
            raise InputError(f"--gate: {unknown('metric', metric, known)}")
        if known[metric].get("percent") and limit > 1:
            raise InputError(f"--gate: {metric} is a share. Write {limit / 100:g} or {limit:g}%.")
        return cls(metric, found[2], limit)

    def outcomes(self, run: Run) -> Iterator[dict[str, Any]]:
        """What could not be measured never passes."""
        rule = f"{self.metric} {self.relation} {self.limit:g}"
        rows = [r for r in run.results if r.metric == self.metric and is_headline(r)]
        if not (rows := [row for row in rows if row.labels["condition"] == "persona"]):
            yield {"rule": rule, "passed": False, "message": "this run has no such score"}
        for row in rows:
            passed, message = False, "it could not be scored"
            if (lost := run.lost_share(row)) > MOSTLY_LOST:
                message = f"{lost:.0%} went unscored"
            elif row.value is not None:
                margin = round(row.value - self.limit, 9) * (1 if ">" in self.relation else -1)
                passed = margin > 0 or (margin == 0 and "=" in self.relation)
                message = f"it is {row.value:.3g}"
                if row.low is not None and row.high is not None:
                    message += f" ({row.low:.3g} to {row.high:.3g})"
            where = {"suite": row.suite, "labels": row.labels, "value": row.value}
            yield {"rule": rule, "passed": passed, "message": message, **where}
