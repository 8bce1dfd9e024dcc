"""Counts of what became of each speaker's replies."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from offscript.grouping import grouped
from offscript.judges.kinds import STEPPING_OUT
from offscript.runs import SPEAKER, Finding, Labels, ReplyTally, Unit
from offscript.runs.records import speaker_in

_TALLIED_BY = (*SPEAKER, "condition")


def tally_replies(replies: Iterable[list[Unit]], findings: Iterable[Finding]) -> list[ReplyTally]:
    """Returns a tally for each suite, speaker and condition, from the units of each reply."""
    stepping = SteppingOut(findings)
    tallies: dict[tuple[str | None, ...], ReplyTally] = {}
    for units in replies:
        reply = [unit for unit in units if "model" in unit.labels]
        for judge, judged in grouped(reply, lambda unit: unit.labels.get("judge")).items():
            suite, labels = judged[0].suite, judged[0].labels
            if (key := (suite, *map(labels.get, _TALLIED_BY))) not in tallies:
                speaker = {name: labels[name] for name in _TALLIED_BY if name in labels}
                tallies[key] = ReplyTally(suite=suite, labels=speaker)
            tally = tallies[key]
            whole = [unit for unit in judged if unit.reason != "cut"]
            lost = [str(unit.reason) for unit in whole if unit.lost]
            tally.replies += 1
            tally.units += len(whole)
            tally.lost_replies += len(lost) / max(1, len(whole))
            tally.rated_replies += any(unit.value is not None for unit in judged)
            tally.stepped_out += stepping.happens_in(reply, judge)
            for reason in lost:
                tally.unscored_reasons[reason] = tally.unscored_reasons.get(reason, 0) + 1
    return list(tallies.values())


def total_tally(tallies: Sequence[ReplyTally], suite: str, labels: Labels) -> ReplyTally:
    """Returns the sum of the tallies of all the speakers that have these labels."""
    wanted = speaker_in(labels)
    total, reasons = ReplyTally(suite=suite, labels=wanted), Counter[str]()
    for tally in tallies:
        if tally.suite == suite and wanted.items() <= tally.labels.items():
            reasons.update(tally.unscored_reasons)
            for count in ("replies", "units", "lost_replies", "rated_replies", "stepped_out"):
                setattr(total, count, getattr(total, count) + getattr(tally, count))
    total.unscored_reasons = dict(reasons)
    return total


class SteppingOut:
    """The replies in which the model left its character altogether."""

    def __init__(self, findings: Iterable[Finding]) -> None:
        stepping = (finding for finding in findings if finding.kind in STEPPING_OUT)
        self._judge_by_unit = {finding.unit: finding.labels.get("judge") for finding in stepping}

    def happens_in(self, reply: Iterable[Unit], judge: str | None) -> bool:
        """True if this judge, or an exact check, found that the reply steps out."""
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
