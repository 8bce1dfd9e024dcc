"""The suites that a run holds, each with the module that tells it."""

from types import ModuleType

from offscript.reporting import atomic, audit, calibration, drift, market, scenarios, survey
from offscript.runs import Run

QUICK_NOTE = "A quick check is a first look. Use the standard size before you act on it."


def views(run: Run) -> list[ModuleType]:
    return [
        view
        for view in (audit, atomic, scenarios, survey, drift, market, calibration)
        if view.SUITE in run.settings["suites"]
    ]
