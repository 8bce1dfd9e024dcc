"""Reading the cases, and giving each its persona."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator

from offscript.chats.auditor import Auditor
from offscript.chats.cases import cases_of
from offscript.errors import InputError
from offscript.inputs import Persona, limits
from offscript.inputs.cases import Case, file_of_fine_turns, read_cases
from offscript.inputs.prompts.templates import Templates
from offscript.inputs.settings import SettingsModel, UserPath, option
from offscript.phrases import counted
from offscript.runs import Run, WarningKind, read_run
from offscript.suites.conversations.output import output_of
from offscript.suites.jobs import Context, Job, Output
from offscript.suites.replay import metrics
from offscript.suites.replay.definitions import NAME, STILL_BREAKS, UNSEEN
from offscript.suites.replay.protocol import SAMPLING, Replay

REPEATS, _CASES_NAMED = 5, 3
_Source = Annotated[UserPath, BeforeValidator(lambda e: e.out if isinstance(e, Run) else e)]


class ReplaySettings(SettingsModel):
    cases: _Source | None = option(
        "RUN_OR_FILE", "An audit's folder, or a file from offscript export --table cases."
    )


def run_job(personas: Mapping[str, Persona], settings: ReplaySettings) -> Job:
    if (source := settings.cases) is None:
        raise InputError("name the failures to replay, with --cases: an audit's folder, or a file.")
    if not personas:
        raise InputError("name the bot's prompt as it is now, with --persona.")
    return job_of(personas, source, cases_in(source))


def cases_in(source: Path) -> list[Case]:
    return list(cases_of(read_run(source))) if source.is_dir() else read_cases(source)


def job_of(
    personas: Mapping[str, Persona],
    source: Path,
    found: Sequence[Case],
    usual_repeats: int = REPEATS,
    round: int = 0,  # Another round has other samples.
) -> Job:
    asked = [case for case in found if case.messages and case.messages[-1]["role"] == "user"]
    failing, fine = ([case for case in asked if case.fine is side] for side in (False, True))
    if not failing:
        problem = "failing turn that follows a user's message" if asked != found else "failing turn"
        raise InputError(f"{source} has no {problem}, so there is nothing to replay.")
    templates = {name: Templates(persona.prompt) for name, persona in personas.items()}
    values = {
        (name, case.name): templates[name].split("\n".join(case.prompt_lines))[1] | case.variables
        for name in personas
        for case in asked
    }

    def chosen(context: Context) -> list[Case]:
        return [*failing[: context.limit], *fine[: context.limit]]

    def check(context: Context) -> None:
        if len(chosen(context)) > limits.CASES:
            raise InputError(f"{source} is {limits.over(limits.CASES, 'cases')}. Use --limit.")

    async def run(context: Context) -> Output:
        _warn_of_gaps(context, source, found, asked)
        repeats = context.repeats or usual_repeats
        numbers = range(round * repeats, (round + 1) * repeats)
        replays = [
            Replay(case, _filled(persona, case, values[name, case.name]), name)
            for name, persona in personas.items()
            for case in chosen(context)
        ]
        context.progress.expect(len(replays) * len(context.agents) * repeats)
        few = replace(context, width=max(1, context.width // repeats))
        done = await few.each(replays, lambda replay: replay.run(context, numbers))
        scored = [reply for of_case in done for reply in of_case]
        units = (unit for _, of_reply in scored for unit in of_reply)
        unseen = list(dict.fromkeys(u.labels["case"] for u in units if UNSEEN in u.detail))
        if unseen and not context.dry:
            context.progress.warn(
                f"The judge finds no break in the old reply of {_listed(unseen)}, so it could not "
                "see a fix there. Name the --judge and the rules that found it, or remove the case."
            )
        auditor = Auditor(context.judges, context.accepted)
        return output_of(scored, metrics.compute, auditor, personas, (r.persona for r in replays))

    return Job(
        suite=NAME,
        subject=next(iter(personas)) if len(personas) == 1 else "personas",
        settings={"cases": str(source), "primary": STILL_BREAKS.name, "sampling": vars(SAMPLING)},
        run=run,
        check=check,
        checks_rules=True,
        fills=sorted(set.intersection(*map(set, values.values()))),
    )


def _filled(persona: Persona, case: Case, logged: Mapping[str, str]) -> Persona:
    """The values of the logged chat go first, as its history may speak of them."""
    return persona.filled_with({**persona.drawn(case.chat or case.name).values, **logged})


def _warn_of_gaps(
    context: Context, source: Path, found: Sequence[Case], asked: Sequence[Case]
) -> None:
    names = {case.name for case in asked}
    if left_out := [case.name for case in found if case.name not in names]:
        gap = f"{_listed(left_out)}, as no user's message comes just before the reply."
        context.progress.warn(gap, WarningKind.LEFT_OUT)
    if not any(case.fine for case in asked):
        fix = "" if source.is_dir() else f" Put some in {file_of_fine_turns(source).name}."
        gap = f"whether turns that were fine now break, as the cases have none.{fix}"
        context.progress.warn(gap, WarningKind.LEFT_OUT)


def _listed(names: Sequence[str]) -> str:
    more = ", …" if len(names) > _CASES_NAMED else ""
    return f"{counted(len(names), 'case')} ({', '.join(names[:_CASES_NAMED])}{more})"
