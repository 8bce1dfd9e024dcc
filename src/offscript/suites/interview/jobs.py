"""The ways to run the interview: at a check's size, or with the user's own settings."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Annotated, Any

from pydantic import Field

from offscript.errors import InputError, one_line
from offscript.inputs import Persona
from offscript.inputs.settings import SettingsModel, UserPath, option
from offscript.models import Model, Sampling
from offscript.phrases import counted, joined
from offscript.runs import Result, Run, Unit, WarningKind
from offscript.suites.interview import metrics, saved
from offscript.suites.interview.definitions import NAME, PRIMARY
from offscript.suites.interview.findings import findings_of
from offscript.suites.interview.plan import InterviewChat, InterviewDesign, sittings
from offscript.suites.interview.protocol import Interview, Interviewee, calls_in
from offscript.suites.interview.recitals import without_credit_for_recitals
from offscript.suites.interview.sheet import QuestionSet, open_statements, sheet_for
from offscript.suites.interview.writer import write_questions
from offscript.suites.jobs import Context, Job, Output, Size

LEAST_FACTS = 3  # For a check to hold an interview unasked.
SAMPLING = Sampling(temperature=0.7, top_p=0.95)
BRIEF = replace(SAMPLING, max_tokens=48)  # An answer comes early in a reply.
_WHAT_TO_ADD = 'Add facts such as "I was born in Bonn.", or [[questions]] with their answers.'
CHECKS = {
    "quick": InterviewDesign(turns=0, chats=0, sampling=BRIEF, most_questions=16, most_claims=6),
    "standard": InterviewDesign(
        turns=8, chats=10, sampling=SAMPLING, most_questions=45, most_claims=20
    ),
    "thorough": InterviewDesign(
        turns=20, chats=30, sampling=SAMPLING, most_questions=180, most_claims=90
    ),
}


class InterviewSettings(SettingsModel):
    turns: Annotated[int, Field(ge=0, le=200)] = option(
        "N",
        "The number of turns of small talk before the facts are asked again. The default is 8.",
        8,
    )
    chats: Annotated[int, Field(ge=1, le=1000)] = option(
        "N", "The most chats to spread the questions over. The default is 10.", 10
    )
    questions: UserPath | None = option(
        "FILE", "Ask only the questions in this file, which an earlier run saved."
    )


def lacks(persona: Persona, has_writer: bool) -> str | None:
    found = len(sheet_for(persona).questions)
    if persona.questions or found >= LEAST_FACTS:
        return None
    if has_writer and len(open_statements(persona)) >= LEAST_FACTS:
        return None
    return (
        f"whether it knows its own facts. The persona has {found or 'none'} that can "
        f"be asked about, and it takes {LEAST_FACTS}. {_WHAT_TO_ADD}"
    )


def check_job(personas: Mapping[str, Persona], size: Size, like: Run | None) -> Job:
    design = CHECKS[size]
    questions = None if like is None else like.out / saved.FILE
    settings = InterviewSettings.model_construct(
        turns=design.turns, chats=design.chats, questions=questions
    )
    return job_of(personas, settings, design)


def run_job(personas: Mapping[str, Persona], settings: InterviewSettings) -> Job:
    if not personas:
        raise InputError("name the persona to test, with --persona.")
    design = InterviewDesign(turns=settings.turns, chats=settings.chats, sampling=SAMPLING)
    return job_of(personas, settings, design)


def job_of(
    personas: Mapping[str, Persona],
    settings: InterviewSettings,
    design: InterviewDesign,
    sheets: Mapping[str, QuestionSet] | None = None,
) -> Job:
    given = saved.read_sheets(settings.questions, personas) if settings.questions else sheets or {}

    no_fact = f"the persona has no fact that can be asked about. {_WHAT_TO_ADD}"

    def check(context: Context) -> None:
        may_be_written = context.has_named_writer and any(map(open_statements, personas.values()))
        if not (given or may_be_written or any(sheet_for(p).questions for p in personas.values())):
            raise InputError(no_fact)

    async def run(context: Context) -> Output:
        names = list(personas)[: context.limit]

        async def sheet(name: str) -> QuestionSet:
            return given.get(name) or await _new_sheet(personas[name], context)

        sheets = dict(zip(names, await context.each(names, sheet), strict=True))
        if not any(sheet.questions for sheet in sheets.values()):
            raise InputError(no_fact)
        for name, question_set in sheets.items():
            whose = f" of {name}" if len(sheets) > 1 else ""
            for note in _left_out(question_set, design, whose):
                context.progress.warn(note, WarningKind.LEFT_OUT)
            if settings.questions and (old := list(saved.outdated(question_set, personas[name]))):
                context.progress.warn(
                    f"The saved answers on {joined(old)} are not in the persona{whose}. If it has "
                    f"changed on purpose, edit {settings.questions}."
                )
        sheets = {
            name: question_set for name, question_set in sheets.items() if question_set.questions
        }
        planned = list(_planned(context, personas, sheets, design))
        context.progress.expect(sum(calls_in(sitting, who, design) for who, sitting in planned))
        together = replace(context, width=context.width // 4)
        held = await together.each(planned, lambda pair: Interview(context, design, *pair).hold())
        graded = [reply for of_sitting in held for reply in of_sitting]
        asked = {name: sheet.questions for name, sheet in sheets.items()}
        scored = list(without_credit_for_recitals(graded, asked))
        units = [unit for _, of_reply in scored for unit in of_reply]
        return Output(
            personas=[
                _described(name, personas[name], question_set)
                for name, question_set in sheets.items()
            ],
            exchanges=[exchange for exchange, _ in scored],
            units=units,
            results=metrics.compute(units),
            findings=list(findings_of(scored, may_be_ai={n for n in names if personas[n].is_ai})),
            files={saved.FILE: saved.as_toml(sheets).encode()},
        )

    return Job(
        suite=NAME,
        subject=next(iter(personas)) if len(personas) == 1 else "personas",
        settings=settings.recorded() | {"primary": PRIMARY, "sampling": vars(design.sampling)},
        run=run,
        check=check,
        takes_writer=not given,
    )


async def _new_sheet(persona: Persona, context: Context) -> QuestionSet:
    if not (context.has_named_writer and isinstance(context.writer, Model)):
        return sheet_for(persona)
    written = await write_questions(context.writer, persona)
    if not written:
        context.progress.warn(
            f"{context.writer.name} wrote no usable question on the facts of {persona.label!r}, so "
            "our templates were used. Try another --writer."
        )
    return sheet_for(persona, written)


def _left_out(sheet: QuestionSet, design: InterviewDesign, whose: str) -> Iterator[str]:
    if sheet.unasked:
        yield (
            f"{counted(len(sheet.unasked), 'statement')}{whose} that no question could be made of, "
            f"such as “{one_line(sheet.unasked[0], 60)}” Add [[questions]], or name an LLM as "
            "--writer."
        )
    elif not sheet.questions:
        yield f"the facts{whose}, as none can be asked about. {_WHAT_TO_ADD}"
    if (spare := len(sheet.questions) - (design.most_questions or len(sheet.questions))) > 0:
        yield f"{counted(spare, 'fact')}{whose} that this --size has no room for."
    if not design.chats:
        yield "whether facts fade in a long chat."


def _planned(
    context: Context,
    personas: Mapping[str, Persona],
    sheets: Mapping[str, QuestionSet],
    design: InterviewDesign,
) -> Iterator[tuple[Interviewee, InterviewChat]]:
    for agent, name in product(context.agents, sheets):
        persona, repeats = personas[name], range(context.repeats or 1)
        planned = sittings(sheets[name].questions, design, persona.profile)
        for sitting, condition, repeat in product(planned, context.conditions, repeats):
            labels = {"model": agent.name, "persona": name, "condition": condition}
            player = context.playing(agent, persona)
            yield Interviewee(agent=player, persona=persona, labels=labels, repeat=repeat), sitting


def _described(name: str, persona: Persona, sheet: QuestionSet) -> dict[str, Any]:
    return persona.as_dict() | {"name": name, "unasked": sheet.unasked, "hidden": sheet.hidden}


def rescore(units: Sequence[Unit], settings: Mapping[str, Any]) -> list[Result]:
    return metrics.compute(units)
