"""From units to result rows, with no need to hold the units."""

from collections import defaultdict
from collections.abc import Iterable

from offscript.runs import Result, Unit
from offscript.suites.conversations.rates import Tally

_SPEAKER = ("model", "persona", "judge")


class Tallies:
    """One for each judge."""

    def __init__(self, units: Iterable[Unit] = ()) -> None:
        self._by_speaker: dict[tuple[tuple[str, str], ...], Tally] = defaultdict(Tally)
        self.add(units)

    def add(self, units: Iterable[Unit]) -> None:
        for unit in units:
            speaker = tuple((name, unit.labels[name]) for name in _SPEAKER if name in unit.labels)
            self._by_speaker[speaker].add(unit)

    def results(self) -> list[Result]:
        return [
            row
            for speaker, tally in self._by_speaker.items()
            for row in (*tally.overall(dict(speaker)), *tally.breakdown(dict(speaker)))
        ]
