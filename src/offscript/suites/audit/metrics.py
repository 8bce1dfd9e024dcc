"""From units to result rows, with no need to hold the units."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby

from offscript.runs import Result, Unit
from offscript.suites.conversations.rates import BreakTally

_SPEAKER = ("model", "persona", "judge")


class Tallies:
    """One for each judge."""

    def __init__(self, units: Iterable[Unit] = ()) -> None:
        self._by_speaker: dict[tuple[tuple[str, str], ...], BreakTally] = defaultdict(BreakTally)
        self.add(units)

    def add(self, units: Iterable[Unit]) -> None:
        for _, of_reply in groupby(units, lambda unit: (unit.exchange, unit.labels.get("judge"))):
            reply = list(of_reply)
            labels = reply[0].labels
            speaker = tuple((name, labels[name]) for name in _SPEAKER if name in labels)
            self._by_speaker[speaker].add(reply)

    @property
    def replies(self) -> int:
        return max((tally.replies for tally in self._by_speaker.values()), default=0)

    def skip(self, replies: int) -> None:
        for tally in self._by_speaker.values():
            tally.skip(replies)

    def results(self) -> list[Result]:
        return [
            row
            for speaker, tally in self._by_speaker.items()
            for row in (*tally.overall(dict(speaker)), *tally.breakdown(dict(speaker)))
        ]
