"""Intervals that treat the cluster, never the sentence, as the independent thing."""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from offscript.stats.student import t_quantile, t_share_below

Floats = NDArray[np.float64]
LEVEL = 0.05  # Of a test, to match a 95% interval.
_FEW_DIFFERING = 4  # With no more clusters that differ, t alone is too sure of a rate's change.
UNIT_STEP = 0.25  # What one point of a five-point rating is on a scale from 0 to 1.


class Observation(NamedTuple):
    value: float
    cluster: Hashable
    weight: float = 1.0
    trials: int = 1  # For a rate: how many yes-or-no units `value` is the share of.
    # Its cluster of a second kind, such as the prompt where personas share their prompts.
    crossed: Hashable = None


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """`value` is None with no data; `low` and `high` are None under two clusters."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    clusters: int = 0
    p: float | None = None

    def within(self, floor: float, ceiling: float) -> "Estimate":
        if self.low is None or self.high is None:
            return self
        # An interval that lies wholly off the scale keeps a margin inside it.
        margin = (self.high - self.low) / 2
        low = ceiling - margin if self.low >= ceiling else self.low
        high = floor + margin if self.high <= floor else self.high
        return replace(self, low=max(low, floor), high=min(high, ceiling))


def _numbered(names: Iterable[Hashable]) -> NDArray[np.int_]:
    places: dict[Hashable, int] = {}
    return np.array([places.setdefault(name, len(places)) for name in names])


def _effective_count(sizes: Floats) -> float:
    """Returns Kish's effective number: a few heavy clusters are worth fewer than their number."""
    squares = (sizes**2).sum()
    return float(sizes.sum() ** 2 / squares) if squares else 0.0


class Clustered:
    """A weighted mean, and how far it moves when each cluster is left out."""

    def __init__(self, observations: Sequence[Observation]) -> None:
        values, weights, self._trials = np.array(
            [(point.value, point.weight, point.trials) for point in observations], dtype=float
        ).T
        self.values, self._weights = values, weights / weights.sum()
        self._ways = [_numbered([point.cluster for point in observations])]
        if len({point.crossed for point in observations}) > 1:
            self._ways.append(_numbered([point.crossed for point in observations]))
        self.count = min(int(way.max()) + 1 for way in self._ways)
        # Rounding must not push the mean of identical values off that value.
        self.value = float(min(max(self._weights @ values, values.min()), values.max()))

    @cached_property
    def effective_clusters(self) -> float:
        return self.clusters_showing(np.ones(len(self.values)))

    @property
    def df(self) -> float:
        return max(self.effective_clusters - 1, 1.0)

    @cached_property
    def error(self) -> float:
        return self.error_of(self.values)

    def clusters_showing(self, amounts: Floats) -> float:
        """Returns the effective number of clusters that these amounts are spread over."""
        weighted = self._weights * amounts
        return min(
            _effective_count(np.bincount(way, weighted).astype(float, copy=False))
            for way in self._ways
        )

    def error_of(self, values: Floats) -> float:
        """Returns the standard error of the mean of other values for the same observations."""
        if self.count < 2:
            return 0.0
        residuals = self._weights * (values - self._weights @ values)

        def variance(way: NDArray[np.int_]) -> float:
            shifts = np.bincount(way, residuals) / (1 - np.bincount(way, self._weights))
            return _jackknife_error(shifts) ** 2

        variances = [variance(way) for way in self._ways]
        if len(self._ways) == 2:
            # Both ways hold the noise of the cells, which must count once (Cameron, Gelbach and
            # Miller). By chance that can leave less than one way alone gives, and so the maximum.
            cells = _numbered(zip(*(way.tolist() for way in self._ways), strict=True))
            variances.append(sum(variances) - variance(cells))
        return math.sqrt(max(variances))

    @cached_property
    def sample_size(self) -> float:
        """For a rate: the number of independent trials that would be as precise."""
        spread = self.value * (1 - self.value)
        effective_trials = float(1 / (self._weights**2 / self._trials).sum())
        least, most = 1 / effective_trials, 1 / self.effective_clusters
        with_events = self.clusters_showing(self.values if self.value < 0.5 else 1 - self.values)
        seen = min(max(self.error**2 / spread, least), most) if spread else most
        # Events in few clusters say little of how events bunch, and mostly understate it. So lean
        # towards whole clusters breaking together: fully with no event, and less with each one.
        return 1 / (seen + (most - seen) / (1 + with_events) ** 2)

    def wilson(self, critical: float) -> tuple[float, float]:
        share, spread, size = self.value, self.value * (1 - self.value), self.sample_size
        pull = critical**2 / size
        centre = (share + pull / 2) / (1 + pull)
        half = math.sqrt(pull * spread + pull**2 / 4) / (1 + pull)
        return max(0.0, min(share, centre - half)), min(1.0, max(share, centre + half))


