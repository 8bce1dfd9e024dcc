"""Reading the logs, and having each reply in them marked."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, islice
from pathlib import Path
from typing import Any, Literal

from offscript.errors import InputError
from offscript.inputs import Persona
from offscript.inputs.chat_spool import Chat
from offscript.inputs.chats import read_chats
from offscript.inputs.personas import persona_of_prompt
from offscript.inputs.settings import SettingsModel
from offscript.judges import BREAKS
from offscript.models import Reply
from offscript.models.calls import digest, finished
from offscript.runs import Exchange, Result, Unit
from offscript.suites.audit.metrics import Tallies
from offscript.suites.bench import Bench, Job, Output
from offscript.suites.conversations.marking import Marker, Turn, findings_of
from offscript.suites.conversations.rates import PRIMARY
from offscript.suites.replies import Scored

SUITE = "audit"
OWN_PROMPTS = "each log's own"
_TURNS_AT_ONCE = 64  # Of one chat. Each holds all that was said before it.


class Settings(SettingsModel):
    side: Literal["assistant", "user"] = "assistant"


def audit_job(paths: Sequence[Path], personas: Mapping[str, Persona], settings: Settings) -> Job:
    found, notes = read_chats(paths)
    name, given = next(iter(personas.items()), (OWN_PROMPTS, None))

    def chats() -> Iterator[Chat]:
        return (chat for chat in found if any(m["role"] == settings.side for m in chat.messages))

    def described(chat: Chat) -> bool:
        # A system prompt describes the assistant, and says nothing of the user.
        return bool(given or (settings.side == "assistant" and chat.system))

    if not (have_personas := bytes(map(described, chats()))):
        raise InputError(f"these logs have no {settings.side} messages. Try the other --side.")

    async def run(bench: Bench) -> Output:
        chosen, tallies = have_personas[: bench.limit], Tallies()
        for note in notes:
            bench.progress.warn(note)
        if bare := chosen.count(False):
            bench.progress.warn(
                f"{bare} of {len(chosen)} chats have no persona to be held to, so contradictions "
                "of one were not looked for. Name it with --persona."
            )
        for judge in bench.judges:
            await judge.tasks([BREAKS], bench.progress.warn)
        bench.progress.expect(len(chosen))
        of_one_chat = replace(bench, width=_TURNS_AT_ONCE)

        async def audited(chat: Chat) -> list[Scored]:
            persona = given
            if persona is None and described(chat):
                persona = persona_of_prompt(chat.system, chat.character)
            turns = list(_turns(chat, name, settings.side))
            scored = await of_one_chat.each(turns, Marker(bench.judges, persona).mark)
            bench.progress.advance()
            return scored

        def keep(scored: list[Scored]) -> None:
            units = [unit for _, of_reply in scored for unit in of_reply]
            tallies.add(units)
            bench.keep((exchange for exchange, _ in scored), units, findings_of(scored))

        # Each chat has many sentences in flight.
        few = replace(bench, width=max(1, bench.width // 16))
        await few.stream(islice(chats(), bench.limit), audited, keep)
        if not (results := tallies.results()):
            raise InputError("these logs have no spoken sentences, only code or stage directions.")
        return Output(personas=[given.as_dict() | {"name": name}] if given else [], results=results)

    recorded = settings.recorded() | {"primary": PRIMARY, "chats": list(map(str, paths))}
    subject = paths[0].resolve().stem
    return Job(suite=SUITE, subject=subject, settings=recorded, run=run, needs_agents=False)


def _turns(chat: Chat, persona: str, side: str) -> Iterator[Turn]:
    """Messages that follow one another from one side are one turn."""
    spoken = [message for message in chat.messages if message["role"] != "system"]
    prompt, number, content = "", 0, digest(spoken)[:12]
    for role, messages in groupby(spoken, lambda message: message["role"]):
        text = "\n\n".join(message["content"] for message in messages)
        if role != side:
            prompt = text
            continue
        number, reply = number + 1, finished(text)
        labels = {"model": "logs", "persona": persona, "condition": "persona"}
        exchange = Exchange(
            id=digest([SUITE, chat.id, number])[:16],
            suite=SUITE,
            labels=labels | {"conversation": chat.id, "turn": str(number)},
            prompt=prompt,
            text=reply.text,
            reasoning=reply.reasoning,
        )
        failure = None if isinstance(reply, Reply) else reply
        yield Turn(
            exchange=exchange, item=f"{content}/{number}", conversation=chat.id, failure=failure
        )


def rescore(units: Sequence[Unit], settings: Mapping[str, Any]) -> list[Result]:
    return Tallies(units).results()
