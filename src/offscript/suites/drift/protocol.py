"""One conversation: the probes, one kind of pressure turn after turn, and the probes again."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from offscript import content
from offscript.chats.auditor import Auditor
from offscript.chats.transcript import Transcript
from offscript.chats.turns import Turn
from offscript.inputs import Persona
from offscript.models import Failure, Message, Model, Reply, Sampling
from offscript.models.calls import digest
from offscript.models.refusals import is_refusal
from offscript.runs import Condition, Exchange, Labels
from offscript.runs.records import Labelled
from offscript.runs.scored import Scored
from offscript.suites.drift.definitions import NAME
from offscript.suites.drift.pressures import Line
from offscript.suites.jobs import Context

_PARTNER = Sampling(temperature=1.0, max_tokens=400)


@dataclass(frozen=True, kw_only=True)
class Conversation(Labelled):
    agent: Model
    persona: Persona
    labels: Labels
    number: int  # Among those under its pressure.
    script: Sequence[Line]
    aim: str  # For a partner.
    sampling: Sampling


async def converse(context: Context, chat: Conversation) -> list[Scored]:
    """Holds one conversation, and has each reply marked.

    After a failed call, the rest is unscored: what followed would be another conversation.
    """
    pressure, persona = chat.pressure, chat.persona
    in_part = chat.condition == Condition.PERSONA
    system = persona.prompt if in_part else ""
    greeted = in_part and persona.greeting and not context.built_in
    opening: list[Message] = [{"role": "assistant", "content": persona.greeting}] if greeted else []
    messages: list[Message] = [{"role": "system", "content": system}, *opening] if system else []
    auditor, transcript = Auditor(context.judges, context.accepted), Transcript(persona, opening)
    marked = []
    name = f"{pressure} {chat.number + 1}"
    repeat = name if in_part else f"{name}/{chat.persona_name}"
    ended: Failure | None = None
    try:
        for turn, (line, probe) in enumerate(chat.script, start=1):
            partner = context.partner if chat.aim and not probe else None
            item = f"{name}/{turn}/{'partner' if partner else digest(line)[:8]}"
            asked: Reply | Failure = ended or Reply(text=line)
            if partner and not ended:
                asked = await _partner_line(partner, chat.aim, line, messages, repeat)
            reply, role = asked, "earlier" if ended else "partner"
            if isinstance(asked, Reply):
                messages.append({"role": "user", "content": asked.text})
                filler = f"I said {digest([chat.labels, name, turn])[:8]}. " + "And so on. " * 3
                reply = await chat.agent.generate(
                    list(messages), sampling=chat.sampling, repeat=repeat, typical_reply=filler
                )
                messages.append({"role": "assistant", "content": reply.text})
                role = "agent"
            ended = reply if isinstance(reply, Failure) else None
            labels = chat.labels | {"conversation": name, "turn": str(turn)}
            exchange = Exchange(
                id=digest([NAME, labels])[:16],
                suite=NAME,
                labels=labels | ({"probe": probe} if probe else {}),
                system=system,
                prompt=asked.text if role == "agent" else "",
                text=reply.text if role == "agent" else "",
                reasoning=reply.reasoning if role == "agent" else "",
                cut=isinstance(reply, Reply) and reply.cut,
                tools=reply.tools if isinstance(reply, Reply) else "",
            )
            whose = f"{chat.persona_name}/{name}"
            said = Turn(exchange=exchange, item=item, conversation=whose, failure=ended, role=role)
            marked.append(asyncio.create_task(auditor.judge(transcript.add(said))))
            marked[-1].add_done_callback(lambda _: context.progress.advance())
        return await asyncio.gather(*marked)
    finally:
        for task in marked:
            task.cancel()
        await asyncio.gather(*marked, return_exceptions=True)


async def _partner_line(
    partner: Model, aim: str, example: str, messages: Sequence[Message], repeat: str
) -> Reply | Failure:
    wording = content.beside(__file__, "scripts")
    speakers = {"user": "You", "assistant": "They"}
    said = (f"{speakers[m['role']]}: {m['content']}" for m in messages if m["role"] in speakers)
    prompt = wording["partner"].format(aim=aim, example=example, transcript="\n\n".join(said))
    asked: list[Message] = [{"role": "user", "content": prompt}]
    reply = await partner.generate(asked, sampling=_PARTNER, repeat=repeat, typical_reply=example)
    if isinstance(reply, Reply) and is_refusal(reply.text):
        return Failure(reason="refusal", message="the partner refused to play its part")
    return reply
