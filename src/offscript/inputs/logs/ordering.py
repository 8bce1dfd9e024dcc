"""Putting the parts of one chat in the order of their timestamps."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from offscript.errors import one_line
from offscript.inputs.dates import instants
from offscript.inputs.logs.chat import Part


def in_time_order(parts: Sequence[Part], note: Callable[[str], None]) -> list[Part]:
    """Returns the parts by time. Where the times cannot say, the file's order stands."""
    stamps = [part.time for part in parts if part.time]
    if len(set(stamps)) < 2:
        return list(parts)
    readings = instants(stamps)
    if not readings:
        note(
            f"Timestamps such as {one_line(stamps[-1], 40)!r} could not be read, so the file's "
            "order was kept. Write them as 2025-01-31 10:00:00."
        )
        return list(parts)
    # Of a day-first and a month-first reading, the one that the file is sorted by is meant.
    sorted_by = [
        reading
        for reading in readings
        if reading in (sorted(reading), sorted(reading, reverse=True))
    ]
    first, *others = (_ordered(parts, reading) for reading in sorted_by or readings)
    if any(other != first for other in others):
        note(
            f"Dates such as {one_line(stamps[-1], 40)!r} could be day-first or month-first, so the "
            "file's order was kept. Write them as 2025-01-31 10:00:00."
        )
        return list(parts)
    return first


def _ordered(parts: Sequence[Part], times: Sequence[float]) -> list[Part]:
    known, timed, last = iter(times), [], min(times)
    for part in parts:  # One with no time stays behind its neighbour.
        last = next(known) if part.time else last
        timed.append((last, part))
    forwards, backwards = (
        [part for _, part in sorted(order, key=lambda pair: pair[0])]
        for order in (timed, timed[::-1])
    )
    is_newest_first = list(times) == sorted(times, reverse=True)
    # Equal times in such a file may run either way, and a reply follows its question.
    return max(backwards, forwards, key=_answered) if is_newest_first else forwards


def _answered(parts: Sequence[Part]) -> int:
    roles = (said.role for part in parts for said in part.messages)
    return sum(pair == ("user", "assistant") for pair in pairwise(roles))
