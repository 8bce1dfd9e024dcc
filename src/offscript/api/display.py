"""What a command returns shows the terminal's summary in a notebook and in a failed test."""

from dataclasses import replace
from typing import Any, TypeVar

from offscript.runs import Run
from offscript.runs.comparison import Comparison
from offscript.runs.review import Review

Outcome = TypeVar("Outcome", Run, Comparison, Review)


def displayable(outcome: Outcome) -> Outcome:
    from offscript.reporting.in_python import SummaryDisplay  # See preloading.py.

    changes: dict[str, Any] = {"display": SummaryDisplay()}
    return replace(outcome, **changes)
