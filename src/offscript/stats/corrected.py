"""A judged mean, corrected by a person's labels on a random few (Angelopoulos et al. 2023).

This is prediction-powered inference. The judge's scores only take out noise, so its bias does not
move the estimate.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from offscript.stats.intervals import Clustered, Estimate, Floats, Observation, t_interval

LEAST_LABELLED = 10


def corrected_mean(
    points: Sequence[Observation],
    judged: Floats,
    labelled: Floats,
    chances: Floats,
    scale: tuple[float, float],
) -> Estimate:
    """Returns the mean that the person's labels on every reply would give.

    `points` have each reply's weight and clusters. `judged` and `labelled` have a row for each: its
    score and what that counts for, which is 0 where it is undefined. With no label, the row is NaN.
    `chances` are those of being labelled, and `scale` has the ends of the scores.
    """
    weights, seen = np.array([point.weight for point in points]), ~np.isnan(labelled[:, 1])
    standing_for, counted = (weights / chances)[seen], labelled[seen, 1] > 0
    if counted.sum() < LEAST_LABELLED:
        return Estimate()
    _, by_judge = _mean_and_influences(judged, weights)
    plain, by_person = _mean_and_influences(labelled[seen], standing_for)
    shift = np.average(by_judge[seen], weights=standing_for)
    centred = by_judge[seen] - shift
    spread = standing_for @ centred**2
    trust = np.clip(standing_for @ (centred * by_person) / spread, 0, 1) if spread > 1e-12 else 0
    count = standing_for[counted].sum() ** 2 / (standing_for[counted] ** 2).sum()
    unseen = np.average(1 - chances[seen], weights=standing_for)
    influences = trust * by_judge
    misses = (by_person - trust * centred) * math.sqrt(1 + 2 * unseen / max(count - 2, 1))
    influences[seen] += misses / chances[seen]
    data = Clustered([p._replace(value=z) for p, z in zip(points, influences, strict=True)])
    # A few labels may all agree with the judge by luck, so one more is taken to differ in full.
    span = scale[1] - scale[0]
    error = math.hypot(data.error, span * math.sqrt(unseen) / count)
    df = min(data.df, max(count - 2, 1))
    value = float(plain - trust * shift)
    found = t_interval(value, error, data.count, df, test=False, step=span / 4)
    return _leaning_inwards(found, scale[0], span)


def _leaning_inwards(found: Estimate, floor: float, span: float) -> Estimate:
    """Near an end of the scale, a sample that errs towards it also shows too little spread.

    So the interval reaches as far as Wilson's would, for a share with the same error.
    """
    if found.value is None or found.low is None or found.high is None:
        return found
    share, half = (found.value - floor) / span, (found.high - found.low) / 2 / span
    pull = half**2 / max(share * (1 - share), half)
    centre = (share + pull / 2) / (1 + pull)
    reach = math.sqrt(half**2 + pull**2 / 4) / (1 + pull)
    low, high = (floor + span * (centre + side * reach) for side in (-1, 1))
    return replace(found, low=min(found.low, low), high=max(found.high, high))


def _mean_and_influences(scores: Floats, weights: Floats) -> tuple[float, Floats]:
    """Returns the weighted mean, and how far each row pulls it."""
    if not (size := np.average(scores[:, 1], weights=weights)):
        return 0.0, np.zeros(len(scores))
    mean = float(np.average(scores[:, 0], weights=weights * scores[:, 1]))
    return mean, (scores[:, 0] - mean) * scores[:, 1] / size
