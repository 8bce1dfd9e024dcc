"""A suite's results as a wide table: a row for each model, and a column for each metric."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from offscript.grouping import grouped
from offscript.runs import SPEAKER, Condition, Result, Run
from offscript.suites.base import Suite
from offscript.suites.registry import metric_of
from offscript.suites.tables import ScoreTable

_ARROWS = {"higher": " ↑", "lower": " ↓"}


def wide_table(run: Run, suite: Suite) -> ScoreTable:
    primary = run.config.primary_of(suite.name)
    place = {name: (name != primary, n) for n, name in enumerate(suite.metrics)}
    models = {name: place for place, name in enumerate(run.config.models)}
    results = sorted(
        _most_pooled([row for row in run.results if row.suite == suite.name], primary),
        key=lambda row: (
            models.get(row.labels.get("model", ""), len(models)),
            not row.with_persona,
        ),
    )
    results = _with_one_control(results)
    names = row_names(results, SPEAKER)
    cells = {(name, _column(row)): row for name, row in zip(names, results, strict=True)}
    columns = list(dict.fromkeys(map(_column, sorted(results, key=lambda r: place[r.metric]))))
    rows = {name: [cells.get((name, column)) for column in columns] for name in names}
    return ScoreTable(title=suite.title, columns=columns, rows=rows)


def _most_pooled(results: Sequence[Result], primary: str | None) -> Iterator[Result]:
    own = [r for r in results if r.condition != Condition.EFFECT and r.value is not None]
    headlines = [r for r in own if metric_of(r).is_headline(r) and not metric_of(r).one_for_each]
    kept = [row for row in headlines or own if not metric_of(row).describes_method]
    if any("persona" not in r.labels and r.with_persona and r.metric == primary for r in kept):
        kept = [r for r in kept if "persona" not in r.labels or not metric_of(r).pools_personas]

    def whose(row: Result) -> tuple[str | None, ...]:
        return row.metric, row.condition, *map(row.labels.get, ("model", "method", "judge"))

    fewest = {key: min(len(r.labels) for r in rows) for key, rows in grouped(kept, whose).items()}
    pooled = [row for row in kept if len(row.labels) == fewest[whose(row)]]
    wholes = [(row.metric, row.labels) for row in pooled]
    yield from pooled
    for row in own:
        if (by := metric_of(row).columns_by) in row.labels:
            others = {name: value for name, value in row.labels.items() if name != by}
            if (row.metric, others) in wholes:
                yield row


def _with_one_control(results: list[Result]) -> list[Result]:
    """Names no persona on the controls if all personas share them, so that they get one row."""

    def unnamed(row: Result) -> Result:
        return replace(row, labels={k: v for k, v in row.labels.items() if k != "persona"})

    controls = (unnamed(row) for row in results if row.condition == Condition.NO_PERSONA)
    alike = grouped(controls, lambda row: (row.metric, *row.labels.items())).values()
    if any(row != rows[0] for rows in alike for row in rows):
        return results
    return [unnamed(row) if row.condition == Condition.NO_PERSONA else row for row in results]


def row_names(results: Sequence[Result], labels: Sequence[str]) -> list[str]:
    """Names each result by its model and condition, and by those of these labels that vary."""
    varying = [
        name
        for name in labels
        if name in ("model", "method")
        or len({r.labels[name] for r in results if name in r.labels}) > 1
    ]
    names = []
    for row in results:
        parts = [
            f"versus {row.labels[name]}" if name == "versus" else row.labels[name]
            for name in sorted(varying, key=lambda name: name == "versus")
            if name in row.labels
        ]
        if row.condition != Condition.PERSONA:
            parts.append(row.condition.replace("_", " ").replace(":", ": "))
        names.append(", ".join(parts) or row.labels.get("judge", "all"))
    return names


def _column(row: Result) -> str:
    further = [value for name, value in row.labels.items() if name not in (*SPEAKER, "condition")]
    title = f"{row.metric} ({', '.join(further)})" if further else row.metric
    return title + _ARROWS.get(row.better or "", "")
