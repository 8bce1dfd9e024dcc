"""Agreement between a judge and people, or among judges. Each is NaN where it is undefined.

scipy.stats takes a second to import and few runs need it, so each function imports its own part.
"""

import math
from collections.abc import Callable, Hashable, Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from offscript.stats.intervals import LEVEL, Estimate, Floats, jackknife, unseen_share

_MOST_BLOCKS = 200
_NORMAL = NormalDist().inv_cdf(1 - LEVEL / 2)
Statistic = Callable[[NDArray[np.bool_]], float]  # It is told which texts to keep.


class Support(NamedTuple):
    """What a sample's size alone says of a coefficient's precision."""

    variance: float  # Of its Fisher's z.
    texts: float  # How many carry it. With a rare label, that is far fewer than there are.


def _varied(xs: Floats, ys: Floats) -> bool:
    return len(xs) > 2 and bool(np.ptp(xs) > 1e-12 and np.ptp(ys) > 1e-12)


def ranks(values: Sequence[float] | Floats) -> Floats:
    """Returns the rank of each value, from 1. Ties share their mean rank."""
    from scipy.stats import rankdata

    return np.asarray(rankdata(values), dtype=float)


def pearson(xs: Floats, ys: Floats) -> float:
    return float(np.corrcoef(xs, ys)[0, 1]) if _varied(xs, ys) else math.nan


def spearman(xs: Floats, ys: Floats) -> float:
    return pearson(ranks(xs), ranks(ys)) if _varied(xs, ys) else math.nan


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


def krippendorff_alpha(ratings: Floats) -> float:
    """Returns the ordinal alpha. A row is a text, and has NaN where a rater gave no label."""
    counts = (ratings[:, :, None] == np.unique(ratings[~np.isnan(ratings)])).sum(1)
    counts = counts[counts.sum(1) > 1]
    totals = counts.sum(0)
    if (totals > 0).sum() < 2:
        return math.nan
    places = totals.cumsum() - totals / 2
    distances = np.subtract.outer(places, places) ** 2
    seen = (((counts @ distances) * counts).sum(1) / (counts.sum(1) - 1)).sum()
    return float(1 - (totals.sum() - 1) * seen / (totals @ distances @ totals))


def paired_tau(first: Floats, second: Floats) -> float:
    """Returns Kendall's tau-b on given pairs, from the signs of two ways of ordering each."""
    first, second = np.sign(first), np.sign(second)
    untied = float(abs(first).sum() * abs(second).sum())
    return float(first @ second) / math.sqrt(untied) if untied else math.nan


def _left_out(statistic: Statistic, clusters: Sequence[Hashable]) -> list[float]:
    """Returns the statistic without each cluster. Very many go in blocks, to bound the cost."""
    places: dict[Hashable, int] = {}
    blocks = np.array([places.setdefault(name, len(places)) % _MOST_BLOCKS for name in clusters])
    return [statistic(blocks != block) for block in np.unique(blocks)]


def over_clusters(statistic: Statistic, clusters: Sequence[Hashable]) -> Estimate:
    """Returns the statistic with a jackknife interval."""
    count = len(set(clusters))
    if math.isnan(value := statistic(np.ones(len(clusters), dtype=bool))):
        return Estimate(clusters=count)
    found = jackknife(value, _left_out(statistic, clusters))
    return Estimate(value=value, low=found.low, high=found.high, clusters=count)


def _carrying(values: Floats) -> float:
    """Returns how many of the values carry their variance: all, unless a few stand far out."""
    squares = (values - values.mean()) ** 2
    return min(len(values), 3 * squares.sum() ** 2 / (squares**2).sum()) if squares.any() else 0


def _variance(factor: float, df: float) -> float:
    return factor / df if df > 0 else math.inf


def correlation_support(
    xs: Floats, ys: Floats, measure: Callable[[Floats, Floats], float] = pearson
) -> Support:
    """Returns Fisher's variance, or that of Fieller, Hartley and Pearson for ranks."""
    if not _varied(xs, ys):
        return Support(math.inf, 0)
    factor, lost = (0.437, 4) if measure is kendall else (1.06 if measure is spearman else 1, 3)
    return Support(_variance(factor, len(xs) - lost), max(_carrying(xs), _carrying(ys)))


