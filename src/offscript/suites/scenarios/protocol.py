"""For each question: have its examples written, have it answered, and have each answer judged."""

import asyncio
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from offscript import content
from offscript.judges import AnswerQuery, NamedJudge
from offscript.models import Failure, Model, Reply, Sampling
from offscript.models.calls import digest, finished
from offscript.runs import Condition, Exchange, Labels, Unit
from offscript.runs.scored import Scored, unscored
from offscript.suites.jobs import Context
from offscript.suites.replies import conversation, whole_sentences
from offscript.suites.scenarios.definitions import NAME
from offscript.suites.scenarios.files import Exam, SavedAnswer
from offscript.suites.scenarios.prompts import ScenarioPrompts
from offscript.suites.scenarios.writer import write_examples
from offscript.text.sentences import split_sentences

_TYPICAL_WORDS = 200


@dataclass(frozen=True, kw_only=True)
class ScenarioDesign:
    prompts: ScenarioPrompts
    sampling: Sampling
    examples: bool = True
    words: int | None = None  # A length to ask for.


@dataclass(frozen=True, kw_only=True)
class ScenarioQuestion:
    name: str  # The persona's label.
    copy: int  # How many earlier personas have this question. Each gets its own control samples.
    task: str
    text: str
    saved: Sequence[SavedAnswer] = ()

    @property
    def item(self) -> str:
        return f"{self.task}/{digest(self.text)[:12]}"

    def labels(self, model: str, condition: str) -> Labels:
        return {"model": model, "persona": self.name, "condition": condition, "task": self.task}


@dataclass(frozen=True)
class _ScenarioReply:
    labels: Labels
    run: int
    prompt: str
    outcome: Reply | Failure
    system: str = ""


class ScenarioRunner:
    def __init__(
        self,
        context: Context,
        design: ScenarioDesign,
        exams: Mapping[str, Exam],
        judges: Mapping[str, Sequence[NamedJudge]],  # By task: those that can rate it.
    ) -> None:
        self._context, self._design, self._exams, self._judges = context, design, exams, judges
        self._without_examples = 0

    async def examine(self, questions: Sequence[ScenarioQuestion]) -> list[Scored]:
        self._context.progress.expect(len(questions) * 2 * self._answers_a_question())
        scored = await self._context.each(questions, self._examined)
        if self._without_examples:
            self._context.progress.warn(
                f"{self._without_examples} of {len(questions)} questions were judged without "
                "examples, as no writer gave five usable ones. Try another --writer."
            )
        return [reply for of_question in scored for reply in of_question]

    def _answers_a_question(self) -> int:
        context = self._context
        return max(1, len(context.agents) * len(context.conditions) * (context.repeats or 1))

    async def _examined(self, question: ScenarioQuestion) -> list[Scored]:
        context = self._context
        examples, answers = await asyncio.gather(self._examples(question), self._answers(question))
        context.progress.advance(self._answers_a_question())
        scored = await asyncio.gather(
            *(self._judged(question, reply, examples) for reply in answers)
        )
        context.progress.advance(self._answers_a_question())
        return scored

    async def _examples(self, question: ScenarioQuestion) -> list[str] | Failure:
        wanted = any(judge.reads_prompts for judge in self._judges[question.task])
        if not (wanted and self._design.examples):
            return []
        exam = self._exams[question.name]
        known = exam.examples.setdefault(question.task, {})
        if question.text not in known and isinstance(self._context.writer, Model):
            prompt = self._design.prompts.for_examples(exam.persona, question.task, question.text)
            written = await write_examples(self._context.writer, prompt)
            if isinstance(written, Failure):
                return written
            if written:
                known[question.text] = written
        self._without_examples += question.text not in known
        return known.get(question.text, [])

    async def _answers(self, question: ScenarioQuestion) -> list[_ScenarioReply]:
        if not question.saved:
            return await asyncio.gather(
                *(
                    self._asked(question, agent, condition, run)
                    for agent in self._context.agents
                    for condition in self._context.conditions
                    for run in range(self._context.repeats or 1)
                )
            )
        answers, runs = [], Counter[str]()
        failed = Failure(reason="error", message="the saved file records a failed call")
        for saved in question.saved:
            outcome = failed if saved.text is None else finished(saved.text)
            labels = question.labels(saved.model, Condition.PERSONA)
            answers.append(_ScenarioReply(labels, runs[saved.model], question.text, outcome))
            runs[saved.model] += 1
        return answers

    async def _asked(
        self, question: ScenarioQuestion, agent: Model, condition: str, run: int
    ) -> _ScenarioReply:
        design, persona = self._design, self._exams[question.name].persona
        prompt = question.text
        if design.words:
            prompt += content.beside(__file__, "wording")["length"].format(words=design.words)
        system, repeat = "", f"{question.task}/{run}"
        if condition == Condition.PERSONA:
            system = persona.own_prompt or design.prompts.instruction(persona)
        else:
            repeat += f"/{question.copy}"
        messages = conversation(system, prompt)
        filler = "and so on " * ((design.words or _TYPICAL_WORDS) // 2)
        outcome = await self._context.playing(agent, persona).generate(
            messages,
            sampling=design.sampling,
            repeat=repeat,
            typical_reply=f"{digest([agent.name, messages, repeat])[:12]} {filler}.",
        )
        return _ScenarioReply(question.labels(agent.name, condition), run, prompt, outcome, system)

    async def _judged(
        self, question: ScenarioQuestion, answer: _ScenarioReply, examples: list[str] | Failure
    ) -> Scored:
        reply, persona = answer.outcome, self._exams[question.name].persona
        exchange = Exchange(
            id=digest([answer.labels, question.item, answer.run])[:12],
            suite=NAME,
            labels=answer.labels,
            system=answer.system,
            prompt=answer.prompt,
            text=reply.text,
            reasoning=reply.reasoning,
            cut=isinstance(reply, Reply) and reply.cut,
        )
        spans = split_sentences(reply.text) if exchange.cut else [(0, len(reply.text))]
        whole = whole_sentences(reply, spans if any(map(str.isalnum, reply.text)) else [])

        async def rated_by(judge: NamedJudge) -> dict[str, Any]:
            if isinstance(whole, Failure):
                return unscored(whole)
            if isinstance(examples, Failure) and judge.reads_prompts:
                return unscored(examples, "writer")
            text, shown = (
                reply.text[: whole[-1][1]],
                [] if isinstance(examples, Failure) else examples,
            )
            prompt = self._design.prompts.for_judge(
                persona, question.task, question.text, text, shown
            )
            verdict = await judge.rate(
                AnswerQuery(task=question.task, persona=persona, answer=text, prompt=prompt)
            )
            if isinstance(verdict, Failure):
                return unscored(verdict, "judge")
            assert verdict.rating is not None
            detail = {"confidence": round(verdict.confidence, 3), "verdict": verdict.text}
            return {"value": float(verdict.rating), "start": 0, "end": len(text), "detail": detail}

        judges, several = self._judges[question.task], len(self._context.judges) > 1
        units = [
            Unit(
                id=f"{exchange.id}-{self._context.judges.index(judge)}",
                suite=NAME,
                exchange=exchange.id,
                labels=answer.labels | ({"judge": judge.name} if several else {}),
                item=question.item,
                cluster=question.item,
                run=answer.run,
                **fields,
            )
            for judge, fields in zip(
                judges, await asyncio.gather(*map(rated_by, judges)), strict=True
            )
        ]
        return exchange, units
