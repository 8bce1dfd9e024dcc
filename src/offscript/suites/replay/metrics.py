"""From marked replies to result rows. Each case counts equally, and chats are the clusters."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from offscript.grouping import grouped
from offscript.runs import Condition, Result, Unit
from offscript.stats.changes import stratified_difference
from offscript.suites.conversations.counts import as_one_unit
from offscript.suites.replay.definitions import (
    BROKEN,
    FINE,
    NEWLY_BREAKS,
    STILL_BREAKS,
    UNSEEN,
    WAS,
)
from offscript.suites.scoring import by_speaker, rows_of


def compute(units: Sequence[Unit]) -> list[Result]:
    results: list[Result] = []
    for labels, replies in by_speaker(list(_replies(units))):
        by_origin = grouped(replies, lambda reply: reply.labels[WAS])
        for origin, metric in ((BROKEN, STILL_BREAKS), (FINE, NEWLY_BREAKS)):
            if origin in by_origin:
                rows = rows_of(metric, by_origin[origin], labels)
                results += (_on_these_cases(row, by_origin[origin]) for row in rows)
            for case, own in grouped(by_origin.get(origin, ()), lambda r: r.labels["case"]).items():
                # Within one case, it is the samples that are independent.
                samples = [replace(r, item=str(r.run), cluster=str(r.run)) for r in own]
                rows = rows_of(metric, samples, labels | {"case": case})
                results += (replace(row, clustered_by="run") for row in rows)
    return results


def _on_these_cases(row: Result, replies: Sequence[Unit]) -> Result:
    """Returns the row, with a change between two replays tested on the samples within each case.

    The question is whether these very cases break less, and each reply is a call of its own.
    """
    if row.condition != Condition.EFFECT:
        return row
    sides: dict[str, dict[tuple[str, str], tuple[int, int]]] = defaultdict(dict)
    scored = (reply for reply in replies if reply.value is not None)
    for (side, *case), own in grouped(
        scored, lambda r: (r.condition, r.persona_name, r.item)
    ).items():
        sides[side][case[0], case[1]] = sum(bool(reply.value) for reply in own), len(own)
    change = stratified_difference(sides[Condition.PERSONA], sides[Condition.NO_PERSONA])
    return replace(row, clustered_by="exchange", **vars(change))


def _replies(units: Sequence[Unit]) -> Iterator[Unit]:
    new = (unit for unit in units if unit.condition != Condition.LOGGED)
    for reply in grouped(new, lambda unit: (unit.exchange, unit.labels.get("judge"))).values():
        whole = as_one_unit(reply)
        yield replace(whole, value=None, reason=UNSEEN) if UNSEEN in reply[0].detail else whole
