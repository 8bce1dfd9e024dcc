"""The two shapes of a judge, one for chats and one for ratings, and a judge that has several."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, TypeVar

from offscript.inputs import Persona
from offscript.judges.queries import AnswerQuery, FitQuery, Judgement, StatementQuery, TraitQuery
from offscript.judges.recall import ClaimQuery, RecallQuery, grade_by_words, stand_by_words
from offscript.judges.rulings import Coverage, ReplyQuery, ReplyRuling
from offscript.models import Failure
from offscript.models.files_read import FilesRead

RatingQuery = TraitQuery | AnswerQuery | StatementQuery | FitQuery | RecallQuery | ClaimQuery
Query = TypeVar("Query", contravariant=True)

# A task is one of these, or else one of the scenarios' own.
AGREEMENT, FIT, BREAKS = "agreement", "open_fit", "breaks"
RATING_NAMES: dict[type, str] = {
    TraitQuery: "rate_trait",
    AnswerQuery: "rate_answer",
    StatementQuery: "rate_agreement",
    FitQuery: "rate_fit",
    RecallQuery: "rate_recall",
    ClaimQuery: "rate_claim",
}


class Rater(Protocol[Query]):
    async def __call__(self, query: Query, /) -> Judgement | Failure: ...


class ChatJudge(Protocol):
    def coverage(self, persona: Persona | None) -> Coverage:
        """Returns what it looks for. A run lists the rest as not checked."""

    async def rule(self, reply: ReplyQuery) -> ReplyRuling: ...


class Languages(NamedTuple):
    """The codes of those in which a judge was measured. It reads others with unknown success."""

    chats: tuple[str, ...]
    ratings: tuple[str, ...]


async def _nothing() -> None:
    """Does nothing, for a judge that has nothing to load or to close."""


@dataclass(frozen=True, kw_only=True, eq=False)
class NamedJudge:
    """What `--judge` names: one judge for each task that it can do, under one name."""

    name: str
    chat: ChatJudge
    raters: Mapping[type, Rater[Any]] = field(default_factory=dict)  # By the type of their query.
    can_do: Callable[[str], bool] = lambda task: True
    languages: Languages | None = None  # None if it is not limited to some.
    reads_prompts: bool = False  # It is shown a rubric with its examples.
    # Returns the candidates that are nearest in meaning to a text, up to a count.
    nearest: Callable[[str, Sequence[str], int], Awaitable[list[str]]] | None = None
    load: Callable[[], Awaitable[None]] = _nothing  # So that a guard's first reply need not wait.
    close: Callable[[], Awaitable[None]] = _nothing

    # For the journal.
    # Its stored answers replay while this is the same, so no two judges may share one.
    fingerprint: str
    code_fingerprint: str | None = None  # Tells it from another judge of its name.
    files: FilesRead | None = None
    price: float | None = None

    async def rate(self, query: RatingQuery) -> Judgement | Failure:
        """Returns its rating. With no rater for the interview, the reply's words alone decide."""
        if rater := self.raters.get(type(query)):
            return await rater(query)
        if isinstance(query, RecallQuery):
            return Judgement(rating=grade_by_words(query))
        if isinstance(query, ClaimQuery):
            return Judgement(rating=stand_by_words(query))
        lacking = RATING_NAMES.get(type(query), "way to rate a trait of your own")
        return Failure(reason="unavailable", message=f"it has no {lacking}")
