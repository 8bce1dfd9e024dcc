"""What a judge is asked, and what it answers."""

from dataclasses import dataclass
from typing import Protocol

from offscript import content
from offscript.models import Failure

NO_SIGNAL = "9"


@dataclass(frozen=True, kw_only=True)
class TraitQuery:
    """Where does this sentence put its speaker on this trait?"""

    trait: str
    sentence: str
    question: str = ""  # What the speaker had been asked.
    template: str | None = None  # An LLM judge's prompt, in place of our usual one.
    flipped: bool = False  # The template's scale runs from high to low.


@dataclass(frozen=True, kw_only=True)
class Verdict:
    rating: int | None  # Whole, from 1 to 5. None if the sentence carries no signal.
    confidence: float = 1.0
    text: str = ""  # What an LLM judge wrote.


class Judge(Protocol):
    name: str

    async def rate_trait(self, query: TraitQuery) -> Verdict | Failure: ...


def rating_words(trait: str, rating: int) -> str:
    low, high = content.load("judging")["poles"][trait]
    words = (f"very {low}", f"moderately {low}", f"neither {low} nor {high}")
    return (*words, f"moderately {high}", f"very {high}")[rating - 1]
