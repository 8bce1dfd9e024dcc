"""Several runs side by side, on each suite's primary metric."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from offscript.assessment.assessed import Assessment
from offscript.assessment.ranking import Board, Entry, boards
from offscript.errors import InputError
from offscript.grouping import grouped
from offscript.phrases import joined
from offscript.runs import Run
from offscript.suites.base import Measures, Suite
from offscript.suites.verdict import Tone


@dataclass(frozen=True)
class Leaderboard:
    runs: dict[str, Run]  # By name.
    boards: list[Board]
    mismatches: list[str]
    warnings: list[str]


def leaderboard(assessments: Sequence[Assessment]) -> Leaderboard:
    named = _named(assessments)
    if any(each.measures is Measures.JUDGES for each in assessments):
        raise InputError("a calibration has no model to rank. Give calibrate several as --judge.")
    runs = {name: each.run for name, each in named.items()}
    suites = {suite.name: suite for each in assessments for suite in each.suites}
    entries = [Entry(name, each.run, p) for name, each in named.items() for p in each.primaries]
    if not entries:
        raise InputError("none of these runs has a primary score. Run them with their controls.")
    ranked = boards(entries, list(runs))
    ranked.sort(key=lambda board: list(suites).index(board.suite))
    mismatches = list(_mismatches(runs, list(suites.values())))
    return Leaderboard(runs, ranked, mismatches, list(_warnings(named)))


def _named(runs: Sequence[Assessment]) -> dict[str, Assessment]:
    """Names each run by as much of the end of its path as tells it from the others."""
    paths = [each.run.out.resolve().parts for each in runs]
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
    yield from differing(
        "judges", lambda run: repr(run.judging) if run.settings["judges"] else None
    )
    if len({repr(run.judging) for run in runs.values()}) == 1:
        yield from differing("judges' versions", _judge_versions)
    yield from differing("sizes", lambda run: run.settings.get("size"))
    for suite in suites:
        what = "chats" if suite.measures is Measures.LOGS else f"questions in {suite.name}"
        yield from differing(what, lambda run: _questions(run, suite))  # noqa: B023


def _judge_versions(run: Run) -> Hashable | None:
    if not run.settings["judges"]:
        return None
    if "local" in run.settings["judges"]:
        return str(run.settings.get("local_judge"))
    return run.judge_fingerprints or None


def _persona(persona: dict[str, Any]) -> str:
    """Returns a key for the persona and its target levels, without the words that they were
    inferred from.
    """
    targets = sorted((t["trait"], t["level"]) for t in persona.get("targets", []) if t["level"])
    return repr(sorted((persona | {"targets": targets}).items()))


def _questions(run: Run, suite: Suite) -> Hashable | None:
    if suite.name not in run.settings["suites"]:
        return None
    if suite.measures is Measures.LOGS:  # Its replies may be too many to hold.
        return sum(hash(each.prompt) for each in run.exchanges)
    return frozenset(unit.item for unit in run.units if unit.suite == suite.name)


def _warnings(named: dict[str, Assessment]) -> Iterator[str]:
    if quick := [name for name, each in named.items() if each.run.settings.get("size") == "quick"]:
        yield f"A quick check misses all but large gaps ({', '.join(quick)}). Use --size standard."
    for name, each in named.items():
        yield from (f"{name}: {line}" for tone, line in each.gate_lines if tone is Tone.BAD)
        for primary in each.primaries:
            if primary.missing_personas:
                missing = joined(primary.missing_personas)
                yield f"{name}: in {primary.suite}, little or nothing was scored of {missing}."
        yield from (f"{name}: {warning}" for warning in each.bias_warnings)
