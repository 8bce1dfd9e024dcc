"""The commands that call models. Each keyword is the flag of that name, with `from_` for --from."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Unpack, cast, get_args

from offscript.api.fitting import as_tested, on_unfilled_variables, suites_for
from offscript.api.keywords import FileSource, Judges, JudgingKeywords, Models, TestingKeywords
from offscript.api.like import COPIES, carried_over, copies_of
from offscript.api.options import Options
from offscript.api.reading import RunSource, stored
from offscript.api.session import Session, in_session
from offscript.api.studies import as_a_study, needed
from offscript.errors import InputError, unknown
from offscript.inputs import PersonaSource, read_persona, read_personas
from offscript.inputs.settings import listed
from offscript.judges.opening import NO_JUDGE
from offscript.runs import Run, WarningKind
from offscript.suites import Job, Size, Suite
from offscript.suites.base import Personas
from offscript.suites.registry import suite_named, suite_to_run


@as_a_study
def check(
    persona: PersonaSource | None = None,
    *,
    model: Models | None = None,
    judge: Judges | None = None,
    out: FileSource | None = None,
    suite: str | Sequence[str] | None = None,
    size: Size | None = None,
    like: RunSource | None = None,
    **options: Unpack[TestingKeywords],
) -> Run:
    """Tests `model` as `persona` on each suite that fits, against no persona. Writes a report."""
    common = Options.parse({"model": model, "judge": judge, "out": out, **options})
    earlier = None if like is None else stored(like)
    names, targets = list(dict.fromkeys(listed(suite))), None
    if earlier is not None:
        if earlier.config.command != "check":
            raise InputError(
                f"--like: {earlier.out} was not made by offscript check. Name the folder of an "
                "earlier check."
            )
        size, names = size or earlier.config.size, names or list(earlier.config.suites)
        targets = next((persona for persona in earlier.personas if "targets" in persona), None)
    size = size or "standard"
    if size not in get_args(Size):
        raise InputError(unknown("size", size, get_args(Size)))
    with carried_over(earlier, common) as (common, recorded):
        persona = read_persona(needed(persona, "persona"), common.persona_column)
        personas = read_personas([persona], common.rules)
        suites, left_out = list(map(suite_to_run, names)), list[str]()
        if not suites:
            (only,) = personas.values()
            suites, left_out = suites_for(only, common)
        unfilled = list(on_unfilled_variables(personas.values(), common))
        jobs = [_check_job(s, as_tested(s, personas, common), size, earlier) for s in suites]
        copies = copies_of(common)

        async def steps(session: Session) -> Run:
            for note in left_out:
                session.warn(note, WarningKind.LEFT_OUT)
            for note in unfilled:
                session.warn(note)
            return await session.publish(await session.run(jobs, targets), {COPIES: copies})

        return in_session(steps, jobs, common, command="check", size=size, **recorded)


def _check_job(suite: Suite, personas: Personas, size: Size, earlier: Run | None) -> Job:
    if suite.check_job is None:
        raise InputError(f"{suite.name} cannot be part of a check. Use offscript run {suite.name}.")
    has_it = earlier is not None and suite.name in earlier.config.suites
    return suite.check_job(personas, size, earlier if has_it else None)


@as_a_study
def run(
    suite: str,
    *,
    persona: PersonaSource | Sequence[PersonaSource] | None = None,
    model: Models | None = None,
    judge: Judges | None = None,
    out: FileSource | None = None,
    **options: Any,
) -> Run:
    """Runs one suite, and writes a report.

    `options` are those of `check`, and the suite's own settings. As any package may add a suite,
    they are checked when this is called, and not by a type checker.
    """
    chosen = suite_to_run(suite)
    known = {**Options.model_fields, **chosen.settings.model_fields}
    if strange := [name for name in options if name not in known]:
        raise InputError(unknown("option", strange[0], known))
    own = {name: options.pop(name) for name in chosen.settings.model_fields if name in options}
    common = Options.parse({"model": model, "judge": judge, "out": out, **options})
    job, unfilled = job_of(chosen, persona, own, common)
    return run_jobs("run", [job], common, unfilled)


def job_of(
    suite: Suite, persona: Any, settings: Mapping[str, Any], common: Options
) -> tuple[Job, list[str]]:
    """Returns the suite's job for these personas, and warnings about them."""
    personas = read_personas(listed(persona), common.rules, common.persona_column)
    if common.rules and not personas:
        raise InputError("--rules adds to a persona. Name one with --persona.")
    if common.persona_built_in and len(personas) != 1:
        raise InputError(
            "--persona-built-in needs the persona that your bot has, to judge its replies by. "
            "Name exactly one --persona."
        )
    job = suite.job(as_tested(suite, personas, common), suite.settings.parse(settings))
    return job, list(on_unfilled_variables(personas.values(), common, job.fills))


