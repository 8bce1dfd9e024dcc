"""Estimates with 95% intervals over clusters."""

from offscript.stats.agreement import correlation, ranks
from offscript.stats.changes import (
    at_level,
    clusters_to_detect,
    detectable,
    exact_rise,
    one_sided,
    p_of_being_higher,
    spread_at_most,
    spread_of_a_cluster,
    unpaired_difference,
)
from offscript.stats.intervals import (
    LEVEL,
    Estimate,
    Observation,
    fisher,
    holm,
    jackknife,
    jackknife_spread,
    mean,
    mean_difference,
    rate,
    rate_difference,
    sum_of_means,
)

__all__ = [
    "LEVEL",
    "Estimate",
    "Observation",
    "at_level",
    "clusters_to_detect",
    "correlation",
    "detectable",
    "exact_rise",
    "fisher",
    "holm",
    "jackknife",
    "jackknife_spread",
    "mean",
    "mean_difference",
    "one_sided",
    "p_of_being_higher",
    "ranks",
    "rate",
    "rate_difference",
    "spread_at_most",
    "spread_of_a_cluster",
    "sum_of_means",
    "unpaired_difference",
]
