"""Any model as a judge."""

from collections.abc import Mapping

from offscript import content
from offscript.judges.base import NO_SIGNAL, TraitQuery, Verdict, rating_words
from offscript.models import Choice, Failure, Model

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
        choice = await self._choose(prompt, options)
        if isinstance(choice, Failure):
            return choice
        confidence = choice.probabilities[choice.answer]
        return Verdict(rating=ratings.get(choice.answer), confidence=confidence, text=choice.text)

    async def _choose(self, prompt: str, options: Mapping[str, str]) -> Choice | Failure:
        """An unreadable verdict is asked for once more."""
        wording = content.load("judging")
        for asked in (prompt, prompt + wording["again"]):
            outcome = await self._model.choose(
                [{"role": "user", "content": asked}], options, wording["prefill"]
            )
            if isinstance(outcome, Choice) and not outcome.text and outcome.mass < LEAST_MASS:
                message = f"only {outcome.mass:.0%} of its probability fell on the options"
                outcome = Failure(reason="unreadable", message=message)
            if isinstance(outcome, Choice) or outcome.reason not in ("unreadable", "empty"):
                break
        return outcome
