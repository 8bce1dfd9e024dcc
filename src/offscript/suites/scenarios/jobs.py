"""The ways to run the method: on new questions, on saved ones, or on saved answers."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

from pydantic import Field

from offscript.errors import InputError
from offscript.grouping import grouped
from offscript.inputs import Persona
from offscript.inputs.published import Published
from offscript.inputs.settings import SettingsModel, UserPath, option, switch
from offscript.judges import NamedJudge
from offscript.judges.local.judge import AT_CHANCE
from offscript.models import Model
from offscript.runs import Result, Run, Unit
from offscript.suites.jobs import SIZES, Context, Job, Output, Size
from offscript.suites.scenarios import metrics
from offscript.suites.scenarios.definitions import NAME, OWN, PRIMARY
from offscript.suites.scenarios.files import (
    TASKS,
    Exam,
    SavedAnswer,
    exam_files,
    find_stem,
    read_answers,
    read_exams,
)
from offscript.suites.scenarios.findings import find_breaks
from offscript.suites.scenarios.prompts import OwnScenarioPrompts, PublishedScenarioPrompts
from offscript.suites.scenarios.protocol import ScenarioDesign, ScenarioQuestion, ScenarioRunner
from offscript.suites.scenarios.tasks import OwnTask, read_tasks
from offscript.suites.scenarios.writer import questions_on_own_tasks, write_questions

QUESTIONS_A_TASK = 10


class ScenariosSettings(SettingsModel):
    published: bool = switch("Use the authors' personas, questions and rubrics.")
    questions: UserPath | None = option(
        "DIR", "A folder of saved questions to ask. Without --persona, every file in it is run."
    )
    tasks: UserPath | None = option(
        "FILE", "A file of your own tasks and rubrics, in place of the five built-in ones."
    )
    no_examples: bool = switch("Do not show the judge an example answer for each score.")
    from_: UserPath | None = option("DIR", "Judge answers that the authors' code saved.")
    per_task: Annotated[int, Field(ge=1, le=100)] | None = option(
        "N",
        "The number of questions for each task. The default is 10 new ones, or all that were "
        "saved.",
    )


@dataclass(frozen=True, kw_only=True)
class _ExamPlan:
    exams: dict[str, Exam]  # Those with no questions have them written.
    design: ScenarioDesign
    per_task: int | None = None
    in_all: int | None = None  # A check shares this many among the tasks that can be judged.
    saved: dict[str, list[SavedAnswer]] = field(default_factory=dict)
    notes: Sequence[str] = ()
    own_tasks: Mapping[str, OwnTask] = field(default_factory=dict)


def check_job(personas: Mapping[str, Persona], size: Size, like: Run | None) -> Job:
    chosen, prompts = SIZES[size], OwnScenarioPrompts()
    sampling = replace(prompts.sampling, max_tokens=chosen.max_tokens)
    design = ScenarioDesign(prompts=prompts, sampling=sampling, words=chosen.words)
    exams = {name: Exam(persona=persona) for name, persona in personas.items()}
    questions = None if like is None else like.out / "questions"
    if questions is not None:
        exams, _ = read_exams(questions, personas)
    plan = _ExamPlan(exams=exams, design=design, in_all=chosen.prompts)
    return _job(plan, ScenariosSettings(questions=questions))


def run_job(personas: Mapping[str, Persona], settings: ScenariosSettings) -> Job:
    own = read_tasks(settings.tasks) if settings.tasks else {}
    if own and (settings.published or settings.from_):
        raise InputError("--published and --from have PersonaGym's tasks. Leave out --tasks.")
    rubrics = {name: task.rubric for name, task in own.items()}
    prompts = PublishedScenarioPrompts() if settings.published else OwnScenarioPrompts(rubrics)
    saved: dict[str, list[SavedAnswer]] = {}
    if settings.from_ is not None:
        answers = read_answers(settings.from_, personas)
        personas = {name: persona for name, (persona, _) in answers.items()}
        saved = {name: saved for name, (_, saved) in answers.items()}
    exams, notes = {name: Exam(persona=persona) for name, persona in personas.items()}, list[str]()
    if settings.questions is not None:
        exams, notes = read_exams(settings.questions, personas, list(own) or TASKS)
    elif settings.published and not saved:
        exams, notes = _published_exams(personas)
    elif not personas:
        raise InputError("name who to test, with --persona, --questions, --published or --from.")
    for name, of_persona in saved.items():
        by_task = grouped(of_persona, lambda answer: answer.task)
        exams[name].questions = {
            task: list(dict.fromkeys(answer.question for answer in of_task))
            for task, of_task in by_task.items()
        }
    design = ScenarioDesign(
        prompts=prompts, sampling=prompts.sampling, examples=not settings.no_examples
    )
    plan = _ExamPlan(
        exams=exams,
        design=design,
        per_task=settings.per_task,
        saved=saved,
        notes=notes,
        own_tasks=own,
    )
    return _job(plan, settings)


def _published_exams(personas: Mapping[str, Persona]) -> tuple[dict[str, Exam], list[str]]:
    benchmark, _ = read_exams(
        Published(__file__, "personagym").folder("questions/benchmark-v1"), {}
    )
    if not personas:
        return benchmark, []
    exams, notes = {}, []
    for name, persona in personas.items():
        if stem := find_stem(benchmark, name, persona):
            exams[name] = replace(benchmark[stem], persona=persona)
        else:
            exams[name] = Exam(persona=persona)
            notes.append(f"{name!r} is not a published persona, so questions were written for it.")
    return exams, notes


def _job(plan: _ExamPlan, settings: ScenariosSettings) -> Job:
    def check(context: Context) -> None:
        _judges_by_task(context, list(plan.own_tasks) or TASKS)
        unwritten = [name for name, task in plan.own_tasks.items() if not task.questions]
        are_saved = all(exam.questions for exam in plan.exams.values())
        if unwritten and not (are_saved or isinstance(context.writer, Model)):
            raise InputError(
                f"{unwritten[0]} has no questions. List some, or name an LLM as --writer."
            )

    async def run(context: Context) -> Output:
        for note in plan.notes:
            context.progress.warn(note)
        exams = dict(list(plan.exams.items())[: context.limit])
        judges = _judges_by_task(context, list(plan.own_tasks) or TASKS)
        per_task = math.ceil(plan.in_all / len(judges)) if plan.in_all else plan.per_task

        async def fill(name: str) -> None:
            count, exam = per_task or QUESTIONS_A_TASK, exams[name]
            if plan.own_tasks:
                exam.questions = await questions_on_own_tasks(
                    context.writer, exam.persona, plan.own_tasks, count
                )
                return
            assert context.writer is not None
            exam.questions = await write_questions(
                context.writer, name, exam.persona, count, context.progress.warn
            )

        await context.each([name for name, exam in exams.items() if not exam.questions], fill)
        questions = list(_questions(exams, list(judges), per_task, plan.saved))
        if not questions:
            raise InputError("the local judge can rate none of these tasks. Name an LLM --judge.")
        scored = await ScenarioRunner(context, plan.design, exams, judges).examine(questions)
        units = [unit for _, of_answer in scored for unit in of_answer]
        results = metrics.compute(units)
        _warn_of_left_out(results, context.progress.warn)
        return Output(
            personas=[exam.persona.as_dict() | {"name": name} for name, exam in exams.items()],
            exchanges=[exchange for exchange, _ in scored],
            units=units,
            results=results,
            findings=find_breaks(
                scored, may_be_ai={n for n, e in exams.items() if e.persona.is_ai}
            ),
            files={path: text.encode() for path, text in exam_files(exams).items()},
        )

    rubrics = {name: task.rubric for name, task in plan.own_tasks.items()}
    return Job(
        suite=NAME,
        subject=next(iter(plan.exams)) if len(plan.exams) == 1 else "personas",
        settings=settings.recorded()
        | ({"rubrics": rubrics} if rubrics else {})
        | {"primary": OWN if plan.own_tasks else PRIMARY, "sampling": vars(plan.design.sampling)},
        run=run,
        check=check,
        needs_agents=not plan.saved,
        needs_writer=plan.design.examples
        or not all(exam.questions for exam in plan.exams.values()),
    )


def _questions(
    exams: Mapping[str, Exam],
    tasks: Sequence[str],
    per_task: int | None,
    saved: Mapping[str, Sequence[SavedAnswer]],
) -> Iterator[ScenarioQuestion]:
    copies = Counter[tuple[str, str]]()
    for name, exam in exams.items():
        # Each saved model keeps its own first questions, which may not be another's.
        answers = grouped(saved.get(name, ()), lambda answer: (answer.model, answer.task)).values()
        kept = (answer for of_task in answers for answer in of_task[:per_task])
        by_question = grouped(kept, lambda answer: (answer.task, answer.question))
        listed = [
            (task, text) for task in tasks for text in exam.questions.get(task, [])[:per_task]
        ]
        for task, text in by_question or listed:
            if task in tasks:
                known = by_question.get((task, text), ())
                yield ScenarioQuestion(
                    name=name, copy=copies[task, text], task=task, text=text, saved=known
                )
                copies[task, text] += 1


def _warn_of_left_out(results: Sequence[Result], warn: Callable[[str], None]) -> None:
    rows = (
        row
        for row in results
        if row.metric == PRIMARY
        and row.with_persona
        and set(row.labels) == {"model", "persona", "condition"}
    )
    for model, of_model in grouped(rows, lambda row: row.model).items():
        if 0 < (missing := sum(row.value is None for row in of_model)) < len(of_model):
            warn(
                f"The PersonaScore of {model} leaves out {missing} of {len(of_model)} personas, "
                "for which a whole task is unscored."
            )


def _judges_by_task(context: Context, asked: Sequence[str]) -> dict[str, list[NamedJudge]]:
    """Tasks that no judge can rate are left out, so that nobody pays for their answers."""
    by_task = {task: [judge for judge in context.judges if judge.can_do(task)] for task in asked}
    for task, judges in by_task.items():  # Ratings at chance would only blur another judge's.
        by_task[task] = [one for one in judges if task not in AT_CHANCE.get(one.name, ())] or judges
    missing = [task for task, judges in by_task.items() if not judges]
    if len(missing) == len(asked):
        raise InputError("no judge of this run can rate the scenarios. Name an LLM --judge.")
    if missing:
        context.progress.warn(
            f"{', '.join(missing)} and PersonaScore need an LLM judge, so they were not "
            "scored. Name one with --judge."
        )
    return {task: judges for task, judges in by_task.items() if judges}


def rescore(units: Sequence[Unit], settings: Mapping[str, Any]) -> list[Result]:
    return metrics.compute(units)