def auc_support(labels: Floats) -> Support:
    """Returns Mann and Whitney's variance of 2 × AUC − 1, with the allowance of Kendall's tau for
    few texts.
    """
    texts, pairs = len(labels), float(labels.sum() * (labels == 0).sum())
    variance = _variance(texts * (texts + 1), 3 * pairs * (texts - 4))
    return Support(variance, 4 * pairs / max(1, texts))


def kappa_support(ratings: Floats) -> Support:
    """Returns Fleiss' variance for raters who guess between two labels, and less for more."""
    if not len(ratings):
        return Support(math.inf, 0)
    texts, raters = ratings.shape
    shares = np.unique(ratings, return_counts=True)[1] / ratings.size
    variance = _variance(min(1.0, 2 * float(shares @ shares)) / math.comb(raters, 2), texts - 2)
    return Support(variance, texts * min(1, 2 * (1 - shares.max())))


def alpha_support(ratings: Floats) -> Support:
    """Returns that of a rank correlation between each text's first two labels."""
    given = [row[~np.isnan(row)] for row in ratings]
    pairs = np.array([row[:2] for row in given if len(row) > 1]).reshape(-1, 2)
    return correlation_support(pairs.ravel()[::2], pairs.ravel()[1::2], spearman)


def mean_support(parts: Sequence[Support]) -> Support:
    """Returns the support of the mean of these coefficients."""
    variance = sum(part.variance for part in parts) / len(parts) ** 2 if parts else math.inf
    return Support(variance, sum(part.texts for part in parts))


def coefficient(statistic: Statistic, clusters: Sequence[Hashable], support: Support) -> Estimate:
    """Returns a statistic that lies between −1 and 1, with an interval on Fisher's z.

    The jackknife allows for clusters and for any distribution, but a few texts can agree by
    chance. So the interval is never narrower than the sample's size allows.
    """
    count = len(set(clusters))
    if math.isnan(value := statistic(np.ones(len(clusters), dtype=bool))):
        return Estimate(clusters=count)
    if count < 2:
        return Estimate(value=value, clusters=count)
    # As if one more text had shown no agreement, so that a perfect score has a finite z.
    damping = len(clusters) / (len(clusters) + 1)
    centre, half = math.atanh(damping * value), _NORMAL * math.sqrt(support.variance)
    left_out = [
        math.atanh(damping * r) for r in _left_out(statistic, clusters) if not math.isnan(r)
    ]
    if len(left_out) > 2 and np.ptp(left_out) > 1e-12:
        half = max(half, jackknife(0, left_out).high or 0)
    plain = math.atanh(np.clip(value, -1 + 1e-15, 1 - 1e-15))
    ends = [math.tanh(z + side * half) for z in (centre, plain) for side in (-1, 1)]
    # The sample may have missed a kind of text on which the judge guesses, or is always right.
    unseen = unseen_share(max(support.texts, 1))
    ends += [value * (1 - unseen), value + unseen * (1 - value)]
    surest = 1 - 2 * unseen  # Even perfect agreement shows no more.
    low, high = min(*ends, value, surest), max(*ends, value, -surest)
    return Estimate(value=value, low=low, high=high, clusters=count)


def area_under_curve(scores: Floats, labels: Floats, clusters: Sequence[Hashable]) -> Estimate:
    """Returns the AUC, with the interval of Somers' D, which is 2 × AUC − 1."""
    found = coefficient(
        lambda kept: 2 * auc(scores[kept], labels[kept]) - 1, clusters, auc_support(labels)
    )
    value, low, high = (
        d if d is None else (d + 1) / 2 for d in (found.value, found.low, found.high)
    )
    return Estimate(value=value, low=low, high=high, clusters=found.clusters)


def correlation(
    xs: Sequence[float] | Floats, ys: Sequence[float] | Floats, clusters: Sequence[str]
) -> Estimate:
    """Returns Pearson's r."""
    x, y = np.array(xs), np.array(ys)
    return coefficient(lambda kept: pearson(x[kept], y[kept]), clusters, correlation_support(x, y))
