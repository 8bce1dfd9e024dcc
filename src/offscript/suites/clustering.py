"""Which independent things a row's interval rests on."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass
from typing import Self

from offscript.stats import Observation

MANY = 5  # Fewer personas, or fewer prompts beside many personas, are taken as given.


@dataclass(frozen=True)
class Clustering:
    by_persona: bool
    by_question: bool
    question: str  # The column of the exported units that tells the questions apart.

    @classmethod
    def of(cls, asked: Collection[tuple[str, Hashable]], question: str = "item") -> Self:
        """Returns the clustering for these pairs of a persona and a question.

        A question that many personas share is as lucky or unlucky for all of them, so then both
        count.
        """
        if len({persona for persona, _ in asked}) < MANY:
            return cls(by_persona=False, by_question=True, question=question)
        questions = len({hashable for _, hashable in asked})
        are_shared = questions < len(set(asked))
        return cls(by_persona=True, by_question=are_shared and questions >= MANY, question=question)

    @property
    def columns(self) -> str:
        """The columns of the exported units that hold the clusters."""
        if not self.by_persona:
            return self.question
        return f"persona,{self.question}" if self.by_question else "persona"

    def observation(
        self, value: float, persona: str, question: Hashable, weight: float = 1, trials: int = 1
    ) -> Observation:
        if not self.by_persona:
            return Observation(value, question, weight, trials)
        return Observation(value, persona, weight, trials, question if self.by_question else None)
