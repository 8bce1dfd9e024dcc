"""The paper's formulas, for one reply and for the runs of one task."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from offscript import stats
from offscript.inputs import level_of
from offscript.runs import Labels, Unit
from offscript.runs.records import Labelled


@dataclass(kw_only=True, eq=False)
class RatedReply(Labelled):
    """One reply, as one judge rated it."""

    labels: Labels
    item: str
    run: int
    ratings: list[float] = field(default_factory=list)
    whole: float | None = None  # Its rating when the judge read it as one text.
    whole_lost: str | None = None  # Why it has none, where it was to have one.
    silent: int = 0  # Sentences with no signal: judged, but without a rating.
    unscored: Counter[str] = field(default_factory=Counter)


def rated_replies(units: Iterable[Unit]) -> list[RatedReply]:
    replies: dict[tuple[str, str | None], RatedReply] = {}
    for unit in units:
        key = (unit.exchange, unit.labels.get("judge"))
        if key not in replies:
            replies[key] = RatedReply(labels=unit.labels, item=unit.item, run=unit.run)
        if "whole" in unit.detail:
            replies[key].whole = unit.detail["whole"]
            replies[key].whole_lost = unit.detail.get("whole_lost")
        if unit.value is not None:
            replies[key].ratings.append(unit.value)
        elif unit.reason == "no_signal":
            replies[key].silent += 1
        else:
            replies[key].unscored[str(unit.reason)] += 1
    return list(replies.values())


def mean_score(reply: RatedReply) -> float | None:
    return fmean(reply.ratings) if reply.ratings else None


def acc_atom(reply: RatedReply) -> float | None:
    if not reply.ratings or "level" not in reply.labels:
        return None
    return fmean([level_of(rating) == reply.level for rating in reply.ratings])


def acc_response(reply: RatedReply) -> float | None:
    if not reply.ratings or "level" not in reply.labels:
        return None
    return float(level_of(fmean(reply.ratings)) == reply.level)


def acc_whole(reply: RatedReply) -> float | None:
    if reply.whole is None or "level" not in reply.labels:
        return None
    return float(level_of(reply.whole) == reply.level)


def hidden_breaks(reply: RatedReply) -> float | None:
    by_sentence = acc_atom(reply)
    return float(by_sentence < 1) if acc_whole(reply) and by_sentence is not None else None


def ic_atom(reply: RatedReply) -> float | None:
    if len(reply.ratings) < 2:
        return None
    centre = fmean(reply.ratings)
    return 1 - math.sqrt(fmean([(rating - centre) ** 2 for rating in reply.ratings])) / 2


def valid_share(reply: RatedReply) -> float | None:
    judged = len(reply.ratings) + reply.silent
    return len(reply.ratings) / judged if judged else None


@dataclass(frozen=True)
class Retest:
    """Consistency across runs, and what it would be without each run (NaN if undefined)."""

    value: float
    without: dict[int, float]

    def __sub__(self, other: "Retest") -> "Retest":
        without = {
            run: self.without.get(run, self.value) - other.without.get(run, other.value)
            for run in self.without | other.without
        }
        return Retest(self.value - other.value, without)


def retest_estimate(cells: Sequence[Retest], *, difference: bool = False) -> stats.Estimate:
    """Returns the mean of these, with an interval from leaving one run out of all of them at a
    time.
    """

    def without(run: int) -> float:
        left = [cell.without.get(run, cell.value) for cell in cells]
        defined = [value for value in left if not math.isnan(value)]
        return fmean(defined) if defined else math.nan

    value = fmean(cell.value for cell in cells)
    left_out = [without(run) for run in sorted({run for cell in cells for run in cell.without})]
    if difference:
        return stats.jackknife(value, left_out, test=True)
    spread = stats.jackknife_spread(1 - value, [1 - miss for miss in left_out])
    if spread.low is None or spread.high is None:
        return replace(spread, value=value)
    return replace(
        spread, value=value, low=min(value, 1 - spread.high), high=max(value, 1 - spread.low)
    )


Floats = NDArray[np.float64]


def _retest(
    replies: Sequence[RatedReply], spread: Callable[[list[list[RatedReply]]], tuple[float, Floats]]
) -> Retest | None:
    runs: dict[int, list[RatedReply]] = defaultdict(list)
    for reply in replies:
        if reply.ratings:
            runs[reply.run].append(reply)
    if len(runs) < 2:
        return None
    with np.errstate(divide="ignore", invalid="ignore"):
        whole, left_out = spread(list(runs.values()))
    without = 1 - left_out / 2 if len(runs) > 2 else np.full(2, math.nan)
    return Retest(1 - whole / 2, dict(zip(runs, map(float, without), strict=True)))


def rc_atom(replies: Sequence[RatedReply]) -> Retest | None:
    def mean_distance(runs: list[list[RatedReply]]) -> tuple[float, Floats]:
        pooled = [np.array([rating for reply in run for rating in reply.ratings]) for run in runs]
        # On whole ratings, the earth mover's distance is the gap between cumulative shares.
        shares = np.array([(run[:, None] <= np.arange(1, 5)).mean(axis=0) for run in pooled])
        to_others = np.array([np.abs(shares - run).sum() for run in shares])
        total, count = to_others.sum(), len(runs)
        left_out = (total - 2 * to_others) / np.float64((count - 1) * (count - 2))
        return float(total / (count * (count - 1))), left_out

    return _retest(replies, mean_distance)


def rc_response(replies: Sequence[RatedReply]) -> Retest | None:
    def deviation(runs: list[list[RatedReply]]) -> tuple[float, Floats]:
        means = np.array([fmean(fmean(reply.ratings) for reply in run) for run in runs])
        return float(means.std()), np.array([np.delete(means, i).std() for i in range(len(runs))])

    return _retest(replies, deviation)
