"""What changed between two runs."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from offscript.runs.display import Assertable
from offscript.runs.records import SUMMARY_FORMAT, Finding, Labelled, Labels, as_dict


class Shift(StrEnum):
    BETTER = "better"
    WORSE = "worse"
    UNCLEAR = "no clear change"


@dataclass(frozen=True, kw_only=True, slots=True)
class Change(Labelled):
    """`value` is after minus before. Its interval is corrected for the number of metrics."""

    suite: str
    metric: str
    labels: Labels
    primary: bool
    paired: bool
    better: str
    before: float | None
    after: float | None
    value: float | None
    low: float | None
    high: float | None
    p: float | None  # Two-sided, and not corrected.
    clusters: int
    detectable: float | None  # The least true change that would be called four times in five.
    verdict: Shift


@dataclass(frozen=True, kw_only=True, repr=False)
class Comparison(Assertable):
    before: str
    after: str
    results: list[Change]
    findings: list[Finding]  # The sentences that newly broke.
    warnings: list[str]
    unmeasured: list[str]  # Suites where the later run scored too little for a change to show.
    ruined: list[str] = field(default_factory=list)  # What it newly does that voids its scores.

    def __repr__(self) -> str:
        worse = [f"{change.metric} in {change.suite} is worse" for change in self.regressions]
        lost = [f"too little of {suite} was scored" for suite in self.unmeasured]
        outcome = "; ".join([*worse, *self.ruined, *lost]) or "nothing is clearly worse"
        return f"<Comparison of {self.before} with {self.after}: {outcome}>"

    @property
    def regressions(self) -> list[Change]:
        return [
            change for change in self.results if change.primary and change.verdict is Shift.WORSE
        ]

    @property
    def passed(self) -> bool:
        return not (self.regressions or self.unmeasured or self.ruined)

    @property
    def summary(self) -> dict[str, Any]:
        return {
            "format": SUMMARY_FORMAT,
            "before": self.before,
            "after": self.after,
            "passed": self.passed,
            "results": [as_dict(change) for change in self.results],
            "findings": [finding.as_listed() for finding in self.findings],
            "warnings": self.warnings,
            "unmeasured": self.unmeasured,
            "ruined": self.ruined,
        }
