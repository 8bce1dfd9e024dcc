"""A finished command, with all that it stored."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from offscript.inputs.masking import Mask
from offscript.models.calls import digest
from offscript.phrases import counted, joined
from offscript.runs.display import Assertable
from offscript.runs.flat import FlatTable
from offscript.runs.masked import masked, masked_records, secrets_in
from offscript.runs.records import (
    SPEAKER,
    SUMMARY_FORMAT,
    Condition,
    Exchange,
    Finding,
    GateOutcome,
    NotChecked,
    ReplyTally,
    Result,
    RunWarning,
    Unit,
    as_dict,
)
from offscript.runs.review import FINDING_ID, FindingMarks, Review, digest_of
from offscript.runs.settings import RunSettings

if TYPE_CHECKING:
    import polars

MOST_FINDINGS_LISTED = 5000  # In a summary.


@dataclass(frozen=True, kw_only=True, repr=False)
class Run(Assertable):
    """A finished command. `summary` is the content of its `summary.json`."""

    out: Path
    config: RunSettings
    personas: list[dict[str, Any]]
    usage: dict[str, Any]
    warning_records: list[RunWarning] = field(default_factory=list)
    results: list[Result]
    findings: Sequence[Finding]  # All of them, the worst first.
    exchanges: Sequence[Exchange]
    units: Sequence[Unit]
    gate_outcomes: list[GateOutcome] = field(default_factory=list)
    # What a judge only suspects. They are in no rate, gate or headline.
    doubts: Sequence[Finding] = field(default_factory=list)
    not_checked: list[NotChecked] = field(default_factory=list)
    inferred_roles: list[str] = field(default_factory=list)  # Of chats whose persona states none.
    tallies: list[ReplyTally] | None = field(default=None, compare=False)  # Older runs have none.
    # What would be findings, had a review not found them fine. They count as no break.
    accepted: list[Finding] = field(default_factory=list)
    improvement: dict[str, Any] | None = None  # What `improve` found.
    # By suite, what it found that is neither a score nor a finding.
    details: dict[str, dict[str, Any]] = field(default_factory=dict)
    review: Review | None = field(default=None, compare=False)
    secrets: list[str] = field(default_factory=list)  # Of a log's own prompts, beside `personas`.
    unmasked: "Run | None" = field(default=None, compare=False)  # What this is a masked copy of.

    @property
    def settings(self) -> dict[str, Any]:
        """`config` as plain data, as the summary has it."""
        return self.config.as_stored()

    @property
    def warnings(self) -> list[str]:
        return [warning.text for warning in self.warning_records]

    @property
    def gates(self) -> list[dict[str, Any]]:
        return [outcome.as_listed() for outcome in self.gate_outcomes]

    @cached_property
    def mask(self) -> Mask:
        if self.unmasked is not None:
            return self.unmasked.mask
        return Mask([*self.secrets, *secrets_in(self.personas)])

    @cached_property
    def for_sharing(self) -> "Run":
        """The run with its secrets masked. Every report, summary and export is made from this."""
        if self.unmasked is not None or not self.mask:
            return self
        tables = ("findings", "doubts", "exchanges", "units")
        data = ["personas", "warning_records", "results", "gate_outcomes", "tallies"]
        data += ["not_checked", "accepted", "improvement", "details"]
        changes: dict[str, Any] = {n: masked_records(getattr(self, n), self.mask) for n in tables}
        changes |= {name: masked(getattr(self, name), self.mask) for name in data}
        changes["config"] = RunSettings(**masked(self.settings, self.mask))
        return replace(self, secrets=[], unmasked=self, **changes)

    @cached_property
    def of_results(self) -> str:
        """A digest of the results, to which marks belong."""
        return digest_of((self.unmasked or self).results)

    def id_of(self, finding: Finding, of_results: str = "") -> str:
        """Returns what a finding or a doubt is marked by. Those that read the same share it."""
        speaker = (finding.labels.get(name, "") for name in SPEAKER)
        shown = map(self.mask, (finding.text or finding.unit, finding.message, *speaker))
        key = digest([of_results or self.of_results, finding.suite, finding.kind, *shown])
        return f"{FINDING_ID}{key[:12]}x{key[12:18]}"

    @cached_property
    def marks(self) -> FindingMarks:
        return FindingMarks(self.review.marks if self.review else {}, self.id_of)

    @cached_property
    def standing(self) -> Sequence[Finding]:
        """The findings that no review has dismissed."""
        if self.review is None:
            return self.findings
        return [finding for finding in self.findings if self.marks.on(finding) != 0]

    def __getstate__(self) -> dict[str, Any]:
        """Leaves out the cached mask and assessment, which cannot be pickled."""
        return {known.name: getattr(self, known.name) for known in fields(self)}

    def __repr__(self) -> str:
        failed = [f"{e['rule']} FAILED, and {e['message']}" for e in self.gates if not e["passed"]]
        gates = "; ".join(failed) or (f"{counted(len(self.gates), 'gate')} passed")
        parts = [counted(len(self.findings), "finding"), gates if self.gates else "no gate"]
        if self.improvement:
            parts.insert(
                0,
                f"improved as {self.improvement['file']}"
                if self.improvement["confirmed"]
                else "no edit confirmed",
            )
        suites = joined(self.config.suites)
        return self.mask(f"<Run of {suites} in {self.out}: {'; '.join(parts)}>")

    def assert_passed(self) -> None:
        """Raises an `AssertionError` that reads like the terminal's summary, if a gate failed."""
        __tracebackhide__ = True
        if not self.gates:
            advice = 'Give it one, such as gate="ooc_replies<=5%".'
            warnings.warn(f"This run has no gate, so it cannot fail. {advice}", stacklevel=2)
        super().assert_passed()

    @property
    def passed(self) -> bool:
        return all(gate["passed"] for gate in self.gates)

    @property
    def judging(self) -> dict[str, Any]:
        """The settings that two runs must share, or a difference could be the judge's."""
        named = ("judge_version", "judge_temperature", "judge_reasoning_effort")
        given = {name: getattr(self.config, name) for name in named}
        return {"judges": sorted(self.config.judges), **given}

    @property
    def judge_fingerprints(self) -> tuple[tuple[str, str], ...]:
        """Each judge's name, with what tells it from another of that name. Older runs have none."""
        return tuple(sorted(self.config.judge_fingerprints.items()))

    @property
    def summary(self) -> dict[str, Any]:
        return self.for_sharing.as_stored()

    def as_stored(self) -> dict[str, Any]:
        """Returns the summary as `run.db` holds it, with no secret masked."""
        rows = [as_dict(result) for result in self.results]
        for row in rows:
            for name in ("p", "clustered_by"):
                if row[name] is None:
                    del row[name]
        return {
            "format": SUMMARY_FORMAT,
            **({"improvement": self.improvement} if self.improvement else {}),
            "results": rows,
            "findings": [finding.as_listed() for finding in self.findings[:MOST_FINDINGS_LISTED]],
            "findings_total": len(self.findings),
            "doubts": [finding.as_listed() for finding in self.doubts[:MOST_FINDINGS_LISTED]],
            "doubts_total": len(self.doubts),
            "accepted": [finding.as_listed() for finding in self.accepted],
            "not_checked": [gap.as_listed() for gap in self.not_checked],
            **({"inferred_roles": self.inferred_roles} if self.inferred_roles else {}),
            **({"details": self.details} if self.details else {}),
            "gates": self.gates,
            "usage": self.usage,
            "warnings": self.warnings,
            "warning_kinds": {warning.text: warning.kind for warning in self.warning_records},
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
        known = [*self.results, *(self.review.results if self.review else ())]
        rows = [r for r in known if r.metric == metric and wanted <= r.labels.items()]
        fewest = min((len(row.labels) for row in rows), default=0)
        rows = [row for row in rows if len(row.labels) == fewest]
        if len(rows) != 1:
            advice = "Add labels such as model= or persona=." if rows else "See `results`."
            raise LookupError(f"{len(rows)} rows of {metric} match {dict(wanted)}. {advice}")
        return rows[0]