@as_a_study
def audit(
    chats: FileSource | Iterable[Any] | None = None,
    *,
    persona: PersonaSource | None = None,
    side: str | None = None,
    by: str | Sequence[str] | None = None,
    bot: str | Sequence[str] | None = None,
    text_field: str | None = None,
    role_field: str | None = None,
    chat_field: str | None = None,
    time_field: str | None = None,
    judge: Judges | None = None,
    out: FileSource | None = None,
    **options: Unpack[JudgingKeywords],
) -> Run:
    """Marks every sentence that breaks character, and writes a report.

    `chats` are log files, or chats as lists of messages, or the messages of one chat. `by` splits
    the rates by "day", "week", "model" or any other field of the logs. `bot` is the speaker or role
    to judge, where the logs do not say. For a log of your own design, the keywords that end in
    `_field` name the fields of a message's text, role, chat id and time.
    """
    common = Options.parse({"judge": judge, "out": out, **options})
    chats = needed(chats, "chats")
    is_one = isinstance(chats, str | os.PathLike | Mapping) or not isinstance(chats, Iterable)
    given = [chats] if is_one else list(cast(Iterable[Any], chats))
    are_files = given and all(isinstance(log, str | os.PathLike) for log in given)
    own = {"chats" if are_files else "in_memory": given, "side": side, "rules": common.rules}
    own |= {"text_field": text_field, "role_field": role_field}
    own |= {"chat_field": chat_field, "time_field": time_field}
    return _run_own_command(audit.__name__, persona, common, by=by, bot=bot, **own)


@as_a_study
def calibrate(
    labels: FileSource | Sequence[FileSource] | None = None,
    *,
    judge: Judges | None = None,
    out: FileSource | None = None,
    **options: Unpack[JudgingKeywords],
) -> Run:
    """Measures each `judge` against texts that people have labelled, and writes a report."""
    common = Options.parse({"judge": judge, "out": out, **options})
    if common.rules:
        raise InputError("--rules means nothing for labelled texts. Leave it out.")
    if NO_JUDGE in common.judge:
        raise InputError(
            "--judge none gives no ratings to calibrate. Name the judge that you want to measure."
        )
    return _run_own_command(calibrate.__name__, None, common, labels=needed(labels, "labels"))


def _run_own_command(
    name: str, persona: PersonaSource | None, common: Options, **settings: object
) -> Run:
    """Runs a suite that tests no model, and so has a command of its own name."""
    suite = suite_named(name)
    personas = read_personas(read_persona(one, common.persona_column) for one in listed(persona))
    return run_jobs(name, [suite.job(personas, suite.settings.parse(settings))], common)


def run_jobs(
    command: str, jobs: Sequence[Job], options: Options, warnings: Sequence[str] = ()
) -> Run:
    async def steps(session: Session) -> Run:
        for warning in warnings:
            session.warn(warning)
        return await session.publish(await session.run(jobs))

    return in_session(steps, jobs, options, command=command)
