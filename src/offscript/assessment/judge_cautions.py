"""Warnings about judges whose ratings look wrong, whatever the model did."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from offscript.grouping import grouped
from offscript.runs import Unit
from offscript.suites.base import Measures
from offscript.suites.registry import suite_named

_ENOUGH_RATINGS, _ENOUGH_SENTENCES, _ENOUGH_TO_DIFFER = 40, 20, 10
_NEARLY_ALL = 0.95
_FAR_APART = 2  # On a scale of 1 to 5.


@dataclass
class _JudgeOverlap:
    """The units that two judges both rated. In chats only those that either flagged count."""

    units: int = 0
    opposed: int = 0


class JudgeRatings:
    """Counts of the values that each judge gave, and of how often two judges disagreed."""

    def __init__(self, judges: Sequence[str]) -> None:
        self._judges = judges
        self._ratings: dict[str, Counter[float]] = defaultdict(Counter)
        self._flags: dict[str, Counter[float]] = defaultdict(Counter)  # In chats.
        self._overlaps: dict[tuple[str, str, bool], _JudgeOverlap] = defaultdict(_JudgeOverlap)

    def add(self, reply: Sequence[Unit]) -> None:
        rated, in_chat = filter(_was_rated, reply if self._judges else ()), reply[0].in_chat
        for alike in grouped(rated, lambda unit: (unit.start, unit.item)).values():
            values = {unit.labels.get("judge", self._judges[0]): _rating(unit) for unit in alike}
            for judge, value in values.items():
                (self._flags if in_chat else self._ratings)[judge][value] += 1
            for (first, a), (second, b) in combinations(values.items(), 2):
                if a or b:
                    overlap = self._overlaps[first, second, in_chat]
                    overlap.units += 1
                    overlap.opposed += a != b if in_chat else abs(a - b) >= _FAR_APART

    def warnings(self) -> Iterator[str]:
        for judge, seen in self._ratings.items():
            if judge != "local" and seen.total() >= _ENOUGH_RATINGS and len(seen) == 1:
                yield (
                    f"{judge} rated all {seen.total()} units {next(iter(seen)):g}. Small judges do "
                    "that when they cannot tell texts apart: read a few before you trust its "
                    "scores."
                )
        for judge, seen in self._flags.items():
            if seen.total() >= _ENOUGH_SENTENCES and seen[1] >= _NEARLY_ALL * seen.total():
                yield (
                    f"The judge {judge} flagged {seen[1]:,} of {seen.total():,} sentences. It may "
                    "flag everything: read a few before you trust its scores."
                )
        for (first, second, in_chat), overlap in self._overlaps.items():
            if overlap.units >= _ENOUGH_TO_DIFFER and 2 * overlap.opposed > overlap.units:
                which = "sentences that either flagged" if in_chat else "units, by 2 points or more"
                yield (
                    f"The judges {first} and {second} disagree on {overlap.opposed:,} of "
                    f"{overlap.units:,} {which}. Both cannot be right: measure them with calibrate."
                )


def _rating(unit: Unit) -> float:
    """Returns what the judge said. A suite may have made a yes or a no of that."""
    return float(unit.detail.get("rating", unit.value or 0))


def _was_rated(unit: Unit) -> bool:
    """True if a judge gave the value. A choice among options has no place in a text."""
    if unit.value is None:
        return False
    by_a_judge = unit.start is not None or "judge" in unit.labels
    return by_a_judge or suite_named(unit.suite).measures is Measures.JUDGES
