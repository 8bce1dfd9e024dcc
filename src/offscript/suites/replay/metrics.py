"""From marked replies to result rows. Each case counts equally, and chats are the clusters."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from offscript.grouping import grouped
from offscript.runs import Condition, Result, Unit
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
                results += rows_of(metric, by_origin[origin], labels)
            for case, own in grouped(by_origin.get(origin, ()), lambda r: r.labels["case"]).items():
                # Within one case, it is the samples that are independent.
                samples = [replace(r, item=str(r.run), cluster=str(r.run)) for r in own]
                rows = rows_of(metric, samples, labels | {"case": case})
                results += (replace(row, clustered_by="run") for row in rows)
    return results


def _replies(units: Sequence[Unit]) -> Iterator[Unit]:
    new = (unit for unit in units if unit.condition != Condition.LOGGED)
    for reply in grouped(new, lambda unit: (unit.exchange, unit.labels.get("judge"))).values():
        whole = as_one_unit(reply)
        yield replace(whole, value=None, reason=UNSEEN) if UNSEEN in reply[0].detail else whole
