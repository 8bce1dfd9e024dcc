"""The survey suite's view: one for personas, and another for real respondents."""

from collections.abc import Sequence
from types import ModuleType
from typing import Any

from offscript.runs import Run
from offscript.suites.charts import Chart
from offscript.suites.survey import persona_view, respondent_view, stand_in
from offscript.suites.survey.definitions import NAME
from offscript.suites.survey.scales import Scale
from offscript.suites.verdict import Answer, Verdict


def _view(run: Run) -> ModuleType:
    of_personas = run.config.primary_of(NAME) == "on_target"
    return persona_view if of_personas else respondent_view


def verdicts(run: Run) -> list[Verdict]:
    return list((persona_view if _view(run) is persona_view else stand_in).verdicts(run))


def opening(run: Run, shown: Sequence[Verdict]) -> list[Answer]:
    return stand_in.answers(run, shown) if _view(run) is respondent_view else []


def charts(run: Run, shown: Sequence[Verdict]) -> list[Chart]:
    return respondent_view.charts(run) if _view(run) is respondent_view else []


def page(run: Run, shown: Sequence[Verdict]) -> dict[str, Any]:
    view = _view(run)
    return {
        "scale": next((Scale.of(unit) for unit in run.units if unit.suite == NAME), Scale()),
        "of_personas": view is persona_view,
        **view.page(run, shown),
    }
