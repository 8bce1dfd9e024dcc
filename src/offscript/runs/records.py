"""The one shape in which every suite gives its results."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from offscript.runs.flat import FlatTable
from offscript.stats import Estimate

if TYPE_CHECKING:
    import polars

SUMMARY_FORMAT = 1
MOST_FINDINGS_LISTED = 5000  # In a summary.
MOSTLY_LOST = 0.25  # With a larger share unscored, a score supports no verdict.
Labels = dict[str, str]


@dataclass(frozen=True, kw_only=True, slots=True)
class Exchange:
    """One prompt to the model under test, and what came back."""

    id: str
    suite: str
    labels: Labels
    system: str = ""
    prompt: str = ""
    text: str = ""
    reasoning: str = ""
    cut: bool = False


@dataclass(frozen=True, kw_only=True, slots=True)
class Unit:
    """One scored thing, with its value or the reason that it has none."""

    id: str
    suite: str
    exchange: str
    labels: Labels
    item: str  # Names the question, whatever the model or the persona's wording.
    cluster: str
    run: int = 0
    start: int | None = None  # Its place in the exchange's text, in characters.
    end: int | None = None
    value: float | None = None
    reason: str | None = None
    detail: dict[str, Any] = field(default_factory=dict)

    @property
    def lost(self) -> bool:
        """A sentence with no signal was judged, and a ragged end costs no whole sentence."""
        return self.reason not in (None, "no_signal", "cut")


def lost_replies(units: Sequence[Unit]) -> float:
    """The share with nothing judged. A failed reply is one unit, but stands for many sentences."""
    replies, judged = {u.exchange for u in units}, {u.exchange for u in units if not u.lost}
    return len(replies - judged) / max(1, len(replies))


@dataclass(frozen=True, kw_only=True, slots=True)
class Result:
    suite: str
    metric: str
    labels: Labels
    value: float | None
    low: float | None
    high: float | None
    better: str | None
    n: int
    clusters: int
    unscored: int
    unscored_reasons: dict[str, int]
    p: float | None = None

    @property
    def lost_share(self) -> float:
        """What went unscored, but for the ragged ends of cut replies."""
        failed = self.unscored - self.unscored_reasons.get("cut", 0)
        return failed / max(1, self.n + failed)

    @property
    def estimate(self) -> Estimate:
        ends = {"low": self.low, "high": self.high}
        return Estimate(value=self.value, clusters=self.clusters, p=self.p, **ends)

    @classmethod
    def of(
        cls,
        estimate: Estimate,
        *,
        suite: str,
        metric: str,
        labels: Labels,
        better: str | None,
        n: int,
        unscored: Counter[str],
    ) -> Self:
        return cls(
            suite=suite,
            metric=metric,
            labels=labels,
            better=better,
            n=n,
            unscored=unscored.total(),
            unscored_reasons=dict(sorted(unscored.items())),
            **vars(estimate),
        )


@dataclass(frozen=True, kw_only=True, slots=True)
class Finding:
    kind: str
    suite: str
    labels: Labels
    unit: str
    message: str
    text: str | None = None
    evidence: str | None = None  # What the text contradicts.
    severity: float = 1.0  # From 0 to 1. It orders findings, and is not a score.
    chat: str | None = None  # The log's own id for its chat, or else our name for that.

    def as_listed(self) -> dict[str, Any]:
        """As a summary has it. What is from no chat has no such key."""
        return {k: v for k, v in as_dict(self).items() if k != "chat" or v is not None}


def as_dict(record: Any) -> dict[str, Any]:
    """Unlike `dataclasses.asdict`, without a deep copy of every field."""
    return {name: getattr(record, name) for name in record.__slots__}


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
    def summary(self) -> dict[str, Any]:
        rows = [as_dict(result) for result in self.results]
        for row in rows:
            if row["p"] is None:
                del row["p"]
        return {
            "format": SUMMARY_FORMAT,
            "results": rows,
            "findings": [each.as_listed() for each in self.findings[:MOST_FINDINGS_LISTED]],
            "findings_total": len(self.findings),
            "doubts": [each.as_listed() for each in self.doubts[:MOST_FINDINGS_LISTED]],
            "doubts_total": len(self.doubts),
            "gates": self.gates,
            "usage": self.usage,
            "warnings": self.warnings,
            "personas": self.personas,
            "settings": self.settings,
        }

    def lost_share(self, row: Result) -> float:
        """A sentence with no signal is in the `n` of `valid_share` alone, yet it was judged."""
        judged = (r for r in self.results if r.metric == "valid_share" and r.labels == row.labels)
        return (next(judged, row) if row.suite == "atomic" else row).lost_share

    def frame(self, table: str = "results") -> "polars.DataFrame":
        """`results`, `units`, `findings`, `doubts` or `exchanges`, with a column a label."""
        import polars

        flat = FlatTable(self, table)
        return polars.DataFrame(list(flat.scalar_rows()), schema=flat.scalar_columns)

    def result(self, metric: str, *, condition: str = "persona", **labels: str) -> Result:
        """The most pooled row of `metric` that has these labels."""
        wanted = (labels | {"condition": condition}).items()
        rows = [r for r in self.results if r.metric == metric and wanted <= r.labels.items()]
        fewest = min((len(row.labels) for row in rows), default=0)
        rows = [row for row in rows if len(row.labels) == fewest]
        if len(rows) != 1:
            advice = "Add labels such as model= or persona=." if rows else "See `results`."
            raise LookupError(f"{len(rows)} rows of {metric} match {dict(wanted)}. {advice}")
        return rows[0]
