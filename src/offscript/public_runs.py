"""Stored runs as a user's program gets them: able to show themselves, which takes `reporting`."""

import os
from dataclasses import replace
from typing import Any, TypeVar

from offscript.runs import Condition, Exchange, Finding, Result, Run, Unit, folder
from offscript.runs.comparison import Comparison
from offscript.runs.review import Review

__all__ = [
    "Comparison",
    "Condition",
    "Exchange",
    "Finding",
    "Result",
    "Review",
    "Run",
    "Unit",
    "read_run",
]

Shown = TypeVar("Shown", Run, Comparison, Review)


def read_run(path: str | os.PathLike[str]) -> Run:
    """Opens a finished run, from its folder or any file in it. Nothing there is changed."""
    return displayable(folder.read_run(path))


def displayable(outcome: Shown) -> Shown:
    """Returns a copy that shows the terminal's summary in a notebook and in a failed test."""
    from offscript.reporting.in_python import SummaryDisplay  # See api/preloading.py.

    changes: dict[str, Any] = {"display": SummaryDisplay()}
    if isinstance(outcome, Run) and outcome.review:
        changes["review"] = replace(outcome.review, **changes)
    return replace(outcome, **changes)
