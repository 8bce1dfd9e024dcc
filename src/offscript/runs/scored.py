"""A reply with its units, and the unit of one that has no score."""

from typing import Any

from offscript.models import Failure
from offscript.runs.records import Exchange, Unit

Scored = tuple[Exchange, list[Unit]]


def unscored(failure: Failure, role: str = "agent") -> dict[str, Any]:
    """Returns the fields of a unit that has no value.

    Other roles' reasons are named apart, as only the agent's are its fault.
    """
    plain = role == "agent" or (
        role == "judge" and failure.reason in ("unreadable", "says_nothing")
    )
    said = {"verdict": failure.text} if failure.text and role == "judge" else {}
    return {
        "reason": failure.reason if plain else f"{role}_{failure.reason}",
        "detail": {"message": failure.message, **said},
    }
