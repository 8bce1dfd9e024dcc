"""How the survey suite is told. Personas and real respondents each have their own telling."""

from collections.abc import Sequence
from types import ModuleType
from typing import Any

from offscript.runs import Run
from offscript.suites.survey import persona_view, respondent_view
from offscript.suites.survey.definitions import NAME
from offscript.suites.survey.scales import Scale
from offscript.suites.verdict import Verdict


def _telling(run: Run) -> ModuleType:
    of_personas = run.config.primary_of(NAME) == "on_target"
    return persona_view if of_personas else respondent_view


def verdicts(run: Run) -> list[Verdict]:
    return list(_telling(run).verdicts(run))


def page(run: Run, shown: Sequence[Verdict]) -> dict[str, Any]:
    telling = _telling(run)
    return {
        "scale": next((Scale.of(unit) for unit in run.units if unit.suite == NAME), Scale()),
        "of_personas": telling is persona_view,
        **telling.page(run, shown),
    }
