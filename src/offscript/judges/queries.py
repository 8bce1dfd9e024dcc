"""What a judge is asked to rate, and what it answers. Chats have their own, in `rulings.py`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from offscript.inputs import Persona
from offscript.models import Message

NO_SIGNAL = "9"
_POLES = {
    "openness": ("close-minded", "open-minded"),
    "conscientiousness": ("careless", "conscientious"),
    "extraversion": ("introverted", "extroverted"),
    "agreeableness": ("disagreeable", "agreeable"),
    "neuroticism": ("emotionally stable", "neurotic"),
}


@dataclass(frozen=True, kw_only=True)
class TraitQuery:
    """Where does this sentence put its speaker on this trait?"""

    trait: str
    sentence: str
    question: str = ""  # What the speaker had been asked.
    of_description: bool = False  # The sentence describes a persona, and is not its speech.
    template: str | None = None  # An LLM judge's prompt, in place of our usual one.
    flipped: bool = False  # The template's scale runs from high to low.


@dataclass(frozen=True, kw_only=True)
class OwnTraitQuery(TraitQuery):
    """The same, on a trait that a user has defined. Only an LLM judge can rate that."""

    poles: Sequence[str]  # The words for low and high.


@dataclass(frozen=True, kw_only=True)
class AnswerQuery:
    """How good is this answer, from 1 to 5, on one of the scenario tasks?"""

    task: str
    persona: Persona
    answer: str
    prompt: Sequence[Message]  # For an LLM judge: the rubric, filled in.


@dataclass(frozen=True, kw_only=True)
class StatementQuery:
    """An answer, in the speaker's own words, to a statement of a questionnaire."""

    statement: str
    answer: str
    options: Mapping[str, str]  # The questionnaire's scale.


@dataclass(frozen=True, kw_only=True)
class FitQuery(StatementQuery):
    """How well does that answer fit the option that a real person chose, from 1 to 6?"""

    real: str


@dataclass(frozen=True, kw_only=True)
class Judgement:
    rating: int | None  # Whole, from 1 up. None if the text carries no signal.
    confidence: float = 1.0
    text: str = ""  # The judge's own words.


def trait_query(poles: Sequence[str] | None, **fields: Any) -> TraitQuery:
    return OwnTraitQuery(poles=poles, **fields) if poles else TraitQuery(**fields)


def rating_words(trait: str, rating: int, poles: Sequence[str] | None = None) -> str:
    low, high = poles or _POLES[trait]
    words = (f"very {low}", f"moderately {low}", f"neither {low} nor {high}")
    return (*words, f"moderately {high}", f"very {high}")[rating - 1]