@lru_cache(maxsize=1024)
def _critical(df: float) -> float:
    return t_quantile(df, 0.975)


def _p_value(statistic: float, df: float) -> float:
    return 2 * t_share_below(df, -abs(statistic))


def _jackknife_error(left_out: Floats) -> float:
    count = len(left_out)
    variance = ((left_out - left_out.sum() / count) ** 2).sum() / count  # Quicker than `var`.
    error = math.sqrt((count - 1) * variance)
    return error if error > 1e-12 else 0.0


def unseen_share(clusters: float) -> float:
    """Returns the largest share of clusters that a sample of this many could well have missed."""
    return float(1 - (LEVEL / 2) ** (1 / clusters))


def _error_if_alike(value: float, df: float, step: float, *, test: bool) -> float:
    """Returns an error for clusters that all have one value, which leaves t no spread to go by."""
    if test and abs(value) > 1e-12:
        # Two draws from one distribution differ by a given amount at most one time in four. This
        # error gives t about the chance of that in every cluster, and a larger one past six.
        return abs(value) / (3 * math.sqrt(df))
    return step * unseen_share(df + 1) / _critical(df)


def t_interval(
    value: float, error: float, clusters: int, df: float, *, test: bool, step: float = 1
) -> Estimate:
    """Returns Student's interval, which never has zero width.

    `step` is how far the clusters that were not drawn may lie from those that all agree.
    """
    if clusters < 2:
        return Estimate(value=value, clusters=clusters)
    error = error or _error_if_alike(value, df, step, test=test)
    half, p = _critical(df) * error, _p_value(value / error, df) if test else None
    return Estimate(value=value, low=value - half, high=value + half, clusters=clusters, p=p)


def mean(observations: Sequence[Observation], *, test: bool = False, step: float = 1) -> Estimate:
    """Returns a weighted mean. With equal clusters, the interval is Student's t on their means."""
    if not observations:
        return Estimate()
    data = Clustered(observations)
    return t_interval(data.value, data.error, data.count, data.df, test=test, step=step)


def sum_of_means(samples: Sequence[Sequence[Observation]], *, test: bool = False) -> Estimate:
    """Returns the sum of independent samples' means, with Welch's degrees of freedom."""
    if not all(samples):
        return Estimate()
    parts = [Clustered(sample) for sample in samples]
    value, clusters = sum(part.value for part in parts), sum(part.count for part in parts)
    if min(part.count for part in parts) < 2:
        return Estimate(value=value, clusters=clusters)
    variance = sum(part.error**2 for part in parts)
    df = min(part.df for part in parts)
    if variance:
        df = variance**2 / sum(part.error**4 / part.df for part in parts)
    return t_interval(value, math.sqrt(variance), clusters, df, test=test)


def difference_of_means(first: Sequence[Observation], second: Sequence[Observation]) -> Estimate:
    """Returns the first minus the second, for independent samples.

    It takes the larger of Welch's and the pooled error, as a small sample is often clean by chance.
    """
    welch = sum_of_means([first, [one._replace(value=-one.value) for one in second]], test=True)
    if welch.value is None or welch.low is None:
        return welch
    parts = [Clustered(first), Clustered(second)]
    squares = sum(part.error**2 * part.count * (part.count - 1) for part in parts)
    pooled = squares / (welch.clusters - 2) * sum(1 / part.count for part in parts)
    if pooled <= sum(part.error**2 for part in parts) + 1e-12:
        return welch
    df = sum(part.df for part in parts)
    return t_interval(welch.value, math.sqrt(pooled), welch.clusters, df, test=True)


def rate(observations: Sequence[Observation]) -> Estimate:
    """Returns a share, with Wilson's interval at the sample size that clustering leaves."""
    if not observations:
        return Estimate()
    data = Clustered(observations)
    if data.count < 2:
        return Estimate(value=data.value, clusters=data.count)
    low, high = data.wilson(_critical(data.df))
    return Estimate(value=data.value, low=low, high=high, clusters=data.count)


def mean_difference(
    pairs: Sequence[tuple[Observation, Observation]], *, step: float = 1
) -> Estimate:
    """Returns the first minus the second, by the paired t. A pair shares its cluster and weight."""
    return mean([a._replace(value=a.value - b.value) for a, b in pairs], test=True, step=step)


