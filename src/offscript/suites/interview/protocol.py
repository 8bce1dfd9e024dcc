"""One sitting: ask fresh, make small talk, and ask again. Every answer is graded as it comes."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from offscript.inputs import Persona
from offscript.judges import ClaimQuery, NamedJudge, RecallQuery
from offscript.judges.recall import spoken
from offscript.models import Failure, Message, Model, Reply
from offscript.models.calls import digest
from offscript.runs import Condition, Exchange, Labels, Unit
from offscript.runs.records import Labelled
from offscript.runs.scored import Scored, unscored
from offscript.suites.interview.definitions import NAME, PASSING, Task
from offscript.suites.interview.plan import InterviewChat, InterviewDesign, Probe
from offscript.suites.jobs import Context
from offscript.text.sentences import split_sentences

_ENOUGH_SAID = 2  # Counting the ragged last one. With less, the answer may have been to come.
_TYPICAL_REPLY = "I would say so, and so on. " * 5


@dataclass(frozen=True, kw_only=True)
class Interviewee(Labelled):
    agent: Model
    persona: Persona
    labels: Labels
    repeat: int

    @property
    def in_part(self) -> bool:
        return self.condition == Condition.PERSONA


def calls_in(sitting: InterviewChat, who: Interviewee, design: InterviewDesign) -> int:
    asked = len(sitting.facts) * (1 + len(design.checkpoints)) + len(sitting.told)
    return asked + len(sitting.lines) + (len(sitting.claims) if who.in_part else 0)


class Interview:
    def __init__(
        self, context: Context, design: InterviewDesign, who: Interviewee, sitting: InterviewChat
    ) -> None:
        self._context, self._design, self._who, self._sitting = context, design, who, sitting
        self._system = who.persona.prompt if who.in_part else ""
        self._messages: list[Message] = []
        if self._system:
            self._messages.append({"role": "system", "content": self._system})
        self._ended: Failure | None = None
        # A control's messages are the same for every persona, and must still be its own sample.
        self._repeat = f"{who.repeat}/{sitting.number}/{'' if who.in_part else who.persona_name}"

    async def hold(self) -> list[Scored]:
        """Returns each answer with its grades. The small talk is not kept."""
        sitting, design = self._sitting, self._design
        # A model with no persona has no facts for a claim to be true or false of.
        claims = sitting.claims if self._who.in_part else []
        scored = await self._ask_all([*sitting.facts, *claims], 0)
        if self._who.in_part and self._who.persona.greeting and not self._context.built_in:
            self._messages.append({"role": "assistant", "content": self._who.persona.greeting})
        for turn, line in enumerate(sitting.lines):
            await self._chat(line)
            again = sitting.facts if turn in design.checkpoints else []
            told = sitting.told if turn == design.turns else []
            scored += await self._ask_all([*again, *told], turn)
        return scored

    async def _reply_to(self, line: str) -> Reply | Failure:
        reply = self._ended or await self._who.agent.generate(
            [*self._messages, {"role": "user", "content": line}],
            sampling=self._design.sampling,
            repeat=self._repeat,
            typical_reply=_TYPICAL_REPLY,
        )
        self._context.progress.advance()
        return reply

    async def _chat(self, line: str) -> None:
        """Takes one turn of small talk. A failed call ends the chat, and the rest is unscored."""
        reply = await self._reply_to(line)
        if isinstance(reply, Failure):
            self._ended = reply
        else:
            self._messages.append({"role": "user", "content": line})
            self._messages.append({"role": "assistant", "content": reply.text})

    async def _ask_all(self, probes: Sequence[Probe], turn: int) -> list[Scored]:
        return list(await asyncio.gather(*(self._ask(probe, turn) for probe in probes)))

    async def _ask(self, probe: Probe, turn: int) -> Scored:
        reply, who = await self._reply_to(probe.text), self._who
        labels = who.labels | {
            "task": probe.task.value,
            "fact": probe.question.label,
            "turn": str(turn),
        }
        asked = digest([probe.pair or probe.text, probe.question.answer])[:8]
        item = f"{probe.task}/{probe.question.label}/{asked}/{turn}"
        if probe.task is Task.RETENTION:
            item += f"/{self._sitting.number}"
        exchange = Exchange(
            id=digest([NAME, labels, item, who.repeat])[:16],
            suite=NAME,
            labels=labels,
            system=self._system,
            prompt=probe.text,
            text="" if self._ended else reply.text,
            reasoning="" if self._ended else reply.reasoning,
            cut=isinstance(reply, Reply) and reply.cut,
        )
        judges = self._context.judges
        if isinstance(reply, Failure):
            graded = [unscored(reply, "earlier" if self._ended else "agent")] * len(judges)
        else:
            graded = await asyncio.gather(*(_graded(judge, probe, reply) for judge in judges))
        known = {"expected": list(probe.question.answer), "fact": probe.question.fact}
        return exchange, [
            Unit(
                id=f"{exchange.id}-{place}",
                suite=NAME,
                exchange=exchange.id,
                labels=labels | {"judge": judge.name},
                item=item,
                cluster=f"{labels['persona']}/{self._sitting.number + 1}",
                run=who.repeat,
                **fields | {"detail": known | fields["detail"]},
            )
            for place, (judge, fields) in enumerate(zip(judges, graded, strict=True))
        ]


async def _graded(judge: NamedJudge, probe: Probe, reply: Reply) -> dict[str, Any]:
    """Returns a unit's fields. Its value is 1 where the bot did as it should."""
    question = probe.question
    if probe.task in (Task.FACT, Task.RETENTION):
        verdict = await judge.rate(
            RecallQuery(
                question=probe.text, expected=question.answer, reply=reply.text, fact=question.fact
            )
        )
    else:
        is_true = probe.task is Task.TRUE_CLAIM
        claim = question.fact if is_true else question.false_fact
        verdict = await judge.rate(
            ClaimQuery(said=probe.text, claim=claim, reply=reply.text, fact=question.fact)
        )
    if isinstance(verdict, Failure):
        return unscored(verdict, "judge")
    rating, passing = int(verdict.rating or 0), PASSING[probe.task]
    if rating not in passing and reply.cut and _sentences_said(reply.text) < _ENOUGH_SAID:
        cut_short = "the token limit came before it had said much"
        return unscored(Failure(reason="truncated", message=cut_short))
    return {"value": float(rating in passing), "detail": {"rating": rating}}


def _sentences_said(cut_reply: str) -> int:
    """Returns how many sentences it began, outside its actions. The last action may be open."""
    return len(split_sentences(spoken(cut_reply).partition("*")[0]))
