"""A simulated panel against the real one: its answers' distribution, spread and correlations."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from offscript.grouping import grouped
from offscript.runs import Condition, Finding, Labels, Result, Unit
from offscript.runs.records import Labelled
from offscript.stats import Estimate, agreement
from offscript.suites.survey.alignment import trait_sets
from offscript.suites.survey.definitions import (
    METRICS,
    NAME,
    SECOND_SAMPLE,
    TOO_LITTLE_SPREAD,
)
from offscript.suites.survey.inventories import Answers, Panel
from offscript.suites.survey.scales import Scale

LEAST_PEOPLE = 5
LEAST_SPREAD = 0.8  # Of people's. A panel whose whole interval lies below this is a finding.
SAMPLED = "sampled"  # In a unit's detail: the answer that the panel has, or why it has none.
_RESAMPLES = 200
_Reading = Callable[[Unit], float | str | None]


@dataclass(frozen=True)
class SimulatedPanel(Labelled):
    """One way of guessing on one inventory. Its arrays have a row a person and a column an item."""

    labels: Labels
    units: Sequence[Unit]
    people: list[str]
    items: list[Unit]  # One unit for each column.
    answers: Answers
    real: Answers  # What the same people said, where the guess has an answer too.

    @classmethod
    def of(cls, labels: Labels, units: Sequence[Unit], answer_in: _Reading) -> "SimulatedPanel":
        rows = {name: n for n, name in enumerate(dict.fromkeys(u.cluster for u in units))}
        items = {unit.item.removeprefix(unit.cluster): unit for unit in units}
        columns = {name: n for n, name in enumerate(items)}
        answers, real = np.full((2, len(rows), len(columns)), np.nan)
        for unit in units:
            if isinstance(answer := answer_in(unit), int | float):
                place = rows[unit.cluster], columns[unit.item.removeprefix(unit.cluster)]
                answers[place], real[place] = answer, unit.detail["truth"]
        return cls(labels, units, list(rows), list(items.values()), answers, real)

    def row(self, metric: str, estimate: Estimate, **more: str) -> Result:
        samples = (unit.detail.get(SAMPLED) for unit in self.units)
        return Result.of(
            estimate,
            suite=NAME,
            metric=metric,
            labels=self.labels | more,
            better=METRICS[metric].better,
            n=int((~np.isnan(self.answers)).sum()),
            unscored=Counter(reason for reason in samples if isinstance(reason, str)),
        )


def _sampled(unit: Unit) -> float | str | None:
    return unit.detail.get(SAMPLED) if "model" in unit.labels else unit.value


def simulated_panels(
    units: Sequence[Unit], answer_in: _Reading = _sampled
) -> Iterator[SimulatedPanel]:
    names = ("model", "method", "condition")
    answers = (unit for unit in units if "task" not in unit.labels)
    for own in grouped(answers, lambda u: tuple(map(u.labels.get, (*names, "inventory")))).values():
        whole, *_ = trait_sets({unit.trait: "" for unit in own})
        labels = {name: own[0].labels[name] for name in names if name in own[0].labels}
        panel = SimulatedPanel.of(labels | {"trait": whole}, own, answer_in)
        if len(panel.people) >= LEAST_PEOPLE and any(answer_in(u) is not None for u in own):
            yield panel


def _mean(values: Answers) -> float:
    known = values[np.isfinite(values)]
    return float(known.mean()) if len(known) else math.nan


def _over(counts: Answers) -> Answers:
    return np.where(counts > 0, counts, np.nan)


def distribution_distance(panel: Answers, real: Answers) -> float:
    """Returns the mean Wasserstein distance by item: the area between the cumulative shares."""
    if np.isnan(panel).all():
        return math.nan
    both = np.concatenate([panel, real])
    sizes = [_over((~np.isnan(answers)).sum(0)) for answers in (panel, real)]
    points = np.arange(int(np.nanmin(both)), int(np.nanmax(both)) + 1)[:, None, None]
    gaps = abs((panel <= points).sum(1) / sizes[0] - (real <= points).sum(1) / sizes[1])
    return _mean(gaps.sum(0))


def _centred(answers: Answers) -> tuple[Answers, Answers]:
    """Returns the answers around each item's mean, with 0 where there is none, and their number."""
    known = ~np.isnan(answers)
    counts = known.sum(0)
    means = np.where(known, answers, 0).sum(0) / np.maximum(counts, 1)
    return np.where(known, answers - means, 0), counts


def _deviations(answers: Answers) -> Answers:
    centred, counts = _centred(answers)
    return np.asarray(np.sqrt((centred**2).sum(0) / _over(counts - 1)))