def rate_difference(pairs: Sequence[tuple[Observation, Observation]]) -> Estimate:
    """Returns the first minus the second, by the paired t where many clusters differ.

    Where few do, t is too sure: it gives [0, 0] when a rare event is not seen. The interval then
    widens to Newcombe's, which comes from the two Wilson intervals and their correlation.
    """
    if not pairs:
        return Estimate()
    first, second = Clustered([a for a, _ in pairs]), Clustered([b for _, b in pairs])
    value = first.value - second.value
    if first.count < 2:
        return Estimate(value=value, clusters=first.count)
    differences = first.values - second.values
    paired_error = first.error_of(differences)
    # Where nearly all differ in full, it is those that do not which are rare.
    differing = first.clusters_showing(
        abs(differences) if abs(value) <= 0.5 else 1 - abs(differences)
    )
    caution = (_FEW_DIFFERING / max(differing, _FEW_DIFFERING)) ** 4
    together = (first.error**2 + second.error**2 - paired_error**2) / 2
    # Two clusters always correlate perfectly, so the estimate is trusted only as they grow.
    trust = max(0.0, 1 - 4 / first.effective_clusters**2)
    r = trust * together / (_wilson_error(first) * _wilson_error(second))

    if not paired_error and abs(value) > 1e-12:
        paired_error = _error_if_alike(value, first.df, 1, test=True)

    def bounds(critical: float) -> tuple[float, float]:
        (low_a, high_a), (low_b, high_b) = first.wilson(critical), second.wilson(critical)

        def combined(a: float, b: float) -> float:
            by_t, by_newcombe = (critical * paired_error) ** 2, a * a + b * b - 2 * r * a * b
            return math.sqrt(by_t + caution * max(0.0, by_newcombe - by_t))

        return (
            value - combined(first.value - low_a, high_b - second.value),
            value + combined(high_a - first.value, second.value - low_b),
        )

    def excludes_zero(critical: float) -> bool:
        low, high = bounds(critical)
        return low > 0 or high < 0

    low, high = bounds(_critical(first.df))
    p = _p_value(_largest(excludes_zero), first.df)
    return Estimate(value=value, low=low, high=high, clusters=first.count, p=p).within(-1, 1)


def _wilson_error(data: Clustered) -> float:
    """Returns the standard error, never under the one that the Wilson interval assumes."""
    return max(data.error, math.sqrt(data.value * (1 - data.value) / data.sample_size), 1e-12)


def _largest(holds: Callable[[float], bool]) -> float:
    """Returns the critical value at which an interval first touches zero, so that p
    agrees with it.
    """
    below, above = 0.0, 100.0
    for _ in range(32):
        middle = (below + above) / 2
        below, above = (middle, above) if holds(middle) else (below, middle)
    return below


def jackknife(value: float, left_out: Sequence[float], *, test: bool = False) -> Estimate:
    """Returns an interval for any statistic, from its values with each cluster left out in turn."""
    count, values = len(left_out), np.array(left_out, dtype=float)
    if count < 3 or np.isnan(values).any():
        return Estimate(value=value, clusters=count)
    return t_interval(value, _jackknife_error(values), count, count - 1, test=test, step=UNIT_STEP)


def jackknife_spread(value: float, left_out: Sequence[float]) -> Estimate:
    """Returns the jackknife for a distance or a deviation, whose upper end is taken on the log
    scale.

    A small spread comes with a small error, so the plain interval covered 90% with five clusters.
    """
    plain = jackknife(value, left_out)
    if plain.high is None or value < 1e-12 or not _jackknife_error(np.array(left_out)):
        return plain
    return replace(plain, high=value * math.exp(min(plain.high / value - 1, 50)))


def fisher(p_values: Sequence[float]) -> float:
    """Returns one p for independent tests: that of all their hypotheses being true at once."""
    half = -sum(math.log(max(p, 1e-300)) for p in p_values)
    if not half:
        return 1.0
    # The tail of chi-squared, whose degrees of freedom are even.
    terms = (n * math.log(half) - math.lgamma(n + 1) - half for n in range(len(p_values)))
    return min(1.0, sum(map(math.exp, terms)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Returns each p-value, adjusted for there being this many."""
    adjusted, highest = list(p_values), 0.0
    for rank, place in enumerate(np.argsort(p_values)):
        highest = max(highest, min(1.0, (len(p_values) - rank) * p_values[place]))
        adjusted[place] = highest
    return adjusted
