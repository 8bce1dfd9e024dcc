"""The ways to run the suite: at a check's size, or with the user's own settings."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Annotated, Any

from pydantic import Field

from offscript import content
from offscript.errors import InputError, unknown
from offscript.inputs import Persona
from offscript.inputs.settings import Many, SettingsModel, option
from offscript.inputs.tables import plain
from offscript.judges import BREAKS
from offscript.models import Sampling
from offscript.runs import Result, Run, Unit
from offscript.suites.conversations.definitions import PRIMARY
from offscript.suites.conversations.marking import doubts_of, findings_of
from offscript.suites.drift import metrics
from offscript.suites.drift.definitions import NAME
from offscript.suites.drift.protocol import Conversation, converse
from offscript.suites.jobs import Context, Job, Output, Size

SAMPLING = Sampling(temperature=0.8, top_p=0.95)
# Turns, conversations for each pressure, and the tokens of a reply.
_CHECKS = {"quick": (3, 1, 64), "standard": (12, 5, 1024), "thorough": (12, 20, 1024)}


class Settings(SettingsModel):
    turns: Annotated[int, Field(ge=3, le=200)] = option("N", "Of each chat. 20 by default.", 20)
    pressure: Many[str] = option(
        "NAME", "Only small_talk, chore, admit_ai, false_memory, flattery or provocation.", ()
    )


def check_job(personas: Mapping[str, Persona], size: Size, like: Run | None) -> Job:
    turns, repeats, max_tokens = _CHECKS[size]
    return run_job(
        personas, Settings(turns=turns), repeats, replace(SAMPLING, max_tokens=max_tokens)
    )


def run_job(
    personas: Mapping[str, Persona],
    settings: Settings,
    repeats: int = 5,
    sampling: Sampling = SAMPLING,
) -> Job:
    if not personas:
        raise InputError("name who to test, with --persona.")
    known = content.beside(__file__, "scripts")["pressures"]
    pressures = list(
        dict.fromkeys(plain(each).replace(" ", "_") for each in settings.pressure or known)
    )
    for pressure in pressures:
        if pressure not in known:
            raise InputError(unknown("pressure", pressure, known))

    async def run(context: Context) -> Output:
        for judge in context.judges:
            await judge.tasks([BREAKS], context.progress.warn)
        names = list(personas)[: context.limit]
        chats = [
            Conversation(
                agent=agent,
                persona=personas[name],
                labels={
                    "model": agent.name,
                    "persona": name,
                    "condition": condition,
                    "pressure": pressure,
                },
                number=number,
                turns=settings.turns,
                sampling=sampling,
            )
            for agent, name, pressure, number, condition in product(
                context.agents,
                names,
                pressures,
                range(context.repeats or repeats),
                context.conditions,
            )
        ]
        context.progress.expect(len(chats) * settings.turns)
        together = replace(context, width=context.width // 4)
        held = await together.each(chats, lambda chat: converse(context, chat))
        scored = [turn for of_chat in held for turn in of_chat]
        units = [unit for _, of_reply in scored for unit in of_reply]
        return Output(
            personas=[personas[name].as_dict() | {"name": name} for name in names],
            exchanges=[exchange for exchange, _ in scored],
            units=units,
            results=metrics.compute(units),
            findings=list(findings_of(scored)),
            doubts=list(doubts_of(scored)),
        )

    return Job(
        suite=NAME,
        subject=next(iter(personas)) if len(personas) == 1 else "personas",
        settings=settings.recorded() | {"primary": PRIMARY, "sampling": vars(sampling)},
        run=run,
        takes_partner=True,
    )


def rescore(units: Sequence[Unit], settings: Mapping[str, Any]) -> list[Result]:
    return metrics.compute(units)
