"""The difference between two runs, from estimates with 95% intervals."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import NormalDist, fmean, variance

import numpy as np

from offscript.grouping import Key
from offscript.stats.intervals import UNIT_STEP, Estimate, unseen_share
from offscript.stats.student import t_quantile, t_share_below

POWER = 0.8


def _quantile(estimate: Estimate, share: float) -> float:
    return t_quantile(max(1, estimate.clusters - 1), share)


def _with_width(estimate: Estimate) -> Estimate:
    """Returns the estimate with a margin, if a stored run gave it an interval of no width."""
    if estimate.low is None or estimate.low != estimate.high:
        return estimate
    margin = UNIT_STEP * unseen_share(estimate.clusters)
    return replace(estimate, low=estimate.low - margin, high=estimate.low + margin)


def unpaired_difference(first: Estimate, second: Estimate) -> Estimate:
    """Returns the first minus the second.

    Each end adds the two distances that lead to it (Newcombe).
    """
    first, second = _with_width(first), _with_width(second)
    clusters = min(first.clusters, second.clusters)
    if first.value is None or second.value is None:
        return Estimate(clusters=clusters)
    value = first.value - second.value
    if first.low is None or first.high is None or second.low is None or second.high is None:
        return Estimate(value=value, clusters=clusters)
    below = math.hypot(first.value - first.low, second.high - second.value)
    above = math.hypot(first.high - first.value, second.value - second.low)
    found = Estimate(value=value, low=value - below, high=value + above, clusters=clusters)
    towards_zero = max(below if value > 0 else above, 1e-12)
    statistic = abs(value) / towards_zero * _quantile(found, 0.975)
    return replace(found, p=2 * t_share_below(clusters - 1, -statistic))


def p_of_none_against_all(first: int, second: int) -> float:
    """Returns the most that the chance can be of an event in none of the `first` clusters and in
    all of the `second`, were both alike. It also holds if they are paired (Barnard's test).
    """
    share = second / (first + second)
    return float((1 - share) ** first * share**second)


def at_level(estimate: Estimate, chance: float) -> Estimate:
    """Returns the interval stretched so that each end is passed with this `chance`.

    Stretching is exact only for t. So where it disagrees with `p` about zero, it ends at zero.
    """
    value, low, high = estimate.value, estimate.low, estimate.high
    if value is None or low is None or high is None:
        return estimate
    stretch = _quantile(estimate, 1 - chance) / _quantile(estimate, 0.975)
    low, high = value - stretch * (value - low), value + stretch * (high - value)
    if estimate.p is not None and (low > 0 or high < 0) != (min(one_sided(estimate)) <= chance):
        low, high = (0.0, high) if value > 0 else (low, 0.0)
    return replace(estimate, low=low, high=high)


def detectable(estimate: Estimate, chance: float) -> float | None:
    """Returns the least true difference that a one-sided test at `chance` finds with `POWER`."""
    if estimate.low is None or estimate.high is None or estimate.low == estimate.high:
        return None
    error = (estimate.high - estimate.low) / 2 / _quantile(estimate, 0.975)
    return error * (_quantile(estimate, 1 - chance) + _quantile(estimate, POWER))


def spread_of_a_cluster(estimate: Estimate) -> float | None:
    """Returns the standard deviation between clusters that an estimate's interval implies."""
    if estimate.low is None or estimate.high is None or estimate.high - estimate.low < 1e-12:
        return None
    error = (estimate.high - estimate.low) / 2 / _quantile(estimate, 0.975)
    return error * math.sqrt(estimate.clusters)


def clusters_to_detect(difference: float, spread: float) -> int:
    """Returns the fewest clusters with which a two-sided t-test at 5% has `POWER`."""
    normal = NormalDist().inv_cdf
    count = max(3, int((spread * (normal(0.975) + normal(POWER)) / difference) ** 2))
    while count < 10_000:  # Beyond that, t is the normal distribution.
        reach = t_quantile(count - 1, 0.975) + t_quantile(count - 1, POWER)
        if spread * reach <= difference * math.sqrt(count):
            break
        count += 1
    return count


def spread_at_most(spread: float, clusters: int) -> float:
    """Returns a bound that the true spread is under in four pilots of five (Wilson–Hilferty)."""
    step = 2 / (9 * (clusters - 1))
    return spread / math.sqrt((1 - step + NormalDist().inv_cdf(0.2) * math.sqrt(step)) ** 3)


def one_sided(difference: Estimate) -> tuple[float, float]:
    """Returns the p of a rise, and that of a fall."""
    if difference.p is None or not difference.value:
        return 1.0, 1.0
    return (difference.p / 2, 1.0) if difference.value > 0 else (1.0, difference.p / 2)


def exact_rise(
    after: Mapping[Key, tuple[int, int]], before: Mapping[Key, tuple[int, int]]
) -> float:
    """Returns the chance of as many events in `after`, were both alike within each group.

    Each group has its events and its trials. This is Fisher's exact test, stratified.
    """
    chances, seen = np.ones(1), 0
    for group in filter(before.__contains__, after):
        (hits, trials), (other_hits, other_trials) = after[group], before[group]
        events, ways = hits + other_hits, math.comb(trials + other_trials, hits + other_hits)
        shares = [
            math.comb(trials, n) * math.comb(other_trials, events - n) / ways
            for n in range(events + 1)
        ]
        chances, seen = np.convolve(chances, shares), seen + hits
    return min(1.0, float(chances[seen:].sum()))


def stratified_difference(
    after: Mapping[Key, tuple[int, int]], before: Mapping[Key, tuple[int, int]]
) -> Estimate:
    """Returns the mean change in the rates of these very groups, with the exact test's p."""
    if not (pairs := [(after[group], before[group]) for group in after if group in before]):
        return Estimate()
    value = fmean(k / n - other_k / other_n for (k, n), (other_k, other_n) in pairs)
    # Half an event and half a non-event keep a group in which all agree from seeming certain.
    spread = sum((k + 0.5) * (n - k + 0.5) / (n + 1) ** 2 / n for pair in pairs for k, n in pair)
    trials = sum(min(n, other_n) for (_, n), (_, other_n) in pairs)
    half = t_quantile(max(1, trials - 1), 0.975) * math.sqrt(spread) / len(pairs)
    p = min(1.0, 2 * (exact_rise(after, before) if value > 0 else exact_rise(before, after)))
    found = Estimate(value=value, low=value - half, high=value + half, clusters=trials, p=p)
    return found.within(-1, 1)


def p_of_being_higher(few: Sequence[float], many: Sequence[float]) -> float:
    """Returns the p of a one-sided t-test.

    It takes the larger of the pooled and Welch's error, as a few values may agree by chance.
    """
    if min(len(few), len(many)) < 2:
        return 1.0
    gap, df = fmean(few) - fmean(many), len(few) + len(many) - 2
    pooled = sum(variance(sample) * (len(sample) - 1) for sample in (few, many)) / df
    welch = sum(variance(sample) / len(sample) for sample in (few, many))
    error = math.sqrt(max(welch, pooled * (1 / len(few) + 1 / len(many))))
    return t_share_below(df, -gap / error) if error else float(gap <= 0)
