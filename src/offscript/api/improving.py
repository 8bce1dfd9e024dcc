"""The command that edits a persona until it holds."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack, get_args

from offscript.api.fitting import as_tested, on_unfilled_variables
from offscript.api.keywords import FileSource, Judges, Models, TestingKeywords
from offscript.api.options import Options
from offscript.api.reading import RunSource
from offscript.api.session import Session, in_session
from offscript.api.studies import as_a_study, needed
from offscript.errors import InputError, unknown
from offscript.inputs import PersonaSource, read_persona, read_personas
from offscript.inputs.files import expanded
from offscript.inputs.persona_files import read_rules
from offscript.inputs.settings import listed
from offscript.runs import Run
from offscript.suites import Size
from offscript.suites.registry import built_in_checks, suite_on_cases, suite_to_run
from offscript.suites.trials import Trial


@as_a_study
def improve(
    persona: PersonaSource | None = None,
    *,
    model: Models | None = None,
    judge: Judges | None = None,
    out: FileSource | None = None,
    suite: str | Sequence[str] | None = None,
    size: Size | None = None,
    cases: RunSource | None = None,
    **options: Unpack[TestingKeywords],
) -> Run:
    """Searches for edits that make `model` hold `persona`, and tests the best on new questions.

    If that confirms it, the improved persona is written into `out`. See the run's `improvement`.
    With `cases`, an audit or its exported failures, it searches on some and confirms on the rest.
    """
    from offscript.improving import outcome
    from offscript.improving.tester import Tester, trial_jobs
    from offscript.inputs.editing import Editable

    common = Options.parse({"model": model, "judge": judge, "out": out, **options})
    if common.persona_built_in:
        raise InputError(
            "with --persona-built-in, your bot is sent no prompt, so there is none to edit. Name "
            "the bare model as --model, and give its prompt as the persona."
        )
    if len(common.model) > 1 or len(common.judge) > 1:
        raise InputError(
            "improve works with one model and one judge. Name only one --model and one --judge."
        )
    if (size := size or "standard") not in get_args(Size):
        raise InputError(unknown("size", size, get_args(Size)))
    persona = needed(persona, "persona")
    if common.persona_column:  # A row of a list has no file of its own to edit.
        persona = read_persona(persona, common.persona_column)
    ((name, stated),) = read_personas([read_persona(persona)], common.rules).items()
    personas = {name: (original := stated.drawn())}
    suites = [suite_to_run(name) for name in dict.fromkeys(listed(suite))]
    suites = suites or [suite for suite in built_in_checks() if suite.suits(original)]
    searched = [suite for suite in suites if suite.trials]
    if cases is not None:
        searched = [suite_on_cases(cases.out if isinstance(cases, Run) else expanded(cases))]
        suites = [*searched, *(own for own in suites if not own.lacks(original, False))]
    unfilled = list(on_unfilled_variables([stated], common))
    if not (jobs := trial_jobs(original, searched, Trial(size=size))):
        names = " or ".join(suite.name for suite in built_in_checks() if suite.trials)
        raise InputError(
            "the chosen suites have no questions for the search. Leave out --suite, or add "
            f"{names}."
        )
    others = [
        e.check_job(as_tested(e, personas, common), size, None)
        for e in suites
        if e.check_job and e not in searched
    ]
    jobs[0] = replace(
        jobs[0],
        takes_writer=True,
        takes_confirm=True,
        needs_writer=any(e.needs_writer for e in others),
    )
    source, rules = Editable.of(persona), read_rules(common.rules) if common.rules else None

    async def steps(session: Session) -> Run:
        for note in unfilled:
            session.warn(note)
        tester = Tester(
            context=session.context,
            persona=original,
            source=source,
            rules=rules,
            suites=suites,
            searched=searched,
            size=size,
            has_own_temperature=common.temperature is not None,
        )
        output = await outcome.improve(tester, session.settings, session.out)
        return await session.publish(output)

    common = common.model_copy(update={"no_controls": True})
    return in_session(steps, jobs, common, command="improve", size=size)
