"""Any model as a judge."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from offscript import content
from offscript.judges.base import (
    NO_SIGNAL,
    AnswerQuery,
    Break,
    Judge,
    Judgement,
    Ruling,
    SentenceQuery,
    StatementQuery,
    TraitQuery,
    rating_words,
)
from offscript.judges.kinds import BREAK_KINDS, BreakKind
from offscript.judges.llm import breaks
from offscript.models import Choice, Failure, Message, Model

_NO_BREAK = "0"
_SURE = 2 / 3  # The chance of any break, where a judge gives probabilities.


class LlmJudge(Judge):
    def __init__(self, model: Model) -> None:
        self.name = model.name
        self._model = model

    async def rate_trait(self, query: TraitQuery) -> Judgement | Failure:
        wording = content.beside(__file__, "prompts")
        ratings = {str(n): 6 - n if query.flipped else n for n in range(1, 6)}
        options = {label: rating_words(query.trait, rating) for label, rating in ratings.items()}
        options[NO_SIGNAL] = wording["no_signal"]
        fields = {"question": query.question, "atom_sentence": query.sentence}
        template = query.template or wording["description" if query.of_description else "sentence"]
        verdict = await self._pick(template, options, personality=query.trait, **fields)
        if isinstance(verdict, Failure):
            return verdict
        return replace(verdict, rating=ratings.get(str(verdict.rating)))

    async def rate_agreement(self, query: StatementQuery) -> Judgement | Failure:
        wording = content.beside(__file__, "prompts")
        options = {**query.options, NO_SIGNAL: wording["no_stand"]}
        said = {"statement": query.statement, "answer": query.answer}
        return await self._pick(wording["agreement"], options, **said)

    async def rate_fit(self, query: StatementQuery, real: str) -> Judgement | Failure:
        wording = content.beside(__file__, "prompts")
        options = dict(zip("123456", wording["fit_scale"], strict=True))
        said = {"statement": query.statement, "answer": query.answer}
        return await self._pick(wording["fit"], options, real=real, **said)

    async def find_breaks(self, query: SentenceQuery) -> Ruling | Failure:
        wording, kinds = content.beside(__file__, "prompts"), breaks.kinds_for(query.persona)
        listed = [f"{_NO_BREAK}) none: {wording['no_break']}"]
        listed += [f"{n}) {kind}: {BREAK_KINDS[kind].definition}" for n, kind in kinds.items()]
        fields = breaks.prompt_fields(query)
        choice = await self._ask(
            wording["breaks"].format(option="\n".join(listed), **fields),
            {_NO_BREAK: "none", **kinds},
        )
        if isinstance(choice, Failure):
            return choice
        chances: dict[str, float] = {kind: choice.probabilities[n] for n, kind in kinds.items()}
        if choice.answer == _NO_BREAK:
            return Ruling([], chances)
        kind = kinds[choice.answer]
        evidence = await self._evidence(query, breaks.candidates(query, kind))
        found = Break(kind=kind, evidence=evidence, confidence=chances[kind])
        # One passing event does not contradict another, whatever the judge makes of them.
        of_events = kind is BreakKind.CONTRADICTS_SELF and not query.sentence.speech
        if of_events or sum(chances.values()) < _SURE:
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
        self, template: str, options: Mapping[str, str], **fields: str
    ) -> Judgement | Failure:
        listed = "\n".join(f"{label}) {words.capitalize()}" for label, words in options.items())
        choice = await self._ask(template.format(option=listed, **fields), options)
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
