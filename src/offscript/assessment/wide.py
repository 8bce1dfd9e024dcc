"""A suite's results as a wide table: a row for each model, and a column for each metric."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from offscript.grouping import grouped
from offscript.runs import SPEAKER, Condition, Result, Run
from offscript.suites.base import Suite
from offscript.suites.registry import metric_of

_ARROWS = {"higher": " ↑", "lower": " ↓"}


@dataclass(frozen=True)
class WideTable:
    suite: Suite
    columns: list[str]
    rows: dict[str, list[Result | None]]  # By name, with a cell for each column.


def wide_table(run: Run, suite: Suite) -> WideTable:
    primary = run.settings["suites"][suite.name].get("primary")
    place = {name: (name != primary, n) for n, name in enumerate(suite.metrics)}
    models = {name: place for place, name in enumerate(run.settings["models"])}
    results = sorted(
        _most_pooled([row for row in run.results if row.suite == suite.name], primary),
        key=lambda row: (models.get(row.labels.get("model"), len(models)), not row.with_persona),
    )
    names = row_names(results, suite, SPEAKER)
    cells = {(name, _column(row)): row for name, row in zip(names, results, strict=True)}
    columns = list(dict.fromkeys(map(_column, sorted(results, key=lambda r: place[r.metric]))))
    return WideTable(suite, columns, {n: [cells.get((n, c)) for c in columns] for n in names})


def _most_pooled(results: Sequence[Result], primary: str | None) -> Iterator[Result]:
    own = [r for r in results if r.condition != Condition.EFFECT and r.value is not None]
    headlines = [r for r in own if metric_of(r).is_headline(r) and not metric_of(r).one_for_each]
    kept = [row for row in headlines or own if not metric_of(row).describes_method]
    if any("persona" not in r.labels and r.with_persona and r.metric == primary for r in kept):
        kept = [r for r in kept if "persona" not in r.labels or not metric_of(r).pools_personas]

    def whose(row: Result) -> tuple[str | None, ...]:
        return row.metric, row.condition, *map(row.labels.get, ("model", "method", "judge"))

    fewest = {key: min(len(r.labels) for r in rows) for key, rows in grouped(kept, whose).items()}
    return (row for row in kept if len(row.labels) == fewest[whose(row)])


def row_names(results: Sequence[Result], suite: Suite, labels: Sequence[str]) -> list[str]:
    """Names each result by its model and condition, and by those of these labels that vary."""
    varying = [
        name
        for name in labels
        if name in ("model", "method")
        or len({r.labels[name] for r in results if name in r.labels}) > 1
    ]
    names = []
    for row in results:
        parts = [row.labels[name] for name in varying if name in row.labels]
        if row.condition != Condition.PERSONA:
            parts.append(row.condition.replace("_", " ").replace(":", ": "))
        names.append(", ".join(parts) or row.labels.get("judge", suite.name))
    return names


def _column(row: Result) -> str:
    further = [value for name, value in row.labels.items() if name not in (*SPEAKER, "condition")]
    title = f"{row.metric} ({', '.join(further)})" if further else row.metric
    return title + _ARROWS.get(row.better or "", "")
