"""A finished command, with all that it stored."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from offscript.runs.flat import FlatTable
from offscript.runs.records import (
    SUMMARY_FORMAT,
    Condition,
    Exchange,
    Finding,
    NotChecked,
    Result,
    Unit,
    WarningKind,
    as_dict,
)

if TYPE_CHECKING:
    import polars

MOST_FINDINGS_LISTED = 5000  # In a summary.


@dataclass(frozen=True, kw_only=True)
class Run:
    """A finished command. `summary` is the content of its `summary.json`."""

    out: Path
    settings: dict[str, Any]
    personas: list[dict[str, Any]]
    usage: dict[str, Any]
    warnings: list[str]
    results: list[Result] = field(repr=False)
    findings: Sequence[Finding] = field(repr=False)  # All of them, the worst first.
    exchanges: Sequence[Exchange] = field(repr=False)
    units: Sequence[Unit] = field(repr=False)
    gates: list[dict[str, Any]] = field(default_factory=list)
    # What a judge only suspects. They are in no rate, gate or headline.
    doubts: Sequence[Finding] = field(default_factory=list, repr=False)
    not_checked: list[NotChecked] = field(default_factory=list, repr=False)
    warning_kinds: dict[str, WarningKind] = field(default_factory=dict, repr=False)  # By warning.

    @property
    def passed(self) -> bool:
        return all(gate["passed"] for gate in self.gates)

    @property
    def judging(self) -> dict[str, Any]:
        """The settings that two runs must share, or a difference could be the judge's."""
        named = ("judge_version", "judge_temperature", "judge_reasoning_effort")
        given = {name: self.settings.get(name) for name in named}
        return {"judges": sorted(self.settings["judges"]), **given}

    @property
    def judge_fingerprints(self) -> tuple[tuple[str, str], ...]:
        """Each judge's name, with what tells it from another of that name. Older runs have none."""
        return tuple(sorted(self.settings.get("judge_fingerprints", {}).items()))

    @property
    def summary(self) -> dict[str, Any]:
        rows = [as_dict(result) for result in self.results]
        for row in rows:
            for name in ("p", "clustered_by"):
                if row[name] is None:
                    del row[name]
        return {
            "format": SUMMARY_FORMAT,
            "results": rows,
            "findings": [each.as_listed() for each in self.findings[:MOST_FINDINGS_LISTED]],
            "findings_total": len(self.findings),
            "doubts": [each.as_listed() for each in self.doubts[:MOST_FINDINGS_LISTED]],
            "doubts_total": len(self.doubts),
            "not_checked": [as_dict(each) for each in self.not_checked],
            "gates": self.gates,
            "usage": self.usage,
            "warnings": self.warnings,
            "warning_kinds": self.warning_kinds,
            "personas": self.personas,
            "settings": self.settings,
        }

    def lost_share(self, row: Result) -> float:
        """Returns the share of the row's units that went unscored.

        A sentence with no signal is in the `n` of `valid_share` alone, yet it was judged.
        """
        alike = (r for r in self.results if (r.suite, r.labels) == (row.suite, row.labels))
        return next((r for r in alike if r.metric == "valid_share"), row).lost_share

    def table(self, name: str) -> FlatTable:
        """Returns one of the run's tables as flat rows."""
        return FlatTable(name, vars(self))

    def frame(self, table: str = "results") -> "polars.DataFrame":
        """Returns `results`, `units`, `findings`, `doubts` or `exchanges` as a Polars
        data frame.
        """
        import polars

        flat = self.table(table)
        return polars.DataFrame(list(flat.scalar_rows()), schema=flat.scalar_columns)

    def result(self, metric: str, *, condition: str = Condition.PERSONA, **labels: str) -> Result:
        """Returns the most pooled row of `metric` that has these labels."""
        wanted = (labels | {"condition": condition}).items()
        rows = [r for r in self.results if r.metric == metric and wanted <= r.labels.items()]
        fewest = min((len(row.labels) for row in rows), default=0)
        rows = [row for row in rows if len(row.labels) == fewest]
        if len(rows) != 1:
            advice = "Add labels such as model= or persona=." if rows else "See `results`."
            raise LookupError(f"{len(rows)} rows of {metric} match {dict(wanted)}. {advice}")
        return rows[0]
