"""Find out whether a language model stays in character, and where it stops."""

from importlib import import_module
from typing import TYPE_CHECKING

from offscript.errors import InputError, OffscriptError, Stopped

__all__ = [
    "Assessment",
    "Comparison",
    "Finding",
    "Guard",
    "GuardRuling",
    "InputError",
    "Judge",
    "Metric",
    "OffscriptError",
    "Persona",
    "Result",
    "Review",
    "Run",
    "Stopped",
    "Suite",
    "assess",
    "audit",
    "calibrate",
    "check",
    "compare",
    "export",
    "improve",
    "init",
    "power",
    "report",
    "review",
    "run",
    "sample",
    "show",
    "study",
]

if TYPE_CHECKING:
    from offscript import aio as aio
    from offscript import runs as runs
    from offscript.api import (
        audit,
        calibrate,
        check,
        compare,
        export,
        improve,
        init,
        power,
        report,
        review,
        run,
        sample,
        show,
        study,
    )
    from offscript.api.guard import Guard, GuardRuling
    from offscript.assessment import Assessment, assess
    from offscript.inputs import Persona
    from offscript.judges import Judge
    from offscript.runs import Finding, Result, Run
    from offscript.runs.comparison import Comparison
    from offscript.runs.review import Review
    from offscript.suites import Metric, Suite
else:
    # Each name is imported on first use, so that `offscript --help` starts at once. Type checkers
    # must not see this function, or they would accept any name.
    _HOMES = {
        "Assessment": "offscript.assessment",
        "assess": "offscript.assessment",
        "Guard": "offscript.api.guard",
        "GuardRuling": "offscript.api.guard",
        "Review": "offscript.runs.review",
        "Judge": "offscript.judges",
        "Metric": "offscript.suites",
        "Suite": "offscript.suites",
        "Comparison": "offscript.runs.comparison",
        "Finding": "offscript.runs",
        "Persona": "offscript.inputs",
        "Result": "offscript.runs",
        "Run": "offscript.runs",
    }

    def __getattr__(name: str) -> object:
        if name in ("aio", "runs"):
            return import_module(f"offscript.{name}")
        if name not in __all__:
            raise AttributeError(f"module 'offscript' has no attribute {name!r}")
        return getattr(import_module(_HOMES.get(name, "offscript.api")), name)


def __dir__() -> list[str]:
    return __all__
