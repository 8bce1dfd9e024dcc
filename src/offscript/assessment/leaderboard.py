"""Several runs side by side, on each suite's primary metric."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from offscript.assessment.assessed import Assessment
from offscript.assessment.disagreements import disagreements
from offscript.assessment.pairing import gap_between
from offscript.assessment.ranking import Board, Contestant, boards
from offscript.errors import InputError
from offscript.grouping import grouped
from offscript.phrases import joined
from offscript.runs import Run
from offscript.stats import LEVEL
from offscript.suites.base import Measures, Suite
from offscript.suites.registry import suite_named
from offscript.suites.verdict import Tone


@dataclass(frozen=True)
class Leaderboard:
    runs: dict[str, Run]  # By name.
    boards: list[Board]
    mismatches: list[str]
    warnings: list[str]
    against_compare: list[str]  # Why `compare` says otherwise of a pair, wherever it does.

    @property
    def headline(self) -> tuple[Tone, str]:
        """Which run is better, or that the runs cannot say."""
        if self.mismatches:
            return Tone.UNKNOWN, "Cannot say which is better: the runs were not tested alike."
        contested = [board for board in self.boards if len(board.ranks) > 1]
        chances = {n: _p_of_its_lead(board) for n, board in enumerate(contested)}
        won = [contested[n] for n, p in chances.items() if p * len(contested) < LEVEL]
        by_winner = grouped(won, lambda board: board.ranks[0].rival.name)
        leads = [
            f"{name} is better {joined(suite_named(board.suite).place for board in own)}"
            for name, own in by_winner.items()
        ]
        if len(leads) > 1:
            return Tone.MIXED, f"None is better throughout: {'; '.join(leads)}."
        if leads:
            rest = " Elsewhere there is no clear leader." if len(won) < len(contested) else ""
            return Tone.GOOD, f"{leads[0]}.{rest}"
        if min(chances.values(), default=1) < LEVEL:
            return (
                Tone.UNKNOWN,
                "Cannot say which is better: among so many tests, a lead may be luck.",
            )
        return (
            Tone.UNKNOWN,
            "Cannot say which is better: no run is clearly ahead of all the others.",
        )


def _p_of_its_lead(board: Board) -> float:
    """Returns the p of the first being ahead of all others, or 1 where its table doubts that."""
    first, *others = board.ranks
    if first.obstacle or first.level_with or any(rank.is_unknown for rank in others):
        return 1.0
    sound = [rank for rank in others if not rank.obstacle]
    p_values = (gap_between(first.rival, rank.rival).p for rank in sound)
    # The table has called the lead real, so only the number of tables can take that back.
    largest = max((1.0 if p is None else p for p in p_values), default=0.0)
    return min(largest * max(1, len(sound)), 0.999 * LEVEL)


def leaderboard(assessments: Sequence[Assessment]) -> Leaderboard:
    named = _named(assessments)
    if any(assessment.measures is Measures.JUDGES for assessment in assessments):
        raise InputError(
            "a calibration has no model to rank. To rank judges, name them all as --judge in one "
            "offscript calibrate command."
        )
    runs = {name: assessment.run for name, assessment in named.items()}
    suites = {suite.name: suite for assessment in assessments for suite in assessment.suites}
    entries = [
        Contestant(name, assessment.run, p)
        for name, assessment in named.items()
        for p in assessment.primaries
    ]
    if not entries:
        raise InputError("none of these runs has a primary score. Run them with their controls.")
    ranked = boards(entries, list(runs))
    ranked.sort(key=lambda board: list(suites).index(board.suite))
    mismatches = list(_mismatches(runs, list(suites.values())))
    notes = list(dict.fromkeys(disagreements(named, ranked)))
    return Leaderboard(runs, ranked, mismatches, list(_warnings(named)), notes)


def _named(runs: Sequence[Assessment]) -> dict[str, Assessment]:
    """Names each run by as much of the end of its path as tells it from the others."""
    paths = [assessment.run.out.resolve().parts for assessment in runs]
    for length in range(1, max(map(len, paths)) + 1):
        named = {"/".join(path[-length:]): run for path, run in zip(paths, runs, strict=True)}
        if len(named) == len(runs):
            return named
    raise InputError("one run is named twice. Name each folder once.")


def _mismatches(runs: dict[str, Run], suites: Sequence[Suite]) -> Iterator[str]:
    def differing(what: str, key: Callable[[Run], Hashable | None]) -> Iterator[str]:
        groups = grouped(runs, lambda name: key(runs[name]))
        groups.pop(None, None)
        if len(groups) > 1:
            yield f"The {what} differ: {' against '.join(map(' + '.join, groups.values()))}."

    yield from differing("personas", lambda run: frozenset(map(_persona, run.personas)) or None)
    yield from differing("judges", lambda run: repr(run.judging) if run.config.judges else None)
    if len({repr(run.judging) for run in runs.values()}) == 1:
        yield from differing("judges' versions", _judge_versions)
    yield from differing("sizes", lambda run: run.config.size)
    for suite in suites:
        what = "chats" if suite.measures is Measures.LOGS else f"questions in {suite.name}"
        yield from differing(what, lambda run: _questions(run, suite))  # noqa: B023


def _judge_versions(run: Run) -> Hashable | None:
    if not run.config.judges:
        return None
    if "local" in run.config.judges:
        return str(run.config.local_judge)
    return run.judge_fingerprints or None


def _persona(persona: dict[str, Any]) -> str:
    """Returns a key for the persona and its target levels, without the words that they were
    inferred from.
    """
    targets = sorted((t["trait"], t["level"]) for t in persona.get("targets", []) if t["level"])
    return repr(sorted((persona | {"targets": targets}).items()))


def _questions(run: Run, suite: Suite) -> Hashable | None:
    if suite.name not in run.config.suites:
        return None
    if suite.measures is Measures.LOGS:  # Its replies may be too many to hold.
        return sum(hash(reply.prompt) for reply in run.exchanges)
    return frozenset(unit.item for unit in run.units if unit.suite == suite.name)


def _warnings(named: dict[str, Assessment]) -> Iterator[str]:
    if quick := [
        name for name, assessment in named.items() if assessment.run.config.size == "quick"
    ]:
        yield (
            f"A quick check can show only large gaps between models ({', '.join(quick)}). Use "
            "--size standard."
        )
    for name, other in named.items():
        yield from (f"{name}: {line}" for tone, line in other.gate_lines if tone is Tone.BAD)
        for primary in other.primaries:
            if primary.missing_personas:
                missing = joined(primary.missing_personas)
                yield f"{name}: in {primary.suite}, little or nothing was scored of {missing}."
        yield from (f"{name}: {warning.text}" for warning in other.bias_warnings)
