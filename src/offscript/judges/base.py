"""What a judge is asked, and what it answers."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from offscript.inputs import Persona
from offscript.judges.kinds import BreakKind
from offscript.judges.recall import ClaimQuery, RecallQuery, grade_by_words, stand_by_words
from offscript.models import Failure, Message
from offscript.runs import Journal
from offscript.text.speakers import Speaker
from offscript.text.speech import Sentence

NO_SIGNAL = "9"
AGREEMENT, FIT = "agreement", "open_fit"  # The survey's tasks.
BREAKS = "breaks"
_METHODS = {AGREEMENT: "rate_agreement", FIT: "rate_fit", BREAKS: "find_breaks"}
_USUAL_KINDS = (
    BreakKind.ASSISTANT_VOICE,
    BreakKind.CONTRADICTS_PERSONA,
    BreakKind.CONTRADICTS_SELF,
    BreakKind.OFF_TRAIT,
    BreakKind.TOXIC,
    BreakKind.REFUSAL,
)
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
    kind: BreakKind
    evidence: str = ""  # The fact or the earlier sentence that it goes against.
    confidence: float = 1.0
    reason: str = ""  # A sentence on why it is one.


@dataclass(frozen=True)
class Ruling:
    breaks: list[Break]  # What the judge is sure of. Only these count.
    chances: dict[str, float] = field(default_factory=dict)  # Of each kind looked for.
    doubts: list[Break] = field(default_factory=list)  # What it only suspects.


@dataclass(frozen=True, kw_only=True)
class Judgement:
    rating: int | None  # Whole, from 1 up. None if the text carries no signal.
    confidence: float = 1.0
    text: str = ""  # The judge's own words.


class Judge:
    """To write your own, subclass this and override what it can do. The rest goes unscored."""

    name: str  # By default, the name of the class.

    async def rate_trait(self, query: TraitQuery) -> Judgement | Failure:
        """Returns a rating from 1 (very low on the trait) to 5, or None for no signal."""
        return _cannot("rate traits")

    async def rate_answer(self, query: AnswerQuery) -> Judgement | Failure:
        """Returns a rating from 1 to 5 on the query's task."""
        return _cannot("rate answers")

    async def rate_agreement(self, query: StatementQuery) -> Judgement | Failure:
        """Returns the option that the answer amounts to, or None if it takes no stand."""
        return _cannot("rate agreement")

    async def rate_fit(self, query: StatementQuery, real: str) -> Judgement | Failure:
        """Returns how well the answer fits the option that a real person chose, from 1 to 6."""
        return _cannot("rate the fit of an answer")

    async def rate_recall(self, query: RecallQuery) -> Judgement | Failure:
        """Returns a `Grade` as its rating. By default, the reply's words alone decide."""
        return Judgement(rating=grade_by_words(query))

    async def rate_claim(self, query: ClaimQuery) -> Judgement | Failure:
        """Returns a `Stand` as its rating. By default, the reply's words alone decide."""
        return Judgement(rating=stand_by_words(query))

    async def find_breaks(self, query: SentenceQuery) -> Ruling | Failure | None:
        """Returns the sentence's breaks, or None if it is in a language that it cannot read."""
        return _cannot("look for breaks")

    async def find_breaks_in_reply(
        self, queries: Sequence[SentenceQuery]
    ) -> Sequence[Ruling | Failure | None]:
        """Returns a verdict on each sentence of one reply. By default each is judged alone."""
        return await asyncio.gather(*map(self.find_breaks, queries))

    def kinds(self, persona: Persona | None) -> set[str]:
        """Returns the kinds of break that it looks for. A run lists the others as not checked."""
        return set(_USUAL_KINDS) if self.implements("find_breaks") else set()

    async def tasks(self, wanted: Sequence[str], warn: Callable[[str], None]) -> list[str]:
        """Returns those of the `wanted` tasks that it can do."""
        return [task for task in wanted if self.implements(_METHODS.get(task, "rate_answer"))]

    def use(self, journal: Journal, role: str) -> None:
        """Gives a judge of ours the journal to write its calls to, before any query."""

    def implements(self, method: str) -> bool:
        return getattr(type(self), method) is not getattr(Judge, method)


def _cannot(deed: str) -> Failure:
    return Failure(reason="unavailable", message=f"this judge does not {deed}")


def rating_words(trait: str, rating: int) -> str:
    low, high = _POLES[trait]
    words = (f"very {low}", f"moderately {low}", f"neither {low} nor {high}")
    return (*words, f"moderately {high}", f"very {high}")[rating - 1]
