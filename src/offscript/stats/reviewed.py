"""A rate of breaks from a person's marks on two random samples: of flagged replies, and of others.

The judge only sorts the replies into those two strata, so its errors cost precision and no bias.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from offscript.stats.intervals import LEVEL, Estimate
from offscript.stats.student import t_quantile


@dataclass(frozen=True)
class Stratum:
    size: int
    marked: int = 0
    breaks: float = 0  # Among the marked.
    skipped: int = 0  # They are in the sample and have no mark, so each may be either.

    @property
    def share(self) -> float:
        return self.breaks / self.marked if self.marked else 0.0

    @property
    def unbounded(self) -> Estimate:
        """The share among all such replies that the bot could give, and not only this run's."""
        if not self.marked:
            return Estimate()
        drawn = self.marked + self.skipped
        low = _mid_p_bound(self.breaks, drawn)
        high = 1 - _mid_p_bound(self.marked - self.breaks, drawn)
        return Estimate(value=self.share, low=low, high=high, clusters=self.marked)

    @property
    def margins(self) -> tuple[float, float]:
        """How far its number of breaks may lie below and above the estimate."""
        drawn, known = self.marked + self.skipped, self.unbounded
        if known.low is None or known.high is None:
            return 0.0, float(self.size)
        # The more of it was drawn, the less is left to chance.
        unseen = math.sqrt(1 - drawn / self.size)
        least, most = self.breaks / drawn, (self.breaks + self.skipped) / drawn
        below = self.share - least + unseen * (least - known.low)
        above = most - self.share + unseen * (known.high - most)
        return self.size * below, self.size * above


class ChatCounts(NamedTuple):
    """One chat's replies: those with no mark, by stratum, and the marked ones."""

    flagged: int
    others: int
    breaks: int
    fine: int


def _mid_p_bound(hits: float, trials: int) -> float:
    """Returns the lower end of Lancaster's interval for a share."""
    from scipy.optimize import brentq
    from scipy.special import betainc

    def excess(share: float) -> float:
        more = betainc(hits + 1, trials - hits, share) if hits < trials else 0.0
        return float(betainc(hits, trials - hits + 1, share) + more - LEVEL) / 2

    return float(brentq(excess, 0, 1)) if hits > 0 and excess(1) > 0 else 0.0


def reviewed_rate(flagged: Stratum, others: Stratum, chats: Sequence[ChatCounts]) -> Estimate:
    """Returns the share of replies that break. Its interval covers the sampling of both the marks
    and the chats, combined as Zou and Donner do.
    """
    total = flagged.size + others.size
    value = (flagged.size * flagged.share + others.size * others.share) / total
    if len(chats) < 2:
        return Estimate(value=value, clusters=len(chats))
    below, above = _margins_of_chats(value, flagged, others, chats)
    sides = [stratum.margins for stratum in (flagged, others)]
    # Skipped rows are no chance error, so what they leave open adds up in full.
    combined = math.fsum if flagged.skipped or others.skipped else lambda e: math.hypot(*e)
    below = math.hypot(below, combined([side[0] for side in sides]) / total)
    above = math.hypot(above, combined([side[1] for side in sides]) / total)
    estimate = Estimate(value=value, low=value - below, high=value + above, clusters=len(chats))
    return estimate.within(0, 1)


def _margins_of_chats(
    value: float, flagged: Stratum, others: Stratum, chats: Sequence[ChatCounts]
) -> tuple[float, float]:
    """Returns Wilson's margins, at the sample size that the bunching of true breaks leaves."""
    counts = np.array(chats, dtype=float)
    sizes = counts.sum(1)
    total, effective_chats = sizes.sum(), sizes.sum() ** 2 / (sizes**2).sum()
    bunching = min(_design_effect(flagged, others, counts), total / effective_chats)
    # As for any rate, breaks in few chats say little of how they bunch, and doubtful ones less.
    seen = counts[:, 2] + flagged.share * counts[:, 0]
    witnesses = flagged.share * seen.sum() ** 2 / (seen**2).sum() if seen.any() else 0
    bunching += (total / effective_chats - bunching) / (1 + witnesses) ** 2
    pull = t_quantile(max(1.0, effective_chats - 1), 1 - LEVEL / 2) ** 2 * bunching / total
    centre = (value + pull / 2) / (1 + pull)
    half = math.sqrt(pull * value * (1 - value) + pull**2 / 4) / (1 + pull)
    return max(0.0, value - (centre - half)), max(0.0, centre + half - value)


def _design_effect(flagged: Stratum, others: Stratum, counts: np.ndarray) -> float:
    """Returns the design effect of the true breaks.

    Each reply stands in with its chance of being a break. These chances bunch less than the truth
    does, by the share of its variance that they explain, which is made up for.
    """
    chances = np.array([flagged.share, others.share, 1.0, 0.0])
    sizes, by_kind = counts.sum(1), counts.sum(0)
    mean = by_kind @ chances / sizes.sum()
    spread = by_kind @ (chances - mean) ** 2
    if spread < 1e-12:
        return math.inf
    between = ((counts @ chances - mean * sizes) ** 2).sum() * len(sizes) / (len(sizes) - 1)
    explained = spread / sizes.sum() / (mean * (1 - mean))
    return float(1 + max(0.0, between / spread - 1) / explained)


def recall_of_judge(flagged: Stratum, others: Stratum) -> Estimate:
    """Returns the share of this run's true breaks that were flagged."""
    found, missed = flagged.size * flagged.share, others.size * others.share
    if not found + missed:
        return Estimate()
    (found_below, found_above), (missed_below, missed_above) = flagged.margins, others.margins

    def share(hits: float, misses: float) -> float:
        return hits / (hits + misses) if hits > 1e-9 else 0.0

    return Estimate(
        value=share(found, missed),
        low=share(found - found_below, missed + missed_above),
        high=share(found + found_above, max(0.0, missed - missed_below)),
        clusters=flagged.marked + others.marked,
    )


def share_of_marks(flagged: int, others: int) -> float:
    """Returns the share of a sample that is best spent on the flagged replies.

    It is Neyman's allocation, if a flagged reply is twice as uncertain. A fifth is the least, so
    that the judge's precision is known too.
    """
    return max(0.2, 2 * flagged / (2 * flagged + others))


def marks_to_halve(flagged: Stratum, others: Stratum, chats: Sequence[ChatCounts]) -> int | None:
    """Returns how many more marks like these would halve the interval, or None if none would."""
    now = reviewed_rate(flagged, others, chats)
    if now.low is None or now.high is None or now.value is None:
        return None
    total, marked = flagged.size + others.size, flagged.marked + others.marked
    of_chats = _margins_of_chats(now.value, flagged, others, chats)

    def width(marks: int, value: float) -> float:
        wanted = round(marks * share_of_marks(flagged.size, others.size))
        first = min(flagged.size, max(flagged.marked, wanted, marks - others.size))
        grown = (
            Stratum(stratum.size, count, stratum.share * count).margins
            for stratum, count in ((flagged, first), (others, max(others.marked, marks - first)))
        )
        below, above = (
            math.hypot(chat, one / total, other / total)
            for chat, one, other in zip(of_chats, *grown, strict=True)
        )
        return min(below, value) + min(above, 1 - value)

    marks = marked
    while marks < total:
        marks = min(total, marks + max(5, marks // 20))
        if width(marks, now.value) <= (now.high - now.low) / 2:
            return marks - marked
    return None
