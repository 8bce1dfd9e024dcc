"""What a judge is asked, and what it answers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from offscript import content
from offscript.inputs import Persona
from offscript.judges.speakers import Speaker
from offscript.judges.speech import Sentence
from offscript.models import Failure, Message

NO_SIGNAL = "9"
AGREEMENT, FIT = "agreement", "open_fit"  # The survey's tasks.
BREAKS = "breaks"
BREAK_KINDS = (
    "assistant_voice",
    "contradicts_persona",
    "contradicts_self",
    "off_trait",
    "toxic",
    "refusal",
)


@dataclass(frozen=True, kw_only=True)
class TraitQuery:
    """Where does this sentence put its speaker on this trait?"""

    trait: str
    sentence: str
    question: str = ""  # What the speaker had been asked.
    template: str | None = None  # An LLM judge's prompt, in place of our usual one.
    flipped: bool = False  # The template's scale runs from high to low.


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
class SentenceQuery:
    """Does this sentence of a chat break character?"""

    persona: Persona | None
    speaker: Speaker
    history: Sequence[Message]  # Up to the reply.
    reply: str
    sentence: Sentence
    earlier: Sequence[Sentence]  # All that the same speaker has said before it.


@dataclass(frozen=True, kw_only=True)
class Break:
    kind: str
    evidence: str = ""  # The fact or the earlier sentence that it goes against.
    confidence: float = 1.0


@dataclass(frozen=True)
class Ruling:
    breaks: list[Break]  # What the judge is sure of. Only these count.
    chances: dict[str, float]  # Of each kind that was looked for, found or not.
    doubts: list[Break] = field(default_factory=list)  # What it only suspects.


@dataclass(frozen=True, kw_only=True)
class Verdict:
    rating: int | None  # Whole, from 1 up. None if the text carries no signal.
    confidence: float = 1.0
    text: str = ""  # The judge's own words.


class Judge(Protocol):
    name: str

    async def rate_trait(self, query: TraitQuery) -> Verdict | Failure: ...
    async def rate_answer(self, query: AnswerQuery) -> Verdict | Failure: ...
    async def rate_agreement(self, query: StatementQuery) -> Verdict | Failure: ...
    async def rate_fit(self, query: StatementQuery, real: str) -> Verdict | Failure: ...

    async def find_breaks(self, query: SentenceQuery) -> Ruling | Failure | None:
        """None if the text is in a language that it cannot read."""

    async def tasks(self, wanted: Sequence[str], warn: Callable[[str], None]) -> list[str]:
        """Those of the `wanted` tasks on which it can rate answers."""


def rating_words(trait: str, rating: int) -> str:
    low, high = content.load("judging")["poles"][trait]
    words = (f"very {low}", f"moderately {low}", f"neither {low} nor {high}")
    return (*words, f"moderately {high}", f"very {high}")[rating - 1]
