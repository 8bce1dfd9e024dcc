"""Rivals in order, each with those that it cannot be told from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

from offscript import stats
from offscript.assessment.obstacles import ObstacleKind
from offscript.assessment.pairing import gap_between
from offscript.assessment.primaries import Primary, distinguishing_names
from offscript.grouping import grouped
from offscript.runs import Run
from offscript.stats import LEVEL
from offscript.suites.metric import Better
from offscript.suites.registry import suite_named
from offscript.suites.verdict import Rank, RankedModel
from offscript.suites.views.figures import value_text

NOTE = (
    "A gap is within noise unless its test passes at 5%, after Holm's correction for the number "
    "of pairs. That is no proof that two are alike: the run may be too small to tell. "
    "Models that were asked the same questions are ranked on those that both answered, "
    "and may stand out of the order of their scores. Those that often step out of character come "
    "after those that do not. The cost is that of 1,000 calls, and the time is the median of one."
)


class Contestant(NamedTuple):
    run_name: str  # Empty where all are of one run.
    run: Run
    primary: Primary


@dataclass(frozen=True)
class Board:
    suite: str
    title: str
    ranks: list[Rank]
    absent: list[str]  # The runs with no row here.

    @property
    def measure(self) -> str:
        score = self.ranks[0].rival.score
        of = f", traits: {score.trait}" if "trait" in score.labels else ""
        measure = (
            f"{score.about.title} ({score.metric}){of}, where {score.persona.better} is better."
        )
        return " ".join([measure, *_baselines(self.ranks[0].rival)])


def _baselines(rival: RankedModel) -> Iterator[str]:
    """Yields a sentence on the baselines, as the best model may be no better than using none."""
    own = rival.score.persona
    baselines = suite_named(own.suite).baselines
    figures = [
        f"{baselines[row.condition]} {value_text(row)}"
        for row in rival.run.results
        if (row.metric, row.labels.get("trait")) == (own.metric, own.labels.get("trait"))
        and row.condition in baselines
    ]
    if figures:
        yield f"With no model, on the people of the first row: {', '.join(figures)}."


def boards(entries: Sequence[Contestant], run_names: Sequence[str] = ()) -> list[Board]:
    """Returns a ranking for each scale that the entries' scores are on."""
    return [
        Board(
            suite,
            suite_named(suite).title,
            _ranks(own),
            absent=[
                name for name in run_names if all(contestant.run_name != name for contestant in own)
            ],
        )
        for (suite, _, _), own in grouped(
            entries, lambda contestant: _scale(contestant.primary)
        ).items()
    ]


def _scale(primary: Primary) -> tuple[str, str, str]:
    """Returns what scores must share to be on one board. Sums of other traits differ in scale."""
    return primary.suite, primary.score.metric, primary.score.labels.get("trait", "")


def _ranks(entries: Sequence[Contestant]) -> list[Rank]:
    """Returns the models in order, with those that often step out of character below the rest."""
    sound, stepping_out, unranked = list[RankedModel](), list[RankedModel](), list[Rank]()
    for name, own in grouped(entries, lambda entry: entry.run_name).items():
        rest = distinguishing_names(
            [contestant.primary.score.labels | {"model": ""} for contestant in own]
        )
        for (_, run, primary), more in zip(own, rest, strict=True):
            title = " · ".join(filter(None, (name, primary.score.model, more)))
            rival = RankedModel(title, run, primary.score)
            if serious := [o for o in primary.obstacles if o.kind is not ObstacleKind.STEPS_OUT]:
                unranked.append(
                    Rank(rival, None, [], serious[0].reason, serious[0].is_inconclusive)
                )
            elif primary.obstacles:
                stepping_out.append(rival)
            else:
                sound.append(rival)
    lower = _ranked(stepping_out, first_place=len(sound) + 1)
    marked = (replace(rank, obstacle="it often steps out of character") for rank in lower)
    return [*_ranked(sound, first_place=1), *marked, *unranked]


def _ranked(rivals: Sequence[RankedModel], first_place: int) -> list[Rank]:
    """Ranks rivals that all have a value on the same metric, the best first."""
    numbers = range(len(rivals))
    gaps = {(a, b): gap_between(rivals[a], rivals[b]) for a, b in combinations(numbers, 2)}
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

    places = dict(enumerate(sorted(numbers, key=lead, reverse=True), first_place))
    return [
        Rank(rivals[n], place, [at for at, other in places.items() if {n, other} in noise])
        for place, n in places.items()
    ]
