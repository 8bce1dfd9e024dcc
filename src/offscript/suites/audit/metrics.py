"""From units to result rows."""

from collections.abc import Sequence

from offscript.runs import Result, Unit
from offscript.suites.conversations import rates


def compute(units: Sequence[Unit]) -> list[Result]:
    return [
        row
        for labels, members in rates.by_speaker(units)
        for row in (*rates.overall(labels, members), *rates.breakdown(labels, members))
    ]
