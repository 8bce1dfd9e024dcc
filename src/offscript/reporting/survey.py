"""How the survey suite is told. Personas and real respondents each have their own telling."""

from collections.abc import Sequence
from types import ModuleType
from typing import Any

from offscript.reporting import survey_personas, survey_respondents
from offscript.reporting.verdicts import Verdict
from offscript.runs import Run

SUITE, TITLE = "survey", "A questionnaire"


def _telling(run: Run) -> ModuleType:
    of_personas = run.settings["suites"][SUITE]["primary"] == "on_target"
    return survey_personas if of_personas else survey_respondents


def verdicts(run: Run) -> list[Verdict]:
    return list(_telling(run).verdicts(run))


def page(run: Run, shown: Sequence[Verdict]) -> dict[str, Any]:
    telling = _telling(run)
    return {
        "of_personas": telling is survey_personas,
        **telling.page(run, shown),
    }
