"""Texts that several people have labelled: one label for each, and how far the people agree."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations
from statistics import fmean
from typing import Any

import numpy as np

from offscript.grouping import grouped
from offscript.runs import Unit
from offscript.stats import Estimate, agreement
from offscript.stats.agreement import Statistic, Support
from offscript.suites.calibrate.labels import PAIR, YES_OR_NO, LabelledText


def merged(files: Sequence[Sequence[LabelledText]]) -> tuple[list[list[LabelledText]], list[str]]:
    """Returns each file's texts, with those that several raters labelled made one.

    Two files with the same text are two raters' sheets. The label is their mean, or their majority.
    """
    placed = [(number, case) for number, cases in enumerate(files) for case in cases]
    kept, ties = [list[LabelledText]() for _ in files], 0
    for alike in grouped(placed, lambda pair: pair[1].question_put).values():
        labels = {case.rater or f"sheet {number + 1}": case.label for number, case in alike}
        number, first = alike[0]
        if len(labels) == 1:
            for number, case in alike:
                kept[number].append(case)
            continue
        mean = fmean(labels.values())
        if first.task in YES_OR_NO and mean == 0.5:
            ties += 1
        label = float(mean > 0.5) if first.task in YES_OR_NO else mean
        label = float(np.sign(label)) if first.task == PAIR else label
        kept[number].append(first.model_copy(update={"label": label, "by_rater": labels}))
    note = (
        f"The raters are evenly split on {ties} of the texts. Those texts were given the label 0."
    )
    order = {case.place: n for n, (_, case) in enumerate(placed)}
    return [sorted(cases, key=lambda e: order[e.place]) for cases in kept], [note] if ties else []


def _mean(values: Iterable[float]) -> float:
    return fmean([number for number in values if not np.isnan(number)] or [np.nan])


def agreements(units: Sequence[Unit]) -> Iterator[tuple[str, Estimate, list[Unit]]]:
    """Yields how far the raters agree, and the judge with each of them, on the same texts."""
    shared = [unit for unit in units if unit.detail.get("raters") and unit.value is not None]
    if not shared:
        return
    names = sorted({name for unit in shared for name in unit.detail["raters"]})
    people = np.array([[u.detail["raters"].get(name, np.nan) for name in names] for u in shared])
    judge = np.array([unit.detail.get("flagged", unit.value) for unit in shared], dtype=float)
    judge = np.sign(judge) if shared[0].task == PAIR else judge
    clusters = [unit.cluster for unit in shared]

    traits = np.array([unit.labels.get("trait", "") for unit in shared])

    def over_traits(statistic: Statistic, support: Callable[[Any], Support]) -> Estimate:
        """Pooled, the differences between traits would pass for agreement."""
        parts = [traits == name for name in np.unique(traits)]
        defined = [support(part) for part in parts if not np.isnan(statistic(part))]
        return agreement.coefficient(
            lambda kept: _mean(statistic(kept & part) for part in parts),
            clusters,
            agreement.mean_support(defined),
        )

    def mean_r(pairs: list[tuple[Any, Any]]) -> Estimate:
        def columns(kept: Any) -> Iterator[tuple[Any, Any]]:
            both = ((x, y, kept & ~np.isnan(x + y)) for x, y in pairs)
            return ((x[rows], y[rows]) for x, y, rows in both)

        def support(kept: Any) -> Support:
            """The pairs share their texts, so together they count as the best of them."""
            return min(agreement.correlation_support(x, y) for x, y in columns(kept))

        return over_traits(
            lambda kept: _mean(agreement.pearson(x, y) for x, y in columns(kept)), support
        )

    yield "rater_with_rater", mean_r(list(combinations(people.T, 2))), shared
    yield "judge_with_rater", mean_r([(judge, rater) for rater in people.T]), shared
    alpha = over_traits(
        lambda kept: agreement.krippendorff_alpha(people[kept]),
        lambda kept: agreement.alpha_support(people[kept]),
    )
    yield "krippendorff_alpha", alpha, shared
    by_all = ~np.isnan(people).any(1)
    kappa = over_traits(
        lambda kept: agreement.fleiss_kappa(people[kept & by_all]),
        lambda kept: agreement.kappa_support(people[kept & by_all]),
    )
    yield "raters_kappa", kappa, [unit for unit, whole in zip(shared, by_all, strict=True) if whole]
