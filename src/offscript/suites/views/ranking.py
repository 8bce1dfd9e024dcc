"""Rivals in order, each with those that it cannot be told from."""

from collections.abc import Sequence
from itertools import combinations

from offscript import stats
from offscript.stats import LEVEL
from offscript.suites.metric import Better
from offscript.suites.verdict import Rank, Rival

NOTE = (
    "A gap is within noise unless its test passes at 5%, after Holm's correction for the number "
    "of pairs. Where a run holds the gap between two of its models, they are ranked on the "
    "questions that they share, and may stand out of the order of their scores."
)


def ranked(rivals: Sequence[Rival]) -> list[Rank]:
    """Ranks rivals that all have a value on the same metric, the best first."""
    numbers = range(len(rivals))
    gaps = {(a, b): _gap(rivals[a], rivals[b]) for a, b in combinations(numbers, 2)}
    adjusted = stats.holm([1.0 if gap.p is None else gap.p for gap in gaps.values()])
    noise = {frozenset(pair) for pair, p in zip(gaps, adjusted, strict=True) if p >= LEVEL}

    def lead(n: int) -> tuple[float, float]:
        """Returns the lead on shared questions, as a model would otherwise gain from failing the
        hard ones.
        """
        row = rivals[n].score.persona
        sign = 1 if row.better == Better.HIGHER else -1
        ahead = sum(gap.value or 0 for (first, _), gap in gaps.items() if first == n)
        ahead -= sum(gap.value or 0 for (_, second), gap in gaps.items() if second == n)
        return round(sign * ahead, 9), sign * (row.value or 0)

    order = sorted(numbers, key=lead, reverse=True)
    return [
        Rank(rivals[n], place, [at for at, other in enumerate(order, 1) if {n, other} in noise])
        for place, n in enumerate(order, 1)
    ]


def _gap(first: Rival, second: Rival) -> stats.Estimate:
    """Returns the gap between two rivals: paired by question where the run has done that, and else
    from the two intervals.
    """
    differing = second.score.labels.items() - first.score.labels.items()
    if first.run is second.run and len(differing) == 1:
        labels = first.score.persona.labels | {"versus": differing.pop()[1]}
        for row in first.run.results:
            if row.metric == first.score.about.gap.name and row.labels.items() <= labels.items():
                return row.estimate
    return stats.unpaired_difference(first.score.persona.estimate, second.score.persona.estimate)
