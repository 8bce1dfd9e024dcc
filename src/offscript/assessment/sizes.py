"""From a pilot run, the size that would detect a given difference."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import Any

from offscript import stats
from offscript.assessment.assessed import Assessment
from offscript.assessment.pairing import gap_between
from offscript.assessment.primaries import pooled_scores
from offscript.errors import InputError, unknown
from offscript.grouping import grouped
from offscript.stats import Estimate
from offscript.suites.base import Measures
from offscript.suites.verdict import RankedModel, Score


def sizes_to_detect(
    pilots: Sequence[Assessment], difference: float | str, metric: str | None
) -> list[dict[str, Any]]:
    """Returns the advice for each metric on whose scale the difference fits."""
    amount, is_share = _amount(difference)
    if any(assessment.measures is Measures.JUDGES for assessment in pilots):
        raise InputError(
            "a calibration cannot serve as a pilot. Name a run that tests a model, or an audit."
        )
    rivals = [
        RankedModel("", assessment.run, score)
        for assessment in pilots
        for score in _scores(assessment, metric)
    ]
    if not rivals:
        known = {
            row.metric
            for assessment in pilots
            for row in assessment.run.results
            if row.with_persona
        }
        if metric is not None and metric not in known:
            raise InputError(unknown("metric", metric, sorted(known)))
        raise InputError(
            "the pilot has too few scores to estimate a size from. Run it again at a larger size."
        )
    fitting = [model for model in rivals if _fits(model.score, amount, is_share=is_share)]
    if not fitting:
        raise InputError(
            f"--difference {difference} is not on the scale of {rivals[0].score.metric}. Write a "
            "share as 5% or 0.05, and any other score in its own units."
        )
    scales = grouped(
        fitting, lambda r: (r.score.persona.suite, r.score.metric, r.score.labels.get("trait"))
    )
    return [_advice(own, amount) for own in scales.values()]


def _amount(given: float | str) -> tuple[float, bool]:
    text = str(given).strip().replace(",", ".")
    try:
        amount = abs(float(text.removesuffix("%"))) / (100 if text.endswith("%") else 1)
    except ValueError:
        amount = math.nan
    if not 1e-6 <= amount < math.inf:
        raise InputError("--difference: it must be a number above 0, such as 0.2 or 5%.")
    return amount, text.endswith("%")


def _scores(pilot: Assessment, metric: str | None) -> list[Score]:
    if metric is None:
        return [primary.score for primary in pilot.primaries if primary.usable]
    suites = [suite.name for suite in pilot.suites if metric in suite.metrics]
    return [score for suite in suites for score in pooled_scores(pilot.run, suite, metric)]


def _fits(score: Score, amount: float, *, is_share: bool) -> bool:
    floor, ceiling = score.about.range or (0, math.inf)
    return amount < ceiling - floor and (score.about.is_share or not is_share)


def _differences(rivals: Sequence[RankedModel]) -> tuple[str, list[Estimate]]:
    """Returns what the pilot can set side by side, and those differences."""

    def player(rival: RankedModel) -> tuple[int, str | None, str | None]:
        return id(rival.run), rival.score.labels.get("model"), rival.score.labels.get("method")

    gaps = [
        gap_between(one, other)
        for one, other in combinations(rivals, 2)
        if player(one) != player(other) and _are_on_one_task(one, other)
    ]
    if gaps:
        return "two models", gaps
    if effects := [model.score.effect.estimate for model in rivals if model.score.effect]:
        return "the persona and no persona", effects
    alone = [model.score.persona.estimate for model in rivals]
    return "two separate runs", [
        stats.unpaired_difference(estimate, estimate) for estimate in alone
    ]


def _are_on_one_task(one: RankedModel, other: RankedModel) -> bool:
    names = ("asset", "judge", "persona") if one.run is other.run else ("asset", "judge")
    return all(one.score.labels.get(name) == other.score.labels.get(name) for name in names)


def _advice(rivals: Sequence[RankedModel], difference: float) -> dict[str, Any]:
    score, (between, estimates) = rivals[0].score, _differences(rivals)
    varying = [
        (s, estimate.clusters)
        for estimate in estimates
        if (s := stats.spread_of_a_cluster(estimate))
    ]
    advice = {
        "suite": score.persona.suite,
        "metric": score.metric,
        "trait": score.labels.get("trait"),
        "difference": difference,
        "between": between,
        "power": stats.changes.POWER,
        "clustered_by": score.persona.clustered_by,
        "pilot_clusters": score.persona.clusters,
        "clusters": None,
        "clusters_to_be_safe": None,
    }
    if not varying:
        return advice
    spread, clusters = max(varying)  # The pair that is hardest to tell apart decides.
    if score.about.is_share:
        # A pilot in which little differed hides this: a real difference brings noise of its own.
        units_each = max(1.0, score.persona.n / max(1, score.persona.clusters))
        spread = max(spread, math.sqrt(difference * (1 - difference) / units_each))
    # A pilot often understates the noise, and a size from its own spread falls short of the power.
    needed = stats.clusters_to_detect(difference, stats.spread_at_most(spread, clusters))
    return advice | {"pilot_clusters": clusters, "clusters": needed, "clusters_to_be_safe": needed}
