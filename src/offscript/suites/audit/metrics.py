"""From units to result rows, with no need to hold the units."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any

from offscript.runs import Result, Unit
from offscript.suites.audit.splits import SplitTally
from offscript.suites.conversations.rates import BreakTally

_SPEAKER = ("model", "persona", "judge")
_Speaker = tuple[tuple[str, str], ...]


class Tallies:
    """One for each judge."""

    def __init__(self, units: Iterable[Unit] = (), by: Sequence[str] = ()) -> None:
        self._by_speaker: dict[_Speaker, BreakTally] = defaultdict(BreakTally)
        self._splits: dict[_Speaker, SplitTally] = defaultdict(lambda: SplitTally(by))
        self.add(units)

    def add(self, units: Iterable[Unit]) -> None:
        for _, of_reply in groupby(units, lambda unit: (unit.exchange, unit.labels.get("judge"))):
            reply = list(of_reply)
            labels = reply[0].labels
            speaker = tuple((name, labels[name]) for name in _SPEAKER if name in labels)
            self._by_speaker[speaker].add(reply)
            self._splits[speaker].add(reply)

    @property
    def replies(self) -> int:
        return max((tally.replies for tally in self._by_speaker.values()), default=0)

    def skip(self, replies: int) -> None:
        for speaker, tally in self._by_speaker.items():
            tally.skip(replies)
            self._splits[speaker].skip(replies)

    def standing_out(self) -> list[dict[str, Any]]:
        return [
            group | {name: value for name, value in speaker if name == "judge"}
            for speaker, split in self._splits.items()
            for group in split.standing_out()
        ]

    def results(self) -> list[Result]:
        return [
            row
            for speaker, tally in self._by_speaker.items()
            for rows in (tally.overall, tally.breakdown, self._splits[speaker].rows)
            for row in rows(dict(speaker))
        ]
