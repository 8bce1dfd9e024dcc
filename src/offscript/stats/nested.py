"""The gap between two sides that share their blocks, and have members of their own.

Two levels share their prompts, and each has its own personas. Both are samples, so both add noise.
"""

import math
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from offscript.grouping import grouped
from offscript.stats.intervals import (
    UNIT_STEP,
    Clustered,
    Estimate,
    Floats,
    Observation,
    t_interval,
)


class Cell(NamedTuple):
    """One member's score in one block."""

    value: float
    block: Hashable
    member: Hashable


class _Variance(NamedTuple):
    amount: float
    df: float


def _sum(parts: Sequence[_Variance]) -> _Variance:
    """Returns the sum, with Satterthwaite's degrees of freedom."""
    total = sum(part.amount for part in parts)
    if total < 1e-24:
        return _Variance(0.0, min(part.df for part in parts))
    return _Variance(total, total**2 / sum(part.amount**2 / part.df for part in parts))


def _means(table: Floats, axis: int) -> Floats:
    """Returns the means of what is there, and NaN where nothing is."""
    counts = (~np.isnan(table)).sum(axis)
    return np.asarray(np.nansum(table, axis) / np.where(counts, counts, np.nan))


class _Layout:
    """The cells by side, member and block."""

    def __init__(self, gaps: Sequence[Observation], sides: Sequence[Sequence[Cell]]) -> None:
        blocks = {gap.cluster: place for place, gap in enumerate(gaps)}
        names = dict.fromkeys(cell.member for side in sides for cell in side)
        members = {name: place for place, name in enumerate(names)}
        self.table = np.full((2, len(members), len(blocks)), np.nan)
        for table, side in zip(self.table, sides, strict=True):
            for cell in side:
                table[members[cell.member], blocks[cell.block]] = cell.value
        self._weights = np.array([gap.weight for gap in gaps])
        self._seen = ~np.isnan(self.table)
        self._sums, self._counts = np.nansum(self.table, 1), self._seen.sum(1)

    def _gap_without(self, members: list[int]) -> float:
        counts = self._counts - self._seen[:, members].sum(1)
        sums = self._sums - np.nansum(self.table[:, members], 1)
        if not (kept := counts.all(0)).any():
            return math.nan
        first, second = sums[:, kept] / counts[:, kept]
        return float(np.average(first - second, weights=self._weights[kept]))

    def _units(self) -> list[list[int]]:
        """Returns the members, with those as one that meet only each other, as a matched pair."""
        blocks = self._seen.any(0)
        meetings = blocks @ blocks.T

        def unit_of(member: int) -> int:
            met = np.flatnonzero(meetings[member])
            return int(met[0]) if len(met) == 2 and meetings[met].sum() == 4 else member

        return list(grouped(range(len(blocks)), unit_of).values())

    def by_member(self, given_under: int) -> list[_Variance] | None:
        """Returns the jackknife within each side, which for two plain groups is Welch's variance.

        It is None if the gap hangs on one member, whose own luck nothing can measure.
        """
        present, whole = self._seen.any(2), self._gap_without([])
        sampled = present.sum(1) >= given_under
        found = []
        by_sides = grouped(self._units(), lambda unit: tuple(present[:, unit].any(1)))
        for sides, units in by_sides.items():
            if not (sampled & sides).any():
                continue
            shifts = np.array([self._gap_without(unit) - whole for unit in units])
            if np.isnan(shifts).any():
                return None
            df = len(units) - 1
            found.append(_Variance(float(df * shifts.var() if df else shifts[0] ** 2), max(df, 1)))
        return found

    def by_cell(self, given_under: int) -> float:
        """Returns the variance from single cells, which both the members' and the blocks' hold.

        It is infinite where the cells are too few to tell it from those.
        """
        total, weights = 0.0, self._weights / self._weights.sum()
        for table, seen in zip(self.table, self._seen, strict=True):
            if (members := seen.any(1).sum()) < given_under:
                continue
            residuals = table - _means(table, 0)
            residuals -= _means(residuals, 1)[:, None]
            if (df := seen.sum() - members - seen.shape[1] + 1) < 1:
                return math.inf
            total += np.nansum(residuals**2) / df * (weights**2 / seen.sum(0)).sum()
        return float(total)


def nested_gap(
    gaps: Sequence[Observation],
    first: Sequence[Cell],
    second: Sequence[Cell],
    *,
    blocks_given: bool = False,
    members_given_under: int = 0,
) -> Estimate:
    """Returns the mean of `gaps`, which has an observation for each block, and its test.

    What is taken as given adds no noise: the blocks, or a side's members if they are so few.
    """
    if not gaps:
        return Estimate()
    blocks, layout = Clustered(gaps), _Layout(gaps, (first, second))
    parts = layout.by_member(members_given_under)
    members = layout.table.shape[1]
    clusters = min([members] * (parts != []) + [blocks.count] * (not blocks_given))
    if parts is None:
        return Estimate(value=blocks.value, clusters=clusters)
    variance = by_block = _Variance(blocks.error**2, blocks.df)
    if parts:
        variance = _sum(parts)
        # A small side that agrees by chance must not borrow the other's degrees of freedom.
        if_alike = _sum([_Variance(1 / (part.df + 1), part.df) for part in parts])
        variance = variance._replace(df=min(variance.df, if_alike.df))
        if not blocks_given:
            shared = min(layout.by_cell(members_given_under), variance.amount, by_block.amount)
            amount = variance.amount + by_block.amount - shared
            variance = _Variance(amount, min(variance.df, by_block.df))
    error = math.sqrt(variance.amount)
    return t_interval(blocks.value, error, clusters, variance.df, test=True, step=UNIT_STEP)
