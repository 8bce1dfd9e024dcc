"""A simulated panel beside a second sample of real people, and group by group."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from offscript.grouping import grouped
from offscript.phrases import joined
from offscript.runs import MOSTLY_LOST, Labels, Result, Run
from offscript.suites.survey.definitions import (
    EXAGGERATES,
    FLATTENS,
    METRICS,
    SECOND_SAMPLE,
    TOO_LITTLE_SPREAD,
)
from offscript.suites.survey.panels import LEAST_PEOPLE, LEAST_SPREAD, PANEL_METRICS
from offscript.suites.survey.scales import Scale
from offscript.suites.verdict import Tone
from offscript.suites.views.figures import interval_text, value_text

# How much worse than a second sample of people a panel may be, and still count as like them.
DISTANCE_MARGIN = 0.05  # Of the length of the scale.
CORRELATION_MARGIN = 0.2
_IN_WORDS = {
    "distribution_distance": "how often each answer is given",
    "spread_ratio": "how much the answers vary",
    "correlation_match": "which answers go together",
}


def _is_of(labels: Labels, speaker: Result) -> bool:
    return all(labels.get(name) == speaker.labels[name] for name in ("model", "method"))


def _beside_people(run: Run, speaker: Result) -> Iterator[tuple[Result, Result]]:
    rows = [row for row in run.results if row.metric in PANEL_METRICS]
    people = {(e.metric, e.trait): e for e in rows if e.condition == SECOND_SAMPLE}
    for row in (row for row in rows if _is_of(row.labels, speaker)):
        yield row, people[row.metric, row.trait]


def has_too_little_spread(run: Run, speaker: Result) -> bool:
    return any(e.kind == TOO_LITTLE_SPREAD.name and _is_of(e.labels, speaker) for e in run.findings)


def _like_people(row: Result, people: Result, scale: Scale) -> tuple[float, float] | None:
    """Returns the range within which a score counts as that of real people."""
    if row.metric == "spread_ratio":
        return LEAST_SPREAD, 1 / LEAST_SPREAD
    if people.value is None:
        return None
    if row.metric == "correlation_match":
        return max(people.value - CORRELATION_MARGIN, people.value / 2), math.inf
    return -math.inf, people.value + DISTANCE_MARGIN * (scale.high - scale.low)


@dataclass(frozen=True)
class PanelComparison:
    """The panel's metrics, by where each one's whole interval lies against the margin."""

    within: list[str]
    outside: list[str]
    unknown: list[str]

    @property
    def is_shown(self) -> bool:
        return bool(self.within) and not (self.outside or self.unknown)


def compare_with_people(run: Run, speaker: Result) -> PanelComparison:
    found = PanelComparison([], [], [])
    scale = Scale.of(run.units[0])
    for row, people in _beside_people(run, speaker):
        ends, place = _like_people(row, people, scale), found.unknown
        if ends and row.low is not None and row.high is not None and row.lost_share <= MOSTLY_LOST:
            if ends[0] <= row.low and row.high <= ends[1]:
                place = found.within
            elif row.high < ends[0] or row.low > ends[1]:
                place = found.outside
        place.append(row.metric)
    return found


def titles(metrics: Iterable[str]) -> str:
    return joined(METRICS[metric].title.lower() for metric in metrics)


def against_margins(found: PanelComparison) -> Iterator[str]:
    if found.is_shown:
        yield (
            "All three intervals lie within the margins for a panel of real people: "
            f"{DISTANCE_MARGIN:.0%} of the scale in distance, a spread of {LEAST_SPREAD:g} to "
            f"{1 / LEAST_SPREAD:g}, and {CORRELATION_MARGIN:g} in correlation match."
        )
    if found.outside:
        yield f"The panel is unlike real people in {titles(found.outside)}."


def answer(run: Run, speaker: Result) -> tuple[Tone, str, str]:
    """Says whether the panel's answers vary as people's do: a tone, a few words, and why."""
    found = compare_with_people(run, speaker)
    spreads = [row for row, _ in _beside_people(run, speaker) if row.metric == "spread_ratio"]
    if has_too_little_spread(run, speaker):
        least = min((row for row in spreads if row.high is not None), key=lambda e: e.high or 0)
        why = f"The answers vary {value_text(least)} times as much as people's"
        return Tone.BAD, "No: the respondents are too alike.", f"{why} ({interval_text(least)})."
    if found.outside:
        aspects = joined(_IN_WORDS[metric] for metric in found.outside)
        return Tone.BAD, "No.", f"The panel differs from real people in {aspects}."
    if found.is_shown:
        aspects = joined(_IN_WORDS[metric] for metric in found.within)
        return Tone.GOOD, "Yes.", f"The panel is like a second sample of people in {aspects}."
    if found.unknown:
        why = "The intervals are too wide, or too many of the sampled answers went unscored."
        return Tone.UNKNOWN, "Cannot tell.", why
    why = (
        f"This needs {LEAST_PEOPLE} people or more, a temperature above 0, and answers that are "
        "scored as people gave them."
    )
    return Tone.UNKNOWN, "This was not measured.", why


def summary_lines(run: Run, speaker: Result) -> Iterator[str]:
    for own in grouped(_beside_people(run, speaker), lambda e: e[0].trait).values():
        figures = [f"{value_text(row)} ({value_text(people)})" for row, people in own]
        yield (
            f"As a panel, {speaker.labels['method']} has a distribution distance of {figures[0]}, "
            f"a spread of {figures[1]} and a correlation match of {figures[2]}. In brackets is "
            "what a second sample of people would score."
        )


def page(run: Run, name_of: Callable[[Labels], str]) -> dict[str, Any]:
    rows = (row for row in run.results if row.metric in PANEL_METRICS)
    gaps = (row for row in run.results if row.metric.startswith("group_gap"))
    verbs = {
        frozenset(finding.labels.items()): finding.message.split()[1]
        for finding in run.findings
        if finding.kind in (FLATTENS.name, EXAGGERATES.name)
    }
    by_comparison = grouped(
        gaps, lambda e: tuple(v for k, v in e.labels.items() if k != "condition")
    )
    return {
        "panels": {
            trait: grouped(own, lambda row: name_of(row.labels))
            for trait, own in grouped(rows, lambda row: row.trait).items()
        },
        "group_gaps": [
            (name_of(own[0].labels), *own, verbs.get(frozenset(own[0].labels.items()), ""))
            for own in by_comparison.values()
        ],
    }
