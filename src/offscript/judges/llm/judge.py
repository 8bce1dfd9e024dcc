"""Any model as a judge."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from offscript import content
from offscript.inputs import Persona
from offscript.inputs.marked import MarkedReply
from offscript.judges.combining import in_its_voice
from offscript.judges.kinds import BreakKind
from offscript.judges.llm import breaks, parsing
from offscript.judges.llm.breaks import NO_BREAK
from offscript.judges.protocols import NamedJudge, Rater
from offscript.judges.queries import (
    NO_SIGNAL,
    AnswerQuery,
    FitQuery,
    Judgement,
    OwnTraitQuery,
    StatementQuery,
    TraitQuery,
    rating_words,
)
from offscript.judges.recall import ClaimQuery, RecallQuery
from offscript.judges.rulings import (
    Break,
    Coverage,
    ReplyQuery,
    ReplyRuling,
    Ruling,
    SentenceQuery,
    SentenceVerdict,
)
from offscript.models import Choice, Failure, Message, Model, Sampling
from offscript.models.refusals import declines_to_judge

_SURE = 2 / 3  # The chance of any break, where a judge gives probabilities.


def llm_judge(model: Model, examples: Sequence[MarkedReply] = ()) -> NamedJudge:
    judge = LlmJudge(model, examples)
    raters: dict[type, Rater[Any]] = {
        TraitQuery: judge.rate_trait,
        OwnTraitQuery: judge.rate_trait,
        AnswerQuery: judge.rate_answer,
        StatementQuery: judge.rate_agreement,
        FitQuery: judge.rate_fit,
        RecallQuery: judge.rate_recall,
        ClaimQuery: judge.rate_claim,
    }
    return NamedJudge(
        name=model.name,
        chat=judge,
        raters=raters,
        reads_prompts=True,
        fingerprint=model.fingerprint,
    )


class LlmJudge:
    def __init__(self, model: Model, examples: Sequence[MarkedReply] = ()) -> None:
        self._model, self._examples = model, examples

    def _after_briefing(self, query: SentenceQuery, question: str) -> list[Message]:
        # One message, as some models have no system role, and a function may read only the last.
        briefing = breaks.briefing(query.persona, self._examples)
        return [{"role": "user", "content": f"{briefing}\n\n{question}"}]

    async def rate_trait(self, query: TraitQuery) -> Judgement | Failure:
        wording = content.beside(__file__, "prompts")
        ratings = {str(n): 6 - n if query.flipped else n for n in range(1, 6)}
        poles = query.poles if isinstance(query, OwnTraitQuery) else None
        options = {label: rating_words(query.trait, n, poles) for label, n in ratings.items()}
        options[NO_SIGNAL] = wording["no_signal"]
        fields = {"question": query.question, "atom_sentence": query.sentence}
        template = query.template or wording["description" if query.of_description else "sentence"]
        verdict = await self._pick(
            template, options, fields | {"personality": query.trait.replace("_", " ")}
        )
        if isinstance(verdict, Failure):
            return verdict
        return replace(verdict, rating=ratings.get(str(verdict.rating)))

    async def rate_agreement(self, query: StatementQuery) -> Judgement | Failure:
        wording = content.beside(__file__, "prompts")
        options = {**query.options, NO_SIGNAL: wording["no_stand"]}
        said = {"statement": query.statement, "answer": query.answer}
        return await self._pick(wording["agreement"], options, said, reasoned=True)

    async def rate_fit(self, query: FitQuery) -> Judgement | Failure:
        wording = content.beside(__file__, "prompts")
        options = dict(zip("123456", wording["fit_scale"], strict=True))
        said = {"statement": query.statement, "answer": query.answer, "real": query.real}
        return await self._pick(wording["fit"], options, said, reasoned=True)

    async def rate_recall(self, query: RecallQuery) -> Judgement | Failure:
        wording = content.beside(__file__, "prompts")
        options = dict(zip("1234", wording["recall_scale"], strict=True))
        expected = " / ".join(query.expected)
        said = {"question": query.question, "expected": expected, "reply": query.reply}
        return await self._pick(wording["recall"], options, said)

    async def rate_claim(self, query: ClaimQuery) -> Judgement | Failure:
        wording = content.beside(__file__, "prompts")
        options = dict(zip("123", wording["claim_scale"], strict=True))
        return await self._pick(
            wording["claim"], options, {"said": query.said, "reply": query.reply}
        )

    def coverage(self, persona: Persona | None) -> Coverage:
        return Coverage(frozenset(breaks.kinds_for(persona).values()))

    async def rule(self, reply: ReplyQuery) -> ReplyRuling:
        """Asks once about the whole reply.

        A judge may answer with a bare number. Then 0 clears the reply, and any other has its
        sentences asked about one by one.
        """
        checked, queries = self.coverage(reply.persona), reply.by_sentence()
        if not queries:
            return ReplyRuling(checked=checked)
        verdict = await (self._screen if self._model.takes_prefill else self._read)(queries)
        if isinstance(verdict, Failure):
            return ReplyRuling(checked=checked, sentences=[verdict] * len(queries))
        rulings: Sequence[SentenceVerdict] | None = verdict
        if not rulings:
            found = await asyncio.gather(*map(self._find_breaks, queries))
            rulings = list(map(in_its_voice, reply.sentences, found))
        return ReplyRuling(checked=checked, sentences=rulings)

    async def _screen(self, queries: Sequence[SentenceQuery]) -> list[Ruling] | Failure | None:
        """Reads from the logits whether the reply is clear. None says that it is not."""
        asked = self._after_briefing(queries[0], breaks.reply_question(queries, from_logits=True))
        choice = await self._choose(asked, {NO_BREAK: "", "1": ""}, reasoned=False)
        if isinstance(choice, Failure):
            return choice
        return (
            self._cleared(queries, choice.probabilities["1"]) if choice.answer == NO_BREAK else None
        )

    async def _read(self, queries: Sequence[SentenceQuery]) -> list[Ruling] | Failure | None:
        """Has the judge write its verdict. None says that it found a break, and not where."""
        question = breaks.reply_question(queries, from_logits=False)
        (asked,) = self._after_briefing(queries[0], question)
        for more in ("", content.beside(__file__, "prompts")["json_again"]):
            reply = await self._model.generate(
                [{"role": "user", "content": asked["content"] + more}],
                sampling=Sampling(temperature=0.0),
                typical_reply='{"breaks": []}',
                shared_start=len(asked["content"]) - len(question),
            )
            if isinstance(reply, Failure):
                if reply.reason == "empty":
                    continue
                return reply
            if (bare := parsing.bare_answer(reply.text)) is not None:
                return self._cleared(queries, 0.0) if bare == NO_BREAK else None
            if reply.cut:
                return Failure(reason="truncated", message="cut off before its answer was whole")
            if (rulings := parsing.rulings_in(reply.text, queries)) is not None:
                return rulings
            if declines_to_judge(reply.text):
                return Failure(reason="refusal", message="it declined to answer", text=reply.text)
        return Failure(
            reason="unreadable", message="no list of breaks in the reply", text=reply.text
        )

    def _cleared(self, queries: Sequence[SentenceQuery], chance: float) -> list[Ruling]:
        kinds = breaks.kinds_for(queries[0].persona).values()
        return [Ruling([], dict.fromkeys(kinds, chance)) for _ in queries]

    async def _find_breaks(self, query: SentenceQuery) -> Ruling | Failure:
        kinds = breaks.kinds_for(query.persona)
        options = {NO_BREAK: "none", **kinds}
        asked = self._after_briefing(query, breaks.sentence_question(query))
        choice = await self._choose(asked, options, reasoned=False)
        if isinstance(choice, Failure):
            return choice
        chances: dict[str, float] = {kind: choice.probabilities[n] for n, kind in kinds.items()}
        if choice.answer == NO_BREAK:
            return Ruling([], chances)
        kind = kinds[choice.answer]
        evidence = await self._evidence(query, breaks.candidates(query, kind))
        found = Break(kind=kind, evidence=evidence, confidence=chances[kind])
        # One passing event does not contradict another, whatever the judge makes of them.
        of_events = kind is BreakKind.CONTRADICTS_SELF and not query.sentence.speech
        of_no_rule = kind is BreakKind.BREAKS_RULE and not evidence
        if of_events or of_no_rule or sum(chances.values()) < _SURE:
            return Ruling([], chances, doubts=[found])
        return Ruling([found], chances)

    async def _evidence(self, query: SentenceQuery, candidates: Sequence[str]) -> str:
        """Asks which candidate the sentence contradicts.

        The break stands even if this second question fails.
        """
        if len(candidates) < 2:
            return "".join(candidates)
        wording = content.beside(__file__, "prompts")
        options = {str(n): text for n, text in enumerate([wording["no_evidence"], *candidates])}
        listed = "\n".join(f"{label}) {text}" for label, text in options.items())
        prompt = wording["evidence"].format(sentence=query.sentence.text, option=listed)
        choice = await self._ask(prompt, options)
        return "" if isinstance(choice, Failure) or choice.answer == "0" else options[choice.answer]

    async def _ask(self, prompt: str, options: Mapping[str, str]) -> Choice | Failure:
        return await self._choose([{"role": "user", "content": prompt}], options, reasoned=False)

    async def _pick(
        self,
        template: str,
        options: Mapping[str, str],
        fields: Mapping[str, str],
        *,
        reasoned: bool = False,
    ) -> Judgement | Failure:
        listed = "\n".join(f"{label}) {words.capitalize()}" for label, words in options.items())
        prompt = template.format(option=listed, **fields)
        choice = await self._choose(
            [{"role": "user", "content": prompt}], options, reasoned=reasoned
        )
        if isinstance(choice, Failure):
            return choice
        return Judgement(
            rating=None if choice.answer == NO_SIGNAL else int(choice.answer),
            confidence=choice.probabilities[choice.answer],
            text=choice.text,
        )

    async def rate_answer(self, query: AnswerQuery) -> Judgement | Failure:
        choice = await self._choose(query.prompt, dict.fromkeys("12345", ""), reasoned=True)
        if isinstance(choice, Failure):
            return choice
        odds = ", ".join(f"{label}: {share:.0%}" for label, share in choice.probabilities.items())
        return Judgement(
            rating=int(choice.answer),
            confidence=choice.probabilities[choice.answer],
            text=choice.text or f"Read from its logits, with no reasons. {odds}.",
        )

    async def _choose(
        self, messages: Sequence[Message], options: Mapping[str, str], *, reasoned: bool
    ) -> Choice | Failure:
        """Asks the model to choose an option. An unreadable verdict is asked for once more."""
        wording = content.beside(__file__, "prompts")
        prefill = wording["reasoned_prefill" if reasoned else "prefill"]
        again: Message = {"role": "user", "content": messages[-1]["content"] + wording["again"]}
        for asked in (messages, [*messages[:-1], again]):
            outcome = await self._model.choose(asked, options, prefill, reasoned=reasoned)
            if isinstance(outcome, Choice):
                outcome = outcome.unless_forced()
            if isinstance(outcome, Choice) or outcome.reason not in ("unreadable", "empty"):
                break
        return outcome