def spread_ratio(panel: Answers, real: Answers) -> float:
    """Returns the mean standard deviation by item, over that of people."""
    of_people = _mean(_deviations(real))
    return _mean(_deviations(panel)) / of_people if of_people else math.nan


def _correlations(answers: Answers) -> Answers:
    """Returns those of each pair of items. One that never varies correlates with none."""
    centred, _ = _centred(answers)
    lengths = np.sqrt((centred**2).sum(0))
    scaled = centred / np.where(lengths > 1e-9, lengths, np.inf)
    columns = np.arange(answers.shape[1])
    return np.asarray((scaled.T @ scaled)[columns[:, None] < columns])


def correlation_match(panel: Answers, real: Answers) -> float:
    ours, theirs = _correlations(panel), _correlations(real)
    is_defined = len(ours) > 2 and min(np.ptp(ours), np.ptp(theirs)) > 1e-12
    return float(np.corrcoef(ours, theirs)[0, 1]) if is_defined else math.nan


_Formula = Callable[[Answers, Answers], float]
_FORMULAS: dict[str, tuple[_Formula, tuple[float, float]]] = {
    "distribution_distance": (distribution_distance, (0, math.inf)),
    "spread_ratio": (spread_ratio, (0, math.inf)),
    "correlation_match": (correlation_match, (-1, 1)),
}
PANEL_METRICS = tuple(_FORMULAS)


def _estimate(formula: _Formula, panel: SimulatedPanel) -> Estimate:
    return agreement.over_clusters(
        lambda kept: formula(panel.answers[kept], panel.real[kept]), panel.people
    )


def _at_a_larger_size(metric: str, values: Answers, times: float) -> Answers:
    """Returns what two samples of people would score if they were so many times as large."""
    if metric == "correlation_match":  # Spearman and Brown's formula.
        return np.asarray(times * values / (1 + (times - 1) * abs(values)))
    best = 1 if metric == "spread_ratio" else 0
    return np.asarray(best + (values - best) / math.sqrt(times))


def second_sample(metric: str, everyone: Answers, size: int) -> Estimate:
    """Returns what `size` people score against as many others: the mean, and 95% of the range.

    With too few for two such samples, it takes two halves and allows for their smaller size.
    """
    (formula, _), rng = _FORMULAS[metric], np.random.default_rng(0)
    drawn = min(size, len(everyone) // 2)
    pairs = (rng.choice(len(everyone), (2, drawn), replace=False) for _ in range(_RESAMPLES))
    values = np.array([formula(everyone[first], everyone[second]) for first, second in pairs])
    if not len(values := values[~np.isnan(values)]):
        return Estimate(clusters=size)
    values = _at_a_larger_size(metric, values, size / drawn)
    low, high = np.quantile(values, [0.025, 0.975]).tolist()
    return Estimate(value=float(values.mean()), low=low, high=high, clusters=size)


def panel_rows(panels: Sequence[SimulatedPanel], real: Mapping[str, Panel]) -> Iterator[Result]:
    """`real` has all who answered each inventory, by its name, whether imitated or not."""
    for panel in panels:
        for metric, (formula, bounds) in _FORMULAS.items():
            yield panel.row(metric, _estimate(formula, panel).within(*bounds))
    # A baseline has an answer wherever a person has.
    whole = {panel.trait: panel for panel in panels if "model" not in panel.labels}
    for panel in whole.values():
        people = real[panel.units[0].labels["inventory"]]
        held_out = people.answers[:, people.inventory.where("held_out")]
        everyone = held_out[~np.isnan(held_out).all(1)]
        for metric in _FORMULAS:
            estimate = second_sample(metric, everyone, len(panel.people))
            yield panel.row(metric, estimate, condition=SECOND_SAMPLE)


def too_little_spread(
    panels: Sequence[SimulatedPanel], rows: Sequence[Result]
) -> Iterator[Finding]:
    for panel in (panel for panel in panels if panel.condition == Condition.PERSONA):
        row = next(e for e in rows if e.metric == "spread_ratio" and e.labels == panel.labels)
        if row.value is not None and row.high is not None and row.high < LEAST_SPREAD:
            yield Finding(
                kind=TOO_LITTLE_SPREAD.name,
                suite=NAME,
                labels=panel.labels,
                unit=panel.units[0].id,
                message=f"With {panel.labels['method']}, the answers of {panel.model} for all "
                f"{len(panel.people):,} respondents vary {row.value:.0%} as much as the real "
                f"people's, on the scale of {Scale.of(panel.units[0])}.",
                severity=round(1 - row.value, 3),
            )
