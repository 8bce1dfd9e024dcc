"""Which suites fit a persona and a judge, and the persona as each suite gets it."""

from collections.abc import Iterable, Iterator, Sequence

from offscript.api.options import Options
from offscript.errors import InputError
from offscript.inputs import Persona
from offscript.inputs.roles import Role
from offscript.judges.opening import NO_JUDGE
from offscript.phrases import joined
from offscript.suites import Suite
from offscript.suites.base import Personas
from offscript.suites.registry import built_in_checks


def suites_for(persona: Persona, options: Options) -> tuple[list[Suite], list[str]]:
    """Returns the suites that a check runs unasked, and why it leaves out others."""
    fitting = [suite for suite in built_in_checks() if suite.suits(persona)]
    lacking = {suite.name: suite.lacks(persona, options.has_writer) for suite in fitting}
    for suite in (suite for suite in fitting if _has_no_judge(suite, options)):
        lacking[suite.name] = f"how it does {suite.place}. That needs a --judge."
    notes = list(filter(None, lacking.values()))
    if persona.role is Role.ASSISTANT and persona.role_inferred:
        notes.append('its life story and personality. For those, state role = "character".')
    return [suite for suite in fitting if not lacking[suite.name]], notes


def _has_no_judge(suite: Suite, options: Options) -> bool:
    return suite.needs_ratings and NO_JUDGE in options.judge


def as_tested(suite: Suite, personas: Personas, options: Options) -> Personas:
    if _has_no_judge(suite, options):
        raise InputError(f"{suite.name} needs a judge to rate its replies. Leave out --judge none.")
    if suite.draws_variables:
        return personas
    return {name: persona.drawn() for name, persona in personas.items()}


def on_unfilled_variables(
    personas: Iterable[Persona], options: Options, filled: Sequence[str] = ()
) -> Iterator[str]:
    """Refuses a prompt that would go out with a placeholder, and yields a warning if in doubt.

    A card may have braces of its own, and has no place for values. Remarks on what a persona's file
    holds that is not sent come with these warnings.
    """
    for persona in () if options.persona_built_in else personas:
        yield from persona.remarks
        if not (missing := [name for name in persona.missing_variables if name not in filled]):
            continue
        problem = f"{persona.label} has no value for {joined(f'{{{name}}}' for name in missing)}"
        fix = f'Give each under [variables], as {missing[0]} = "…", in the persona or in --rules'
        is_an_agents = persona.system_prompt and persona.role is Role.ASSISTANT
        if is_an_agents or persona.variables or any("_" in name for name in missing):
            raise InputError(f"{problem}. {fix}. offscript init writes such a file for a prompt.")
        yield f"{problem}, which is sent as it stands. {fix}."
