"""Any model as a judge."""

from collections.abc import Callable, Mapping, Sequence

from offscript import content
from offscript.judges.base import NO_SIGNAL, AnswerQuery, TraitQuery, Verdict, rating_words
from offscript.models import Choice, Failure, Message, Model

# With less than this on the options, the likeliest of them is not something the model would say.
LEAST_MASS = 0.25


class LlmJudge:
    def __init__(self, model: Model) -> None:
        self.name = model.name
        self._model = model

    async def rate_trait(self, query: TraitQuery) -> Verdict | Failure:
        wording = content.load("judging")
        ratings = {str(n): 6 - n if query.flipped else n for n in range(1, 6)}
        options = {label: rating_words(query.trait, rating) for label, rating in ratings.items()}
        options[NO_SIGNAL] = wording["no_signal"]
        prompt = (query.template or wording["sentence"]).format(
            personality=query.trait,
            question=query.question,
            atom_sentence=query.sentence,
            option="\n".join(f"{label}) {words.capitalize()}" for label, words in options.items()),
        )
        choice = await self._choose([{"role": "user", "content": prompt}], options, reasoned=False)
        if isinstance(choice, Failure):
            return choice
        confidence = choice.probabilities[choice.answer]
        return Verdict(rating=ratings.get(choice.answer), confidence=confidence, text=choice.text)

    async def tasks(self, wanted: Sequence[str], warn: Callable[[str], None]) -> list[str]:
        return list(wanted)

    async def rate_answer(self, query: AnswerQuery) -> Verdict | Failure:
        choice = await self._choose(query.prompt, dict.fromkeys("12345", ""), reasoned=True)
        if isinstance(choice, Failure):
            return choice
        odds = ", ".join(f"{label}: {share:.0%}" for label, share in choice.probabilities.items())
        return Verdict(
            rating=int(choice.answer),
            confidence=choice.probabilities[choice.answer],
            text=choice.text or f"Read from its logits, with no reasons. {odds}.",
        )

    async def _choose(
        self, messages: Sequence[Message], options: Mapping[str, str], *, reasoned: bool
    ) -> Choice | Failure:
        """An unreadable verdict is asked for once more."""
        wording = content.load("judging")
        prefill = wording["reasoned_prefill" if reasoned else "prefill"]
        again: Message = {"role": "user", "content": messages[-1]["content"] + wording["again"]}
        for asked in (messages, [*messages[:-1], again]):
            outcome = await self._model.choose(asked, options, prefill, reasoned=reasoned)
            if isinstance(outcome, Choice) and not outcome.text and outcome.mass < LEAST_MASS:
                message = f"only {outcome.mass:.0%} of its probability fell on the options"
                outcome = Failure(reason="unreadable", message=message)
            if isinstance(outcome, Choice) or outcome.reason not in ("unreadable", "empty"):
                break
        return outcome
