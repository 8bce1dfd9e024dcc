"""Find out whether a language model stays in character, and where it stops."""

from importlib import import_module
from typing import TYPE_CHECKING

from offscript.errors import InputError, OffscriptError, Stopped

__all__ = [
    "Assessment",
    "Comparison",
    "Finding",
    "InputError",
    "Judge",
    "Metric",
    "OffscriptError",
    "Persona",
    "Result",
    "Run",
    "Stopped",
    "Suite",
    "assess",
    "audit",
    "calibrate",
    "check",
    "compare",
    "export",
    "report",
    "run",
    "sample",
    "show",
]

if TYPE_CHECKING:
    from offscript import runs as runs
    from offscript.api import audit, calibrate, check, compare, export, report, run, sample, show
    from offscript.assessment import Assessment, assess
    from offscript.inputs import Persona
    from offscript.judges import Judge
    from offscript.runs import Finding, Result, Run
    from offscript.runs.comparison import Comparison
    from offscript.suites import Metric, Suite
else:
    # Each name is imported on first use, so that `offscript --help` starts at once. Type checkers
    # must not see this function, or they would accept any name.
    _HOMES = {
        "Assessment": "offscript.assessment",
        "assess": "offscript.assessment",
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
        if name == "runs":
            return import_module("offscript.runs")
        if name not in __all__:
            raise AttributeError(f"module 'offscript' has no attribute {name!r}")
        return getattr(import_module(_HOMES.get(name, "offscript.api")), name)


def __dir__() -> list[str]:
    return __all__
