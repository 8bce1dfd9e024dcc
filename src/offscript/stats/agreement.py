"""Agreement between a judge and people, or among judges. Each is NaN where it is undefined.

scipy.stats takes a second to import and few runs need it, so each function imports its own part.
"""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from offscript.stats.intervals import Estimate, Floats, jackknife

_MOST_BLOCKS = 200


def _varied(xs: Floats, ys: Floats) -> bool:
    return len(xs) > 2 and bool(np.ptp(xs) > 1e-12 and np.ptp(ys) > 1e-12)


def ranks(values: Sequence[float] | Floats) -> Floats:
    """Returns the rank of each value, from 1. Ties share their mean rank."""
    from scipy.stats import rankdata

    return np.asarray(rankdata(values), dtype=float)


def pearson(xs: Floats, ys: Floats) -> float:
    if not _varied(xs, ys):
        return math.nan
    from scipy.stats import pearsonr

    return float(pearsonr(xs, ys).statistic)


def spearman(xs: Floats, ys: Floats) -> float:
    if not _varied(xs, ys):
        return math.nan
    from scipy.stats import spearmanr

    return float(spearmanr(xs, ys).statistic)


def kendall(xs: Floats, ys: Floats) -> float:
    """Returns Kendall's tau-b, which allows for ties."""
    if not _varied(xs, ys):
        return math.nan
    from scipy.stats import kendalltau

    return float(kendalltau(xs, ys).statistic)


def auc(scores: Floats, labels: Floats) -> float:
    """Returns the chance that a positive outscores a negative. A tie counts half."""
    positives, negatives = int(labels.sum()), int((labels == 0).sum())
    if not (positives and negatives):
        return math.nan
    above = ranks(scores) @ labels - positives * (positives + 1) / 2
    return float(above / (positives * negatives))


def fleiss_kappa(ratings: Floats) -> float:
    """Returns Fleiss' kappa. `ratings` has a row for each text, and a column for each judge."""
    if not len(ratings):
        return math.nan
    counts, judges = (ratings[:, :, None] == np.unique(ratings)).sum(1), ratings.shape[1]
    seen = (counts * (counts - 1)).sum(1).mean() / (judges * (judges - 1))
    chance = ((counts.sum(0) / counts.sum()) ** 2).sum()
    return float((seen - chance) / (1 - chance)) if chance < 1 else math.nan


def over_clusters(
    statistic: Callable[[NDArray[np.bool_]], float], clusters: Sequence[Hashable]
) -> Estimate:
    """Returns the statistic with a jackknife interval.

    Very many clusters are left out in blocks, which bounds the cost.
    """
    places: dict[Hashable, int] = {}
    blocks = np.array([places.setdefault(each, len(places)) % _MOST_BLOCKS for each in clusters])
    if math.isnan(value := statistic(np.ones(len(blocks), dtype=bool))):
        return Estimate(clusters=len(places))
    found = jackknife(value, [statistic(blocks != block) for block in np.unique(blocks)])
    return Estimate(value=value, low=found.low, high=found.high, clusters=len(places))


def correlation(
    xs: Sequence[float] | Floats, ys: Sequence[float] | Floats, clusters: Sequence[str]
) -> Estimate:
    """Returns Pearson's r, with a jackknife interval on Fisher's z."""
    x, y = np.array(xs), np.array(ys)
    names, owner = np.unique(clusters, return_inverse=True)

    def fisher(r: float) -> float:
        return float(np.arctanh(np.clip(r, -1 + 1e-12, 1 - 1e-12)))

    value = pearson(x, y)
    if math.isnan(value):
        return Estimate(clusters=len(names))
    without_one = (owner != left_out for left_out in range(len(names)))
    z = jackknife(fisher(value), [fisher(pearson(x[kept], y[kept])) for kept in without_one])
    if z.low is None or z.high is None:
        return replace(z, value=value)
    low, high = min(value, math.tanh(z.low)), max(value, math.tanh(z.high))
    return replace(z, value=value, low=low, high=high)
