"""The suites that a run holds, each with the module that tells it."""

from types import ModuleType

from offscript.reporting import atomic, audit, calibration, drift, market, scenarios, survey
from offscript.reporting.verdicts import Verdict
from offscript.runs import Run


def views(run: Run) -> list[ModuleType]:
    return [
        view
        for view in (audit, atomic, scenarios, survey, drift, market, calibration)
        if view.SUITE in run.settings["suites"]
    ]


def verdicts_by_suite(run: Run) -> dict[str, list[Verdict]]:
    return {view.SUITE: view.verdicts(run) for view in views(run)}
