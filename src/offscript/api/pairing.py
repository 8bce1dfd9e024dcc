"""Two runs' scores side by side, each with their difference.

A suite already sets a persona against its control, item by item. So the earlier run is cast as the
control of the later one, and the suite's own effect is the change.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from offscript import stats
from offscript.api.gates import is_headline
from offscript.errors import InputError
from offscript.runs import Labels, Result, Run, Unit
from offscript.stats import Estimate
from offscript.suites.conversations import rates
from offscript.suites.conversations.counts import Counts
from offscript.suites.grouping import grouped


@dataclass(frozen=True)
class Pair:
    before: Result
    after: Result
    difference: Estimate
    paired: bool


def own_units(run: Run, suite: str) -> list[Unit]:
    return [u for u in run.units if u.suite == suite and u.labels["condition"] == "persona"]


def renamings(before: Sequence[Unit], after: Sequence[Unit]) -> dict[str, dict[str, str]]:
    """One model or persona stands for the other, whatever its name. Several go by their names."""
    found = {}
    for label in ("model", "persona", "method"):
        old, new = (
            {u.labels[label] for u in side if label in u.labels} for side in (before, after)
        )
        if len(old) == len(new) == 1:
            found[label] = {old.pop(): new.pop()}
        elif (old or new) and old.isdisjoint(new):
            raise InputError(
                f"these runs have several {label}s, and no name in common to pair them by. "
                f"Compare runs of one {label} each."
            )
    return found


def renamed(labels: Labels, names: Mapping[str, Mapping[str, str]]) -> Labels:
    return {label: names.get(label, {}).get(value, value) for label, value in labels.items()}


def question(unit: Unit) -> tuple[str | None, ...]:
    speaker = map(unit.labels.get, ("model", "persona", "method", "conversation"))
    return (unit.item, *speaker)


def aligned(before: Run, after: Run, suite: str) -> tuple[list[Unit], list[Unit]]:
    """Each run's units, the earlier ones under the later run's names."""
    old, new = own_units(before, suite), own_units(after, suite)
    names = renamings(old, new)
    return [replace(unit, labels=renamed(unit.labels, names)) for unit in old], new


def pairs(before: Run, after: Run, suite: str, package: Any) -> list[Pair]:
    old, new = aligned(before, after, suite)
    found = _pairs(before, after, suite, package, old, new)
    return [
        _with_rise(pair, old, new) if pair.after.metric == rates.PRIMARY else pair for pair in found
    ]


def _with_rise(pair: Pair, old: Sequence[Unit], new: Sequence[Unit]) -> Pair:
    speaker = pair.after.labels.items()
    shared = set(map(question, old)) & set(map(question, new))
    after, before = (
        Counts(
            u
            for u in side
            if speaker <= u.labels.items() and (question(u) in shared or not pair.paired)
        ).shares()
        for side in (new, old)
    )
    rise = rates.change(after, before, by_conversation=pair.paired)
    # Where nothing varies, t cannot say how large a change might have gone unseen.
    return replace(pair, difference=rise) if rise.low != rise.high else pair


def _pairs(
    before: Run, after: Run, suite: str, package: Any, old: list[Unit], new: list[Unit]
) -> list[Pair]:
    names = renamings(own_units(before, suite), new)
    asked_before, asked_after = set(map(question, old)), set(map(question, new))
    shared = asked_before & asked_after
    if suite == "audit" and asked_before != asked_after:
        return list(_unpaired(before, after, suite, names))
    if suite == "market":  # Its scores are of whole rollouts, which must be of the same days.

        def days(units: Sequence[Unit], pair: Pair) -> set[str]:
            return {u.item for u in units if pair.after.labels.items() <= u.labels.items()}

        return [p for p in _unpaired(before, after, suite, names) if days(old, p) == days(new, p)]
    as_control = [
        replace(
            unit,
            id=f"before {unit.id}",
            exchange=f"before {unit.exchange}",
            labels=unit.labels | {"condition": "no_persona"},
        )
        for unit in old
    ]
    both = [unit for unit in (*new, *as_control) if question(unit) in shared]
    settings, found = after.settings["suites"][suite], list[Pair]()
    for members in grouped(both, lambda unit: unit.labels.get("method")).values():
        rows = filter(is_headline, package.rescore(members, settings))
        for sides in grouped(rows, _name).values():
            by_condition = {row.labels["condition"]: row for row in sides}
            if "effect" in by_condition:
                before_row, after_row = by_condition["no_persona"], by_condition["persona"]
                found.append(Pair(before_row, after_row, _estimate(by_condition["effect"]), True))
    return found


def _name(row: Result) -> tuple[object, ...]:
    return row.metric, *sorted(each for each in row.labels.items() if each[0] != "condition")


def _estimate(row: Result) -> Estimate:
    return Estimate(value=row.value, low=row.low, high=row.high, clusters=row.clusters, p=row.p)


def _unpaired(
    before: Run, after: Run, suite: str, names: Mapping[str, Mapping[str, str]]
) -> Iterator[Pair]:
    def rows(run: Run) -> Iterator[Result]:
        own = (r for r in run.results if r.suite == suite and r.labels["condition"] == "persona")
        return filter(is_headline, own)

    earlier = {_name(replace(r, labels=renamed(r.labels, names))): r for r in rows(before)}
    for row in rows(after):
        if (other := earlier.get(_name(row))) is not None:
            difference = stats.unpaired_difference(_estimate(row), _estimate(other))
            yield Pair(other, row, difference, False)
