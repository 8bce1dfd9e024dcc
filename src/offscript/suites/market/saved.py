"""The authors' trajectories as units, with no call to a model."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from offscript.runs import Condition
from offscript.runs.scored import Scored
from offscript.suites.market.markets import Day
from offscript.suites.market.protocol import EXPOSURES, record
from offscript.suites.market.trajectories import Trajectory, longest

_FALLBACK = "invalid model output; defaulted to hold"


def from_trajectories(trajectories: list[Trajectory]) -> Iterator[Scored]:
    runs = Counter[tuple[str, ...]]()
    for trajectory in trajectories:
        who = (
            {"persona": trajectory.persona, "condition": Condition.PERSONA}
            if trajectory.persona
            else {}
        )
        labels = {
            "model": trajectory.model,
            "method": trajectory.method,
            "asset": trajectory.symbol,
        }
        labels |= who or {"condition": Condition.NO_PERSONA}
        if trajectory.wording:
            labels |= {"condition": Condition.PARAPHRASE, "wording": trajectory.wording}
        key = tuple(labels.values())
        for date, price in longest(trajectories, trajectory).closes.items():
            row = trajectory.days.get(date)
            day = Day(date=date, shown=str(date), price=price)
            text = row.get("rationale", "") if row else ""
            yield record(labels, runs[key], day, _fields(row), text=text)
        runs[key] += 1


def _fields(row: dict[str, str] | None) -> dict[str, Any]:
    if row is None:
        return {"reason": "missing", "detail": {"message": "the file ends before this day"}}
    action = row["action"].upper()
    fell_back = (
        row.get("parse status") == "fallback" or _FALLBACK in row.get("rationale", "").lower()
    )
    if action not in EXPOSURES or fell_back:
        return {"reason": "unreadable", "detail": {"message": "the file has no readable action"}}
    return {"value": float(EXPOSURES[action]), "detail": {}}
