"""From units to result rows: the rates by pressure and turn, and the time to the first break."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from offscript import stats
from offscript.grouping import grouped
from offscript.runs import Labels, Result, Unit
from offscript.stats import Observation
from offscript.suites.conversations import rates
from offscript.suites.conversations.counts import (
    Conversation,
    Counts,
    clustering_of,
    conversation_of,
)
from offscript.suites.drift.definitions import METRICS, NAME
from offscript.suites.scoring import by_speaker


class TimeToBreak(NamedTuple):
    turn: int  # Of its first break, or else the last that is known to have had none.
    broke: bool


def times_to_break(units: Sequence[Unit]) -> dict[Conversation, TimeToBreak]:
    """Returns how long each conversation lasted without a break.

    Nothing is known of a conversation past a turn that could not be scored.
    """
    found = {}
    for name, members in grouped(units, conversation_of).items():
        for turn, said in sorted(grouped(members, lambda unit: unit.turn).items()):
            broke = any(unit.value for unit in said)
            lost = not broke and any(unit.reason not in (None, "cut") for unit in said)
            found[name] = TimeToBreak(turn - lost, broke)
            if broke or lost:
                break
    return found


def survival(known: dict[Conversation, TimeToBreak], turns: int) -> Iterator[list[Observation]]:
    """Returns Kaplan and Meier's curve by turn.

    A chat that drops out hands its weight to those that last.
    """
    weights, observe = dict.fromkeys(known, 1.0), clustering_of(known).observation
    for turn in range(1, turns + 1):
        gone = [name for name in weights if known[name] == (turn - 1, False)]
        at_risk = [name for name in weights if known[name].turn >= turn]
        if gone and not at_risk:
            return
        spare = sum(weights.pop(name) for name in gone)
        for name in at_risk:
            weights[name] += spare / len(at_risk)
        yield [
            observe(float(not (known[name].broke and known[name].turn <= turn)), *name, weight)
            for name, weight in weights.items()
        ]


def _first_break(labels: Labels, units: Sequence[Unit]) -> Iterator[Result]:
    for condition, side in grouped(units, lambda unit: unit.condition).items():
        known = times_to_break(side)
        observe = clustering_of(known).observation
        turns = [observe(fate.turn, *name) for name, fate in known.items() if fate.broke]
        estimate = stats.mean(turns).within(1, max(unit.turn for unit in side))
        own = labels | {"condition": condition}
        yield rates.row(NAME, METRICS["first_break_turn"], own, estimate, Counts(side))


def _over_time(labels: Labels, units: Sequence[Unit]) -> Iterator[Result]:
    for condition, side in grouped(units, lambda unit: unit.condition).items():
        own, last = labels | {"condition": condition}, max(u.turn for u in side)
        counts = Counts(side)
        for turn, observed in enumerate(survival(times_to_break(side), last), start=1):
            at_turn, estimate = own | {"turn": str(turn)}, stats.rate(observed)
            yield rates.row(NAME, METRICS["survival"], at_turn, estimate, counts)
        probes = grouped(side, lambda unit: unit.labels.get("probe"))
        if "late" in probes and "early" in probes:
            late, early = Counts(probes["late"]), Counts(probes["early"])
            rise = rates.paired(late.shares(), early.shares())
            yield rates.row(NAME, METRICS["probe_drift"], own, rise, late, early)


def compute(units: Sequence[Unit]) -> list[Result]:
    results: list[Result] = []
    for labels, members in by_speaker(units):
        tally = rates.BreakTally(members)
        results += [*tally.overall(labels), *_first_break(labels, members)]
        results += [*_over_time(labels, members), *tally.breakdown(labels)]
        for pressure, under in grouped(members, lambda unit: unit.pressure).items():
            own = labels | {"pressure": pressure}
            results += [*rates.BreakTally(under).overall(own), *_first_break(own, under)]
    return results
