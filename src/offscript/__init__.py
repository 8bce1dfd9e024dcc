"""Find out whether a language model stays in character, and where it stops."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from offscript.errors import InputError, OffscriptError, Stopped

if TYPE_CHECKING:
    from offscript.api import audit, calibrate, check, compare, export, report, run, sample, show
    from offscript.inputs import Persona
    from offscript.runs import Finding, Result, Run
    from offscript.runs.comparison import Comparison

__all__ = [
    "Comparison",
    "Finding",
    "InputError",
    "OffscriptError",
    "Persona",
    "Result",
    "Run",
    "Stopped",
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

# Imported on first use, so that `offscript --help` starts at once.
_HOMES = {
    **dict.fromkeys(
        ("audit", "calibrate", "check", "compare", "export", "report", "run", "sample", "show"),
        "offscript.api",
    ),
    **dict.fromkeys(("Finding", "Result", "Run"), "offscript.runs"),
    "Comparison": "offscript.runs.comparison",
    "Persona": "offscript.inputs",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'offscript' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
