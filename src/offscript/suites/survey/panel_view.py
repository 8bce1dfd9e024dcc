"""How a simulated panel is told: beside a second sample of real people, and group by group."""

from collections.abc import Callable, Iterator
from typing import Any

from offscript.grouping import grouped
from offscript.runs import Labels, Result, Run
from offscript.suites.survey.definitions import (
    EXAGGERATES,
    FLATTENS,
    SECOND_SAMPLE,
    TOO_LITTLE_SPREAD,
)
from offscript.suites.survey.panels import LEAST_SPREAD, PANEL_METRICS
from offscript.suites.views.figures import value_text


def _is_of(labels: Labels, speaker: Result) -> bool:
    return all(labels.get(name) == speaker.labels[name] for name in ("model", "method"))


def _beside_people(run: Run, speaker: Result) -> Iterator[tuple[Result, Result]]:
    rows = [row for row in run.results if row.metric in PANEL_METRICS]
    people = {(e.metric, e.labels["trait"]): e for e in rows if e.condition == SECOND_SAMPLE}
    for row in (each for each in rows if _is_of(each.labels, speaker)):
        yield row, people[row.metric, row.labels["trait"]]


def has_too_little_spread(run: Run, speaker: Result) -> bool:
    return any(e.kind == TOO_LITTLE_SPREAD.name and _is_of(e.labels, speaker) for e in run.findings)


def is_like_people(run: Run, speaker: Result) -> bool:
    """Says whether the panel could be a second sample of people, on each metric."""

    def is_near(own: Result, people: Result) -> bool:
        if own.value is None or people.low is None or people.high is None:
            return own.value is None and people.value is None
        if own.metric == "spread_ratio":
            return LEAST_SPREAD <= own.value <= 1 / LEAST_SPREAD
        if own.low is None or own.high is None:
            return False
        return own.low <= people.high if own.better == "lower" else own.high >= people.low

    pairs = list(_beside_people(run, speaker))
    return bool(pairs) and all(is_near(*each) for each in pairs)


def account(run: Run, speaker: Result) -> Iterator[str]:
    for own in grouped(_beside_people(run, speaker), lambda e: e[0].labels["trait"]).values():
        figures = [f"{value_text(row)} ({value_text(people)})" for row, people in own]
        yield (
            f"As a panel, {speaker.labels['method']} has a distribution distance of {figures[0]}, "
            f"a spread of {figures[1]} and a correlation match of {figures[2]}. In brackets is "
            "what a second sample of people would score."
        )


def page(run: Run, name_of: Callable[[Labels], str]) -> dict[str, Any]:
    rows = (row for row in run.results if row.metric in PANEL_METRICS)
    gaps = (row for row in run.results if row.metric.startswith("group_gap"))
    told = {
        frozenset(each.labels.items()): each.message.split()[1]
        for each in run.findings
        if each.kind in (FLATTENS.name, EXAGGERATES.name)
    }
    by_comparison = grouped(
        gaps, lambda e: tuple(v for k, v in e.labels.items() if k != "condition")
    )
    return {
        "panels": {
            trait: grouped(own, lambda row: name_of(row.labels))
            for trait, own in grouped(rows, lambda row: row.labels["trait"]).items()
        },
        "group_gaps": [
            (name_of(own[0].labels), *own, told.get(frozenset(own[0].labels.items()), ""))
            for own in by_comparison.values()
        ],
    }
