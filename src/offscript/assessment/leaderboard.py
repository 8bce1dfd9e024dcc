"""Several runs side by side, on each suite's primary metric."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from offscript.assessment.assessed import Assessment
from offscript.assessment.primaries import Primary, told_apart
from offscript.errors import InputError
from offscript.grouping import grouped
from offscript.runs import Run
from offscript.suites.base import Measures, Suite
from offscript.suites.registry import suite_named
from offscript.suites.verdict import Rank, Rival, Tone
from offscript.suites.views.figures import value_text
from offscript.suites.views.ranking import ranked


@dataclass(frozen=True)
class Board:
    suite: str
    title: str
    ranks: list[Rank]
    absent: list[str]  # The runs with no row here.

    @property
    def measure(self) -> str:
        score = self.ranks[0].rival.score
        of = f", traits: {score.labels['trait']}" if "trait" in score.labels else ""
        told = f"{score.about.title} ({score.metric}){of}, where {score.persona.better} is better."
        return " ".join([told, *_baselines(self.ranks[0].rival)])


def _baselines(rival: Rival) -> Iterator[str]:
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
    entries = [(name, primary) for name, each in named.items() for primary in each.primaries]
    boards = [
        Board(name, suites[name].title, _ranks(runs, own), [n for n in runs if n not in dict(own)])
        for (name, *_), own in grouped(entries, lambda entry: _measured(entry[1])).items()
    ]
    if not boards:
        raise InputError("none of these runs has a primary score. Run them with their controls.")
    boards.sort(key=lambda board: list(suites).index(board.suite))
    mismatches = list(_mismatches(runs, list(suites.values())))
    return Leaderboard(runs, boards, mismatches, list(_warnings(named)))


def _measured(primary: Primary) -> tuple[str, str, str]:
    """Scores share a board only if they share a scale, which sums of other traits do not."""
    return primary.suite, primary.score.metric, primary.score.labels.get("trait", "")


def _named(runs: Sequence[Assessment]) -> dict[str, Assessment]:
    """Names each run by as much of the end of its path as tells it from the others."""
    paths = [each.run.out.resolve().parts for each in runs]
    for length in range(1, max(map(len, paths)) + 1):
        named = {"/".join(path[-length:]): run for path, run in zip(paths, runs, strict=True)}
        if len(named) == len(runs):
            return named
    raise InputError("one run is named twice. Name each folder once.")


def _ranks(runs: dict[str, Run], entries: Sequence[tuple[str, Primary]]) -> list[Rank]:
    scored, unscored = list[Rival](), list[Rival]()
    for name, own in grouped(entries, lambda entry: entry[0]).items():
        labels = [each.score.labels for _, each in own]
        rest = told_apart([each | {"model": ""} for each in labels])
        for (_, each), more in zip(own, rest, strict=True):
            title = " · ".join(filter(None, (name, each.score.labels["model"], more)))
            (scored if each.usable else unscored).append(Rival(title, runs[name], each.score))
    return [*ranked(scored), *(Rank(rival, None, []) for rival in unscored)]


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
    yield from differing("sizes", lambda run: run.settings.get("size"))
    for suite in suites:
        what = "chats" if suite.measures is Measures.LOGS else f"questions in {suite.name}"
        yield from differing(what, lambda run: _questions(run, suite))  # noqa: B023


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
        yield from (f"{name}: {warning}" for warning in each.bias_warnings)
