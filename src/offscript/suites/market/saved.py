"""The authors' trajectories as units, with no call to a model."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from offscript.runs import Condition
from offscript.suites.market.markets import Day
from offscript.suites.market.protocol import EXPOSURES, record
from offscript.suites.market.trajectories import Trajectory, longest
from offscript.suites.replies import Scored


def from_trajectories(trajectories: list[Trajectory]) -> Iterator[Scored]:
    runs = Counter[tuple[str, ...]]()
    for each in trajectories:
        who = {"persona": each.persona, "condition": Condition.PERSONA} if each.persona else {}
        labels = {"model": each.model, "method": each.method, "asset": each.symbol}
        labels |= who or {"condition": Condition.NO_PERSONA}
        key = tuple(labels.values())
        for date, price in longest(trajectories, each).closes.items():
            row = each.days.get(date)
            day = Day(date=date, shown=str(date), price=price)
            text = row.get("rationale", "") if row else ""
            yield record(labels, runs[key], day, _fields(row), text=text)
        runs[key] += 1


def _fields(row: dict[str, str] | None) -> dict[str, Any]:
    if row is None:
        return {"reason": "missing", "detail": {"message": "the file ends before this day"}}
    action = row["action"].upper()
    if action not in EXPOSURES or row.get("parse status") == "fallback":
        return {"reason": "unreadable", "detail": {"message": "the file has no readable action"}}
    return {"value": float(EXPOSURES[action]), "detail": {}}
