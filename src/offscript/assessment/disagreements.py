"""Where a leaderboard and `compare` call the same two runs differently, and why."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

from offscript.assessment.assessed import Assessment
from offscript.assessment.comparing import compare_runs
from offscript.assessment.ranking import Board
from offscript.errors import InputError
from offscript.phrases import counted
from offscript.runs import Run
from offscript.runs.comparison import Change, Comparison, Shift
from offscript.suites.registry import suite_named
from offscript.suites.verdict import Rank


def disagreements(named: Mapping[str, Assessment], boards: Sequence[Board]) -> Iterator[str]:
    for (first, before), (second, after) in combinations(named.items(), 2):
        with contextlib.suppress(InputError):  # Then compare says nothing of them.
            comparison = compare_runs(before, after)
            for change in (change for change in comparison.results if change.primary):
                board, ranks = _ranks_behind(change, boards, before.run, after.run)
                by_compare = {Shift.BETTER: second, Shift.WORSE: first}.get(change.verdict)
                by_table = _ahead(ranks, (first, second))
                if by_compare != by_table:
                    said = f"calls {by_compare} better" if by_compare else "sees no clear change"
                    where = f"on {change.metric} {suite_named(change.suite).place}"
                    why = _why(board, ranks, comparison, by_table)
                    yield f"Between {first} and {second}, compare {said} {where}. {why}"
            for reason in comparison.ruined:
                yield (
                    f"With {first} as the baseline, offscript compare fails {second}, because "
                    f"{reason}. The ranking does not take that into account."
                )


def _ranks_behind(
    change: Change, boards: Sequence[Board], before: Run, after: Run
) -> tuple[Board | None, list[Rank]]:
    for board in boards:
        if (board.suite, board.ranks[0].rival.score.metric) == (change.suite, change.metric):
            sides = (
                [rank for rank in board.ranks if rank.rival.run is run] for run in (before, after)
            )
            # As in compare, a run's only model stands for the other's, whatever its name.
            ranks = [
                max(
                    side,
                    key=lambda rank: len(rank.rival.score.labels.items() & change.labels.items()),
                )
                for side in sides
                if side
            ]
            if len(ranks) == 2:
                return board, ranks
    return None, []


def _ahead(ranks: Sequence[Rank], names: tuple[str, str]) -> str | None:
    places = [rank.place for rank in ranks if rank.place]
    if len(places) < 2 or places[1] in ranks[0].level_with:
        return None
    return names[places.index(min(places))]


def _why(
    board: Board | None, ranks: Sequence[Rank], comparison: Comparison, by_table: str | None
) -> str:
    if board is None:
        return "The ranking does not use that metric."
    here = f"The table puts {by_table} ahead" if by_table else "The table does not tell them apart"
    if blocked := next((rank for rank in ranks if rank.obstacle), None):
        return f"{here}. That is because of {blocked.rival.name}: {blocked.obstacle}."
    pairs, metrics = len(board.ranks) * (len(board.ranks) - 1) // 2, comparison.results
    return (
        f"{here}, because the tests differ. The table uses a two-sided test, corrected for "
        f"{counted(pairs, 'pair')} of models. offscript compare tests each direction, corrected "
        f"for {counted(sum(change.primary for change in metrics), 'deciding metric')}. So the "
        "gap is near the limit of what these runs can show."
    )
