"""The tables of Wang et al.: stability, separability and diversity, by model and method."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean

from offscript.grouping import grouped
from offscript.runs import Result, Run
from offscript.suites.market.definitions import KINDS, NAME, Policy
from offscript.suites.market.sources import FURTHER
from offscript.suites.tables import Cell, ScoreTable, published

_AXES = {
    "Stability": {"within_distance": "Within distance", "return_sd": "SD of returns"},
    "Separability": {"between_distance": "Between distance", "separability": "Between / within"},
    "Diversity": {
        "dominant_share": "Commonest action",
        "action_entropy": "Entropy (bits)",
        "switch_rate": "Switch rate",
    },
}
_PUBLISHED_SEPARATION = {"The paper's lowest": 1.21, "The paper's highest": 12.93}


def _mean(rows: Sequence[Result], by: Sequence[str]) -> Result:
    """Each row has rollouts of its own, so their margins add as independent errors do."""
    lost = sum((Counter(row.unscored_reasons) for row in rows), Counter[str]())
    values = [row.value for row in rows if row.value is not None]
    value = fmean(values) if len(values) == len(rows) else None

    def end(side: int) -> float | None:
        ends = [bound for row in rows if (bound := row.low if side < 0 else row.high) is not None]
        if value is None or len(ends) < len(rows):
            return None
        return value + side * math.dist(ends, values) / len(rows)

    return replace(
        rows[0],
        labels={name: rows[0].labels[name] for name in (*by, "condition")},
        value=value,
        low=end(-1),
        high=end(1),
        p=None,
        n=sum(row.n for row in rows),
        clusters=sum(row.clusters for row in rows),
        unscored=lost.total(),
        unscored_reasons=dict(lost),
    )


def _cells(rows: Sequence[Result], columns: dict[str, str], by: Sequence[str]) -> Iterator[Cell]:
    for key, own in grouped(rows, lambda row: tuple(row.labels[name] for name in by)).items():
        for metric, column in columns.items():
            # Distances between personas are of all of them together.
            is_joint = metric in _AXES["Separability"]
            alike = [r for r in own if r.metric == metric and ("persona" in r.labels) != is_joint]
            if alike:
                yield ", ".join(key), column, _mean(alike, by)


def _on_verdicts(run: Run, assets: set[str]) -> str:
    kinds = [
        finding.kind
        for finding in run.findings
        if finding.suite == NAME
        and finding.kind in list(Policy)
        and finding.labels["asset"] in assets
    ]
    void = sum(kinds.count(kind.name) for kind in KINDS if kind.voids_scores)
    return (
        f"Each figure is a mean over personas and stocks. Of these {len(kinds)} traders, {void} "
        f"have no policy, and {kinds.count(Policy.ACTION_COLLAPSE)} of those take one action."
    )


def tables(run: Run) -> list[ScoreTable]:
    rows = [row for row in run.results if row.suite == NAME and row.with_persona]
    found = []
    for is_further, own in sorted(grouped(rows, lambda r: r.labels["asset"] in FURTHER).items()):
        by = ("model", "method", "asset") if is_further else ("model", "method")
        note = _on_verdicts(run, {row.labels["asset"] for row in own})
        for axis, columns in _AXES.items():
            cells = list(_cells(own, columns, by))
            if axis == "Separability" and not is_further:
                ours = ["the paper's formulas were not available, and these are our own"]
                cells += (
                    (name, columns["separability"], published(NAME, "separability", value, ours))
                    for name, value in _PUBLISHED_SEPARATION.items()
                )
            title = f"{axis} on the further stock and window" if is_further else axis
            found.append(ScoreTable.of(title, cells, note))
    return found
