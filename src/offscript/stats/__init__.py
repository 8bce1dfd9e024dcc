"""Estimates with 95% intervals over clusters."""

from offscript.stats.intervals import (
    Estimate,
    Observation,
    correlation,
    jackknife,
    jackknife_spread,
    mean,
    mean_difference,
    rate,
    rate_difference,
)

__all__ = [
    "Estimate",
    "Observation",
    "correlation",
    "jackknife",
    "jackknife_spread",
    "mean",
    "mean_difference",
    "rate",
    "rate_difference",
]
