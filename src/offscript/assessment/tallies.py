"""Counts of what became of each speaker's replies, from one pass over a run's units."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby

from offscript.grouping import grouped
from offscript.judges.kinds import STEPPING_OUT
from offscript.runs import SPEAKER, Finding, Labels, Unit

_WHOSE = (*SPEAKER, "condition")


@dataclass
class ReplyTally:
    """With several judges, a reply counts once for each."""

    replies: int = 0
    units: int = 0
    lost_replies: float = 0  # A reply that is partly lost counts in part.
    reasons: Counter[str] = field(default_factory=Counter)  # Of the lost units.
    rated_replies: int = 0  # Those in which some unit has a value.
    stepped_out: int = 0

    @property
    def lost_share(self) -> float:
        """The share that went unscored, of the units or of the replies, whichever is larger.

        A failed reply is one unit and a good one is many, so units alone would hide failures.
        """
        by_unit = self.reasons.total() / max(1, self.units)
        return max(by_unit, self.lost_replies / max(1, self.replies))

    def add(self, other: "ReplyTally") -> None:
        for name, count in vars(other).items():
            setattr(self, name, getattr(self, name) + count)


class ReplyTallies:
    def __init__(self, units: Iterable[Unit], findings: Iterable[Finding] = ()) -> None:
        stepping = SteppingOut(findings)
        self.by_speaker: dict[tuple[str, ...], ReplyTally] = defaultdict(
            ReplyTally
        )  # Its suite comes first.
        for reply in replies_in(unit for unit in units if "model" in unit.labels):
            for judge, seen in grouped(reply, lambda unit: unit.labels.get("judge")).items():
                whose = (seen[0].suite, *(seen[0].labels.get(name, "") for name in _WHOSE))
                tally = self.by_speaker[whose]
                whole = [unit for unit in seen if unit.reason != "cut"]
                lost = [str(unit.reason) for unit in whole if unit.lost]
                tally.replies += 1
                tally.units += len(whole)
                tally.lost_replies += len(lost) / max(1, len(whole))
                tally.reasons.update(lost)
                tally.rated_replies += any(unit.value is not None for unit in seen)
                tally.stepped_out += stepping.happens_in(reply, judge)

    def speakers(self) -> Iterator[tuple[str, Labels, ReplyTally]]:
        """Yields the suite, the labels and the tally of each speaker."""
        for (suite, *values), tally in self.by_speaker.items():
            named = zip(_WHOSE, values, strict=True)
            yield suite, {name: value for name, value in named if value}, tally

    def of(self, suite: str, labels: Mapping[str, str]) -> ReplyTally:
        """Returns the sum over all the speakers that have these labels."""
        wanted = [(n, labels[name]) for n, name in enumerate(_WHOSE, start=1) if name in labels]
        total = ReplyTally()
        for whose, tally in self.by_speaker.items():
            if whose[0] == suite and all(whose[place] == value for place, value in wanted):
                total.add(tally)
        return total


class SteppingOut:
    """Knows the replies in which the model dropped its part altogether."""

    def __init__(self, findings: Iterable[Finding]) -> None:
        stepping = (each for each in findings if each.kind in STEPPING_OUT)
        self._judge_by_unit = {each.unit: each.labels.get("judge") for each in stepping}

    def happens_in(self, reply: Iterable[Unit], judge: str | None) -> bool:
        """Says whether this judge found it, or it was so plain that no judge was needed."""
        found = (self._judge_by_unit[unit.id] for unit in reply if unit.id in self._judge_by_unit)
        return any(finder is None or judge in (None, finder) for finder in found)


def replies_in(units: Iterable[Unit]) -> Iterator[list[Unit]]:
    """Yields each reply's units.

    Those of a chat follow one another, so millions need not be held.
    """
    scattered: dict[str, list[Unit]] = defaultdict(list)
    for (exchange, in_chat), same in groupby(units, lambda unit: (unit.exchange, unit.in_chat)):
        if in_chat:
            yield list(same)
        else:
            scattered[exchange] += same
    yield from scattered.values()
