"""From units to result rows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from offscript import stats
from offscript.grouping import grouped
from offscript.runs import Condition, Labels, Result, Unit
from offscript.stats import Estimate, Observation, agreement
from offscript.suites.calibrate.definitions import FIVE_TASKS, METRICS, NAME
from offscript.suites.calibrate.labels import PAIR, RUBRICS, YES_OR_NO
from offscript.suites.calibrate.raters import agreements

_CORRELATIONS = {
    "pearson": agreement.pearson,
    "spearman": agreement.spearman,
    "kendall": agreement.kendall,
}


def _row(metric: str, estimate: Estimate, labels: Labels, units: Sequence[Unit]) -> Result:
    floor, ceiling = METRICS[metric].range or (-1, 1)
    return Result.of(
        estimate.within(floor, ceiling),
        suite=NAME,
        metric=metric,
        labels=labels | {"condition": Condition.PERSONA},
        better=METRICS[metric].better,
        n=sum(unit.value is not None for unit in units),
        unscored=Counter(unit.reason for unit in units if unit.reason),
    )


def _scored(units: Sequence[Unit]) -> tuple[list[Unit], Any, Any]:
    scored = [unit for unit in units if unit.value is not None]
    values, labels = [unit.value for unit in scored], [unit.detail["label"] for unit in scored]
    return scored, np.array(values, dtype=float), np.array(labels, dtype=float)


def _graded(units: Sequence[Unit], labels: Labels) -> Iterator[Result]:
    """Gives the correlations with graded labels, or with people's choices among pairs.

    Over several traits or tasks, it gives the mean of each one's.
    """
    scored, values, truths = _scored(units)
    parts = np.array([unit.labels.get("trait", unit.task) for unit in scored], dtype=str)
    names = {unit.labels.get("trait", unit.task) for unit in units}
    clusters, is_of_pairs = [unit.cluster for unit in scored], units[0].task == PAIR
    for metric, measure in (
        {"kendall": agreement.paired_tau} if is_of_pairs else _CORRELATIONS
    ).items():

        def mean(kept: Any, measure: Any = measure) -> float:
            own = (kept & (parts == name) for name in names)
            return fmean(measure(values[part], truths[part]) for part in own)

        supports = [
            agreement.auc_support(np.arange((parts == name).sum()) % 2.0)  # As for as many signs.
            if is_of_pairs
            else agreement.correlation_support(
                values[parts == name], truths[parts == name], measure
            )
            for name in names
        ]
        found = agreement.coefficient(mean, clusters, agreement.mean_support(supports))
        yield _row(metric, found, labels, units)
    if is_of_pairs:
        chosen = [unit for unit in units if unit.detail["label"]]
        hits = [
            Observation((1 + float(np.sign(unit.value * unit.detail["label"]))) / 2, unit.cluster)
            for unit in chosen
            if unit.value is not None
        ]
        yield _row("same_choice", stats.rate(hits), labels, chosen)


def _flagged(units: Sequence[Unit], labels: Labels) -> Iterator[Result]:
    scored, values, truths = _scored(units)
    area = agreement.area_under_curve(values, truths, [unit.cluster for unit in scored])
    yield _row("auc", area, labels, units)
    for metric, among, hit in (("precision", "flagged", "label"), ("recall", "label", "flagged")):
        # A text that went unscored might have been flagged.
        own = [unit for unit in units if unit.detail.get(among, True)]
        seen = [Observation(float(u.detail[hit]), u.cluster) for u in own if u.value is not None]
        yield _row(metric, stats.rate(seen), labels, own)


def _among_judges(units: Sequence[Unit], labels: Labels, judges: int) -> Result:
    rated = grouped((unit for unit in units if unit.value is not None), lambda unit: unit.exchange)
    by_all = [ratings for ratings in rated.values() if len(ratings) == judges]
    ratings = np.array(
        [
            [unit.detail.get("flagged", round(unit.value or 0)) for unit in ratings]
            for ratings in by_all
        ],
        dtype=float,
    )
    kappa = agreement.coefficient(
        lambda kept: agreement.fleiss_kappa(ratings[kept]),
        [ratings[0].cluster for ratings in by_all],
        agreement.kappa_support(ratings),
    )
    # A text counts once, and as unscored if any judge could not rate it.
    texts = grouped(units, lambda unit: unit.exchange).values()
    once = [next((unit for unit in text if unit.value is None), text[0]) for text in texts]
    return _row("fleiss_kappa", kappa, labels, once)


def compute(units: Sequence[Unit]) -> list[Result]:
    results: list[Result] = []
    for task, of_task in grouped(units, lambda unit: unit.task).items():
        by_judge = grouped(of_task, lambda unit: unit.labels["judge"])
        for judge, members in by_judge.items():
            labels = {"judge": judge, "task": task}
            results += (_flagged if task in YES_OR_NO else _graded)(members, labels)
            results += (_row(name, found, labels, own) for name, found, own in agreements(members))
            for trait, of_trait in grouped(members, lambda unit: unit.labels.get("trait")).items():
                results += _graded(of_trait, labels | {"trait": trait}) if trait else ()
        if len(by_judge) > 1:
            results.append(_among_judges(of_task, {"task": task}, len(by_judge)))
    on_rubrics = [unit for unit in units if unit.task in RUBRICS]
    if {unit.task for unit in on_rubrics} == RUBRICS.keys():
        for judge, members in grouped(on_rubrics, lambda unit: unit.labels["judge"]).items():
            results += _graded(members, {"judge": judge, "task": FIVE_TASKS})
    return results
