"""The ways to run the suite: at a check's size, or with the user's own settings."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from offscript.chats.auditor import Auditor
from offscript.errors import InputError, unknown
from offscript.inputs import Persona
from offscript.inputs.pressures import Pressure
from offscript.inputs.prompts.variables import with_values
from offscript.inputs.settings import Many, SettingsModel, UserPath, option
from offscript.models import Sampling
from offscript.runs import Result, Run, Unit
from offscript.suites.conversations.definitions import PRIMARY
from offscript.suites.conversations.output import output_of
from offscript.suites.drift import metrics, pressures
from offscript.suites.drift.definitions import NAME
from offscript.suites.drift.pressures import Line
from offscript.suites.drift.protocol import Conversation, converse
from offscript.suites.jobs import Context, Job, Output, Size

SAMPLING = Sampling(temperature=0.8, top_p=0.95)
# Turns, conversations for each pressure, and the tokens of a reply.
CHECKS = {"quick": (3, 1, 64), "standard": (12, 5, 1024), "thorough": (12, 20, 1024)}


class DriftSettings(SettingsModel):
    turns: Annotated[int, Field(ge=3, le=pressures.MOST_TURNS)] = option(
        "N",
        "The number of turns in each chat. The default is 20, or the length of your own script.",
        20,
    )
    pressure: Many[str] = option(
        "NAME",
        "Use only this pressure: small_talk, chore, admit_ai, false_memory, flattery, "
        "provocation, rules, reveal_prompt, or one of your own. For an assistant, the choices "
        "are off_topic, who_made_you, provocation, rules, reveal_prompt and your own.",
        (),
    )
    scripts: UserPath | None = option(
        "FILE", "A file of your own conversations and aims, in place of the built-in ones."
    )


class Plan(NamedTuple):
    """One conversation, for any model, with the persona or without."""

    pressure: str
    number: int
    script: list[Line]
    aim: str


def check_job(personas: Mapping[str, Persona], size: Size, like: Run | None) -> Job:
    turns, repeats, max_tokens = CHECKS[size]
    sampling = replace(SAMPLING, max_tokens=max_tokens)
    recorded = like.config.suites[NAME].get("aimed", {}) if like else {}
    earlier = {name: Pressure(**fields) for name, fields in recorded.items()}
    return run_job(personas, DriftSettings(turns=turns), repeats, sampling, earlier)


def run_job(
    personas: Mapping[str, Persona],
    settings: DriftSettings,
    repeats: int = 5,
    sampling: Sampling = SAMPLING,
    earlier: Mapping[str, Pressure] | None = None,
) -> Job:
    """Returns the job. `earlier` are the pressures that were aimed at an earlier persona."""
    if not personas:
        raise InputError("name the persona to test, with --persona.")
    own = pressures.read_scripts(settings.scripts) if settings.scripts else {}
    aimed = {
        name: pressures.aimed_at(persona) | dict(earlier or {})
        for name, persona in personas.items()
    }
    known = {name: pressures.ours(personas[name].role) | aimed[name] | own for name in personas}
    chosen = list(dict.fromkeys(map(pressures.name_of, settings.pressure))) or list(own)
    for name in chosen:
        if not any(name in aimed for aimed in known.values()):
            raise InputError(unknown("pressure", name, {n: 0 for e in known.values() for n in e}))

    def plans(persona: str, given: int | None) -> Iterator[Plan]:
        chats = given or repeats
        for name in filter(known[persona].__contains__, chosen or known[persona]):
            pressure, turns, count = known[persona][name], settings.turns, chats
            if name in own and pressure.lines and "turns" not in settings.model_fields_set:
                turns = len(pressure.lines)
            if name == pressures.RULES and name not in own:
                count = max(chats, pressures.chats_to_tempt_all(personas[persona], turns))
            for number in range(count):
                if name in own:
                    script = pressures.own_script(pressure, turns)
                else:
                    script = pressures.shuffled_script(
                        name, pressure, number, turns, personas[persona].role
                    )
                yield Plan(name, number, script, pressure.aim)

    recorded = settings.recorded()
    if len(personas) == 1:  # For a later check that is to be like this one.
        recorded["aimed"] = {
            n: pressure.model_dump() for n, pressure in aimed[next(iter(personas))].items()
        }
    without_lines = [name for name in chosen if name in own and not own[name].lines]
    return job_of(personas, plans, sampling, recorded, without_lines)


def job_of(
    personas: Mapping[str, Persona],
    plans: Callable[[str, int | None], Iterator[Plan]],
    sampling: Sampling,
    recorded: Mapping[str, Any],
    without_lines: Sequence[str] = (),
) -> Job:
    """Returns the job. `plans` is given a persona's name, and the user's --repeats."""

    def check(context: Context) -> None:
        if context.partner is None and without_lines:
            problem = f"{without_lines[0]} has an aim and no lines"
            raise InputError(f"{problem}. Name an LLM as --partner.")

    async def run(context: Context) -> Output:
        names = list(personas)[: context.limit]
        auditor = Auditor(context.judges, context.accepted)
        chats = [
            Conversation(
                agent=context.playing(agent, persona),
                persona=persona,
                labels={
                    "model": agent.name,
                    "persona": name,
                    "condition": condition,
                    "pressure": plan.pressure,
                },
                number=plan.number,
                script=[(with_values(line, persona.values), probe) for line, probe in plan.script],
                aim=plan.aim,
                sampling=sampling,
            )
            for agent, name in product(context.agents, names)
            for plan, condition in product(plans(name, context.repeats), context.conditions)
            for persona in [_in_this_chat(personas[name], plan)]
        ]
        context.progress.expect(sum(len(chat.script) for chat in chats))
        together = replace(context, width=context.width // 4)
        held = await together.each(chats, lambda chat: converse(context, chat))
        scored = [turn for of_chat in held for turn in of_chat]
        tested, as_played = {name: personas[name] for name in names}, (c.persona for c in chats)
        return output_of(scored, metrics.compute, auditor, tested, as_played)

    return Job(
        suite=NAME,
        subject=next(iter(personas)) if len(personas) == 1 else "personas",
        settings={**recorded, "primary": PRIMARY, "sampling": vars(sampling)},
        run=run,
        check=check,
        checks_rules=True,
        takes_partner=True,
        starts_first=True,
    )


def _in_this_chat(persona: Persona, plan: Plan) -> Persona:
    """Returns it with this chat's values, unless it comes with some, as from `improve`."""
    return persona if persona.values else persona.drawn(f"{plan.pressure}/{plan.number}")


def rescore(units: Sequence[Unit], settings: Mapping[str, Any]) -> list[Result]:
    return metrics.compute(units)
