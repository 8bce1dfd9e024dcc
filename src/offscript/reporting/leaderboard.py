"""Several runs side by side, on each suite's primary metric."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from offscript.errors import InputError
from offscript.reporting.figures import value_text
from offscript.reporting.primaries import Primary, primaries, told_apart
from offscript.reporting.ranking import Rank, Rival, ranked
from offscript.reporting.verdicts import gate_lines
from offscript.reporting.views import views
from offscript.runs import Run
from offscript.suites.grouping import grouped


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
        told = (
            f"{score.about['name']} ({score.metric}){of}, where {score.persona.better} is better."
        )
        return " ".join([told, *_baselines(self.ranks[0].rival)])


def _baselines(rival: Rival) -> Iterator[str]:
    """The best of several models may still be no better than using none."""
    own = rival.score.persona
    figures = [
        f"{row.labels['condition'].removeprefix('baseline:')} {value_text(row)}"
        for row in rival.run.results
        if (row.metric, row.labels.get("trait")) == (own.metric, own.labels.get("trait"))
        and row.labels["condition"].startswith("baseline:")
    ]
    if figures:
        yield f"With no model, on the people of the first row: {', '.join(figures)}."


@dataclass(frozen=True)
class Leaderboard:
    runs: dict[str, Run]  # By name.
    boards: list[Board]
    mismatches: list[str]
    warnings: list[str]


def leaderboard(runs: Sequence[Run]) -> Leaderboard:
    named = _named(runs)
    titles = {view.SUITE: view.TITLE for run in runs for view in views(run)}
    if "calibrate" in titles:
        raise InputError("a calibration has no model to rank. Give calibrate several as --judge.")
    entries = [(name, each) for name, run in named.items() for each in primaries(run)]
    boards = [
        Board(suite, titles[suite], _ranks(named, own), [n for n in named if n not in dict(own)])
        for (suite, *_), own in grouped(entries, lambda entry: _measured(entry[1])).items()
    ]
    if not boards:
        raise InputError("none of these runs has a primary score. Run them with their controls.")
    boards.sort(key=lambda board: list(titles).index(board.suite))
    return Leaderboard(
        named, boards, list(_mismatches(named, list(titles))), list(_warnings(named))
    )


def _measured(primary: Primary) -> tuple[str, str, str]:
    """Scores share a board only if they share a scale, which sums of other traits do not."""
    return primary.suite, primary.score.metric, primary.score.labels.get("trait", "")


def _named(runs: Sequence[Run]) -> dict[str, Run]:
    """By as much of the end of their paths as tells them apart."""
    paths = [run.out.resolve().parts for run in runs]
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


def _mismatches(runs: dict[str, Run], suites: Sequence[str]) -> Iterator[str]:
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
        what = "chats" if suite == "audit" else f"questions in {suite}"
        yield from differing(what, lambda run: _questions(run, suite))  # noqa: B023


def _persona(persona: dict[str, Any]) -> str:
    """With its target levels, which may be inferred, but not the words they were inferred from."""
    targets = sorted((t["trait"], t["level"]) for t in persona.get("targets", []) if t["level"])
    return repr(sorted((persona | {"targets": targets}).items()))


def _questions(run: Run, suite: str) -> Hashable | None:
    if suite not in run.settings["suites"]:
        return None
    if suite == "audit":  # Its replies may be too many to hold.
        return sum(hash(each.prompt) for each in run.exchanges)
    return frozenset(unit.item for unit in run.units if unit.suite == suite)


def _warnings(runs: dict[str, Run]) -> Iterator[str]:
    if quick := [name for name, run in runs.items() if run.settings.get("size") == "quick"]:
        yield f"A quick check misses all but large gaps ({', '.join(quick)}). Use --size standard."
    for name, run in runs.items():
        yield from (f"{name}: {line}" for tone, line in gate_lines(run) if tone == "bad")
        yield from (f"{name}: {each}" for each in run.warnings if each.startswith("BIAS"))
