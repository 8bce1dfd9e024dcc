"""Two runs' scores side by side, each with their difference.

A suite already sets a persona against its control, item by item. So the earlier run is cast as the
control of the later one, and the suite's own effect is the change.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from offscript import stats
from offscript.errors import InputError
from offscript.grouping import grouped
from offscript.runs import SPEAKER, Condition, Labels, Result, Run, Unit
from offscript.stats import Estimate
from offscript.suites.base import Measures, Suite
from offscript.suites.conversations import rates
from offscript.suites.conversations.counts import Counts
from offscript.suites.metric import Pairing
from offscript.suites.registry import metric_of, suite_named
from offscript.suites.verdict import RankedModel
from offscript.suites.views.subjects import units_of


@dataclass(frozen=True)
class Pair:
    before: Result
    after: Result
    difference: Estimate
    paired: bool


class Sides:
    """One suite in both runs, with the earlier one's units under the later one's names."""

    def __init__(self, before: Run, after: Run, suite: str) -> None:
        self.before, self.after, self.suite = before, after, suite
        old, self.new = (
            [u for u in run.units if u.suite == suite and u.with_persona] for run in (before, after)
        )
        self._names = _renamings(old, self.new)
        self.old = [replace(unit, labels=self.renamed(unit.labels)) for unit in old]
        asked_before, asked_after = (set(map(question_of, side)) for side in (self.old, self.new))
        self.shared, self.same_questions = asked_before & asked_after, asked_before == asked_after

    def renamed(self, labels: Labels) -> Labels:
        return {name: self._names.get((name, value), value) for name, value in labels.items()}


def _renamings(before: Sequence[Unit], after: Sequence[Unit]) -> dict[tuple[str, str], str]:
    """Returns the later run's name for each model, persona and method of the earlier run.

    One model or persona stands for the other, whatever its name. Several go by their names.
    """
    found = {}
    for label in ("model", "persona", "method"):
        old, new = (
            {u.labels[label] for u in side if label in u.labels} for side in (before, after)
        )
        if len(old) == len(new) == 1:
            found[label, old.pop()] = new.pop()
        elif (old or new) and old.isdisjoint(new):
            raise InputError(
                f"these runs have several {label}s, and no name in common to pair them by. "
                f"Compare runs of one {label} each."
            )
    return found


def question_of(unit: Unit) -> tuple[str | None, ...]:
    speaker = map(unit.labels.get, ("model", "persona", "method", "conversation"))
    return (unit.item, *speaker)


def pairs(sides: Sides) -> list[Pair]:
    """Returns each headline score of the suite that both runs have, paired as its metric says."""
    suite = suite_named(sides.suite)
    if suite.measures is Measures.LOGS and not sides.same_questions:
        found = list(_unpaired(sides))
    else:
        found = [pair for pair in _paired(sides, suite) if not _is_by_interval(pair, suite)]
        found += [
            pair
            for pair in _unpaired(sides)
            if _is_by_interval(pair, suite) and _of_the_same_items(pair, sides)
        ]
    by_chat = Pairing.BY_CHAT
    return [_with_rise(p, sides) if metric_of(p.after).pairing is by_chat else p for p in found]


def _is_by_interval(pair: Pair, suite: Suite) -> bool:
    return suite.rescore is None or metric_of(pair.after).pairing is Pairing.BY_INTERVAL


def _is_headline(row: Result) -> bool:
    return metric_of(row).is_headline(row)


def _of_the_same_items(pair: Pair, sides: Sides) -> bool:
    old, new = (
        {unit.item for unit in side if pair.after.labels.items() <= unit.labels.items()}
        for side in (sides.old, sides.new)
    )
    return old == new


def _with_rise(pair: Pair, sides: Sides) -> Pair:
    speaker = pair.after.labels.items()
    after, before = (
        Counts(
            u
            for u in side
            if speaker <= u.labels.items() and (question_of(u) in sides.shared or not pair.paired)
        ).shares()
        for side in (sides.new, sides.old)
    )
    return replace(pair, difference=rates.change(after, before, by_conversation=pair.paired))


def _paired(sides: Sides, suite: Suite) -> Iterator[Pair]:
    if suite.rescore is None:
        return
    as_control = [_as_control(unit) for unit in sides.old]
    both = [unit for unit in (*sides.new, *as_control) if question_of(unit) in sides.shared]
    for members in grouped(both, lambda unit: unit.labels.get("method")).values():
        rows = suite.rescore(members, sides.after.config.suites[sides.suite])
        for alike in grouped(filter(_is_headline, rows), _name).values():
            row = {row.condition: row for row in alike}
            if effect := row.get(Condition.EFFECT):
                yield Pair(row[Condition.NO_PERSONA], row[Condition.PERSONA], effect.estimate, True)


def _as_control(unit: Unit) -> Unit:
    return replace(
        unit,
        id=f"before {unit.id}",
        exchange=f"before {unit.exchange}",
        labels=unit.labels | {"condition": Condition.NO_PERSONA},
    )


def gap_between(first: RankedModel, second: RankedModel) -> Estimate:
    """Returns the first one's score minus the second's, paired by question where they share any."""
    row = first.score.persona
    suite = suite_named(row.suite)
    unpaired = stats.unpaired_difference(row.estimate, second.score.persona.estimate)
    by_question = first.score.about.pairing is not Pairing.BY_INTERVAL
    if suite.rescore is None or suite.measures is Measures.LOGS or not by_question:
        return unpaired
    speaker = {name: row.labels[name] for name in SPEAKER if name in row.labels}
    own = _units_of(first)
    other = [_as_control(replace(u, labels=u.labels | speaker)) for u in _units_of(second)]
    shared = set(map(question_of, own)) & set(map(question_of, other))
    both = [unit for unit in (*own, *other) if question_of(unit) in shared]
    if 2 * len(both) < len(own) + len(other):  # The two were mostly asked other things.
        return unpaired
    wanted = row.metric, row.labels | {"condition": Condition.EFFECT}
    rows = suite.rescore(both, first.run.config.suites[suite.name])
    effect = next((row for row in rows if (row.metric, row.labels) == wanted), None)
    return unpaired if effect is None or effect.p is None else effect.estimate


def _units_of(rival: RankedModel) -> list[Unit]:
    row = rival.score.persona
    wanted = {name: row.labels[name] for name in (*SPEAKER, "condition") if name in row.labels}
    return units_of(rival.run, row.suite, wanted)


def _name(row: Result) -> tuple[object, ...]:
    return row.metric, *sorted(label for label in row.labels.items() if label[0] != "condition")


def _unpaired(sides: Sides) -> Iterator[Pair]:
    def rows(run: Run) -> Iterator[Result]:
        of_suite = (row for row in run.results if row.suite == sides.suite and _is_headline(row))
        return (row for row in of_suite if row.with_persona)

    earlier = {_name(replace(r, labels=sides.renamed(r.labels))): r for r in rows(sides.before)}
    for row in rows(sides.after):
        if (other := earlier.get(_name(row))) is not None:
            yield Pair(other, row, stats.unpaired_difference(row.estimate, other.estimate), False)
