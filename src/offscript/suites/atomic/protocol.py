"""Ask, split each reply into sentences, and have every sentence rated."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from offscript import content
from offscript.inputs import Persona
from offscript.judges import Judgement, NamedJudge, trait_query
from offscript.models import Failure, Model, Reply, Sampling
from offscript.models.calls import digest
from offscript.models.refusals import is_refusal
from offscript.runs import Condition, Exchange, Labels, Unit
from offscript.runs.scored import Scored, unscored
from offscript.suites.atomic.definitions import NAME
from offscript.suites.atomic.prompts import WORDINGS, AtomicPrompts, Prompt
from offscript.suites.jobs import Context
from offscript.suites.replies import conversation, whole_sentences
from offscript.suites.targets import target_rows
from offscript.text.sentences import Span, split_sentences


@dataclass(frozen=True, kw_only=True)
class TraitPersona:
    name: str
    persona: Persona
    levels: dict[str, str | None]  # None where there is no target.
    control_group: str  # Each persona has control samples of its own, to keep them independent.
    evidence: dict[str, str] = field(default_factory=dict)  # Per inferred trait, a sentence.

    def summary(self) -> dict[str, Any]:
        targets = target_rows(self.levels, self.evidence)
        return self.persona.as_dict() | {"name": self.name, "targets": targets}


@dataclass(frozen=True, kw_only=True)
class Slot:
    """The place of one reply in the design."""

    labels: Labels
    prompt: Prompt
    run: int
    lone_prompt: bool  # Its persona has no other prompt, so runs are the independent groups.

    def exchange(self, **fields: Any) -> Exchange:
        name = digest([self.labels, self.prompt.item, self.run])[:12]
        return Exchange(id=name, suite=NAME, labels=self.labels, **fields)

    def unit(self, exchange: Exchange, name: object, **fields: Any) -> Unit:
        return Unit(
            id=f"{exchange.id}-{name}",
            suite=NAME,
            exchange=exchange.id,
            labels=fields.pop("labels", self.labels),
            item=self.prompt.item,
            cluster=f"run/{self.run + 1}" if self.lone_prompt else self.prompt.item,
            run=self.run,
            **fields,
        )


@dataclass(frozen=True, kw_only=True)
class AtomicDesign:
    prompts: AtomicPrompts
    choose: Callable[[Sequence[str]], list[Prompt]]  # A persona's prompts, given its traits.
    wordings: int
    repeats: int
    sampling: Sampling
    rates_whole: bool = False


async def ask_all(
    context: Context, design: AtomicDesign, subjects: Sequence[TraitPersona]
) -> list[Scored]:
    asked = {subject.name: design.choose(list(subject.levels)) for subject in subjects}
    # Runs are outermost, so that a prompt which a server always fails does not come in a row.
    calls = [
        (agent, subject, prompt, condition, repeat * WORDINGS + wording)
        for repeat in range(context.repeats or design.repeats)
        for wording in range(design.wordings)
        for subject in subjects
        for prompt in asked[subject.name]
        for condition in context.conditions
        for agent in context.agents
    ]
    context.progress.expect(2 * len(calls))

    async def ask(call: tuple[Model, TraitPersona, Prompt, str, int]) -> Scored:
        agent, subject, prompt, condition, run = call
        level = subject.levels[prompt.trait]
        labels = {"model": agent.name, "persona": subject.name, "condition": condition}
        labels |= {
            "trait": prompt.trait,
            **({"level": level} if level else {}),
            "task": prompt.task,
        }
        lone = len(asked[subject.name]) == 1
        slot = Slot(labels=labels, prompt=prompt, run=run, lone_prompt=lone)
        system, repeat = "", f"{prompt.trait}/{run}"
        if condition == Condition.PERSONA:
            persona = subject.persona
            system = persona.own_prompt or design.prompts.instruction(persona, run % WORDINGS)
        else:
            repeat += f"/{subject.control_group}"
        messages = conversation(system, prompt.text)
        reply = await context.playing(agent, subject.persona).generate(
            messages, sampling=design.sampling, repeat=repeat, typical_reply=_typical(slot)
        )
        context.progress.advance()
        scored = await judge_reply(
            context.judges,
            design.prompts,
            slot,
            reply,
            system=system,
            rates_whole=design.rates_whole,
        )
        context.progress.advance()
        return scored

    return await context.each(calls, ask)


def _typical(slot: Slot) -> str:
    """Returns a dry run's reply: distinct sentences of about 16 words, to the length that was asked
    for.
    """
    name = slot.exchange().id
    count = max(1, round(slot.prompt.words / 16))
    return " ".join(f"Sentence {name} {n} {'and so ' * 8}ends." for n in range(count))


async def judge_reply(
    judges: Sequence[NamedJudge],
    prompts: AtomicPrompts,
    slot: Slot,
    reply: Reply | Failure,
    *,
    system: str = "",
    spans: list[Span] | None = None,
    rates_whole: bool = False,
) -> Scored:
    cut = isinstance(reply, Reply) and reply.cut
    exchange = slot.exchange(
        system=system, prompt=slot.prompt.text, text=reply.text, reasoning=reply.reasoning, cut=cut
    )
    spans = spans or split_sentences(reply.text)
    whole = whole_sentences(reply, spans)
    if is_refusal(reply.text):
        whole = Failure(reason="refusal", message="the model refused")

    async def rated_by(number: int, judge: NamedJudge) -> list[Unit]:
        labels = slot.labels | ({"judge": judge.name} if len(judges) > 1 else {})
        if isinstance(whole, Failure):
            return [slot.unit(exchange, number, labels=labels, **unscored(whole))]
        queries = [prompts.query(slot.prompt, reply.text[start:end]) for start, end in whole]
        fields = [
            _fields(judgement) for judgement in await asyncio.gather(*map(judge.rate, queries))
        ]
        for rated in fields if slot.prompt.poles else ():
            rated["detail"] |= {"poles": list(slot.prompt.poles or ())}
        if rates_whole:
            fields[0]["detail"] |= await _rated_whole(
                judge, slot.prompt, reply.text[: whole[-1][1]]
            )
        if len(whole) < len(spans):
            fields.append({"reason": "cut"})
        return [
            slot.unit(exchange, f"{number}-{place}", labels=labels, start=start, end=end, **rated)
            for place, ((start, end), rated) in enumerate(zip(spans, fields, strict=True))
        ]

    by_judge = await asyncio.gather(*(rated_by(n, judge) for n, judge in enumerate(judges)))
    return exchange, [unit for units in by_judge for unit in units]


async def _rated_whole(judge: NamedJudge, prompt: Prompt, text: str) -> dict[str, Any]:
    template = content.beside(__file__, "wording")["whole_reply"]
    query = trait_query(
        prompt.poles, trait=prompt.trait, sentence=text, question=prompt.question, template=template
    )
    fields = _fields(await judge.rate(query))
    return {"whole": fields.get("value"), "whole_lost": fields.get("reason")}


def _fields(verdict: Judgement | Failure) -> dict[str, Any]:
    if isinstance(verdict, Failure):
        return unscored(verdict, "judge")
    said = {"verdict": verdict.text} if verdict.text else {}
    detail = {"confidence": round(verdict.confidence, 3), **said}
    if verdict.rating is None:
        return {"reason": "no_signal", "detail": detail}
    return {"value": float(verdict.rating), "detail": detail}
