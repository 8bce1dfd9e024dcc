"""What a person is asked in the judges' place."""

import contextlib
import json
from collections.abc import Sequence
from functools import cache

from offscript.errors import InputError
from offscript.judges.llm.rubrics import rubric
from offscript.runs import Run, Unit
from offscript.suites.reviewing import LabelScale, ReplyScore, Reviewing
from offscript.suites.scenarios.definitions import GROUPS, NAME, OWN, PRIMARY
from offscript.suites.scenarios.files import TASKS, Exam, read_exams
from offscript.suites.scenarios.prompts import PublishedScenarioPrompts


def _rubric(run: Run, task: str) -> str:
    settings = run.config.suites[NAME]
    if task not in TASKS:
        return str(settings.get("rubrics", {}).get(task, f"Rate it on {task}."))
    return _published().criteria(task) if settings["published"] else rubric(task)


_published = cache(PublishedScenarioPrompts)


def _scale(run: Run, unit: Unit) -> LabelScale:
    question = f"Rate the answer from 1 to 5.\n{_rubric(run, unit.task)}"
    return LabelScale(question, dict.fromkeys(range(1, 6), ""))


def _scores(units: Sequence[Unit]) -> dict[str, ReplyScore]:
    (unit,) = units
    groups = (name for name, tasks in GROUPS.items() if unit.task in tasks)
    metrics = (PRIMARY, unit.task, *groups) if unit.task in TASKS else (OWN,)
    return {} if unit.value is None else dict.fromkeys(metrics, ReplyScore(unit.value))


REVIEWING = Reviewing(
    scale=_scale,
    scores=_scores,
    stratum=lambda unit, settings: (unit.persona_name, unit.task),
    shows_the_persona=True,
)


def task_of(unit: Unit) -> str | None:
    """Returns its task as `calibrate` names it."""
    return unit.task.removeprefix("persona_") if unit.task in TASKS else None


def columns(run: Run, units: Sequence[Unit]) -> list[dict[str, str]]:
    """Returns the rubric and the examples that the judges had, so that both rate alike."""
    exams: dict[str, Exam] = {}
    with contextlib.suppress(InputError):  # The user may have removed them.
        exams = {} if run.config.suites[NAME]["no_examples"] else read_exams(run.out, {})[0]
    wanted = {unit.exchange for unit in units}
    asked = {reply.id: reply.prompt for reply in run.exchanges if reply.id in wanted}

    def examples(unit: Unit) -> str:
        exam = exams.get(unit.persona_name)
        known = exam.examples.get(unit.task, {}) if exam else {}
        own = (
            five for question, five in known.items() if asked[unit.exchange].startswith(question)
        )
        return json.dumps(five, ensure_ascii=False) if (five := next(own, None)) else ""

    return [{"rubric": _rubric(run, unit.task), "examples": examples(unit)} for unit in units]
