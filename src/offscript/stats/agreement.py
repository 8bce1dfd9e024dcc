"""Agreement between a judge and people, or among judges. Each is NaN where it is undefined."""

import math
from collections.abc import Callable, Hashable, Sequence

import numpy as np
from numpy.typing import NDArray

from offscript.stats.intervals import Estimate, Floats, jackknife, ranks

_MOST_BLOCKS = 200


def _varied(xs: Floats, ys: Floats) -> bool:
    return len(xs) > 2 and bool(np.ptp(xs) > 1e-12 and np.ptp(ys) > 1e-12)


def pearson(xs: Floats, ys: Floats) -> float:
    return float(np.corrcoef(xs, ys)[0, 1]) if _varied(xs, ys) else math.nan


def spearman(xs: Floats, ys: Floats) -> float:
    return pearson(np.array(ranks(xs.tolist())), np.array(ranks(ys.tolist())))


def kendall(xs: Floats, ys: Floats) -> float:
    """Tau-b, which allows for ties."""
    from scipy.stats import kendalltau  # Slow to import, and seldom needed.

    return float(kendalltau(xs, ys).statistic) if _varied(xs, ys) else math.nan


def auc(scores: Floats, labels: Floats) -> float:
    """The chance that a positive outscores a negative. A tie counts half."""
    positives, negatives = int(labels.sum()), int((labels == 0).sum())
    if not (positives and negatives):
        return math.nan
    above = np.array(ranks(scores.tolist())) @ labels - positives * (positives + 1) / 2
    return float(above / (positives * negatives))


def fleiss_kappa(ratings: Floats) -> float:
    """`ratings` has a row for each text, and a column for each judge."""
    if not len(ratings):
        return math.nan
    counts, judges = (ratings[:, :, None] == np.unique(ratings)).sum(1), ratings.shape[1]
    seen = (counts * (counts - 1)).sum(1).mean() / (judges * (judges - 1))
    chance = ((counts.sum(0) / counts.sum()) ** 2).sum()
    return float((seen - chance) / (1 - chance)) if chance < 1 else math.nan


def over_clusters(
    statistic: Callable[[NDArray[np.bool_]], float], clusters: Sequence[Hashable]
) -> Estimate:
    """The jackknife. Very many clusters are left out in blocks, which bounds its cost."""
    places: dict[Hashable, int] = {}
    blocks = np.array([places.setdefault(each, len(places)) % _MOST_BLOCKS for each in clusters])
    if math.isnan(value := statistic(np.ones(len(blocks), dtype=bool))):
        return Estimate(clusters=len(places))
    found = jackknife(value, [statistic(blocks != block) for block in np.unique(blocks)])
    return Estimate(value=value, low=found.low, high=found.high, clusters=len(places))
