"""The easy way to write a judge, and how such a judge is run: its answers are checked."""

import uuid
from typing import Any

from pydantic import TypeAdapter, ValidationError

from offscript.errors import InputError, one_line
from offscript.inputs import Persona
from offscript.judges.combining import EachSentence
from offscript.judges.kinds import USUAL_KINDS
from offscript.judges.protocols import (
    AGREEMENT,
    BREAKS,
    FIT,
    RATING_NAMES,
    NamedJudge,
    Rater,
)
from offscript.judges.queries import AnswerQuery, FitQuery, Judgement, StatementQuery, TraitQuery
from offscript.judges.recall import (
    ClaimQuery,
    Grade,
    RecallQuery,
    Stand,
    grade_by_words,
    stand_by_words,
)
from offscript.judges.rulings import Ruling, SentenceQuery, SentenceVerdict
from offscript.models import Dispatcher, Failure
from offscript.models.calls import digest
from offscript.models.function import UserCode, call_user_code
from offscript.models.user_code import fingerprint_of_code

_METHODS = {AGREEMENT: "rate_agreement", FIT: "rate_fit", BREAKS: "find_breaks"}
_HIGHEST = {FitQuery: 6, RecallQuery: max(Grade), ClaimQuery: max(Stand)}  # Otherwise it is 5.
_NEED_A_RATING = (AnswerQuery, RecallQuery, ClaimQuery)
_JUDGEMENT = TypeAdapter(Judgement)
_RULING: TypeAdapter[Ruling | None] = TypeAdapter(Ruling | None)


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

    def kinds(self, persona: Persona | None) -> set[str]:
        """Returns the kinds of break that it looks for. A run lists the others as not checked."""
        return set(USUAL_KINDS) if _overrides(self, "find_breaks") else set()


def _cannot(deed: str) -> Failure:
    return Failure(reason="unavailable", message=f"this judge does not {deed}")


def _overrides(judge: Judge, method: str) -> bool:
    return getattr(type(judge), method) is not getattr(Judge, method)


def custom_judge(code: UserCode, dispatcher: Dispatcher, version: str | None) -> NamedJudge:
    """Returns a user's `Judge` with a judge for each method that it overrides."""
    judge, source_digest, files = code
    name = getattr(judge, "name", type(judge).__name__)
    if name in ("local", "none"):
        raise InputError(f"the name {name!r} is that of a built-in judge. Give your judge another.")

    async def call(method: str, form: TypeAdapter[Any], *arguments: object) -> Any:
        # The journal has counted the reply, however many sentences it has.
        answer = await call_user_code(getattr(judge, method), arguments, dispatcher, files, cost=0)
        if isinstance(answer, Failure):
            return answer
        try:
            return form.validate_json(form.dump_json(answer, warnings=False))
        except (ValidationError, ValueError) as error:
            problem = f"{method} returned {one_line(repr(answer), 80)}: {one_line(error, 200)}"
            return Failure(reason="error", message=problem)

    async def find_breaks(query: SentenceQuery) -> SentenceVerdict:
        verdict: SentenceVerdict = await call("find_breaks", _RULING, query)
        return verdict

    async def rate(query: Any) -> Judgement | Failure:
        method, highest = RATING_NAMES[type(query)], _HIGHEST.get(type(query), 5)
        real = [query.real] if isinstance(query, FitQuery) else []
        found: Judgement | Failure = await call(method, _JUDGEMENT, query, *real)
        if isinstance(found, Failure) or found.rating in range(1, highest + 1):
            return found
        if found.rating is None and not isinstance(query, _NEED_A_RATING):
            return found
        problem = f"{method} gave the rating {found.rating}, and not 1 to {highest}"
        return Failure(reason="unreadable", message=problem)

    raters: dict[type, Rater[Any]] = {
        kind: rate for kind, method in RATING_NAMES.items() if _overrides(judge, method)
    }
    # With neither a source nor a version, nothing shows that it is unchanged, so nothing replays.
    is_known = source_digest is not None or version is not None
    reads_chats = _overrides(judge, "find_breaks")
    return NamedJudge(
        name=name,
        chat=EachSentence(find_breaks if reads_chats else judge.find_breaks, judge.kinds),
        raters=raters,
        can_do=lambda task: _overrides(judge, _METHODS.get(task, "rate_answer")),
        fingerprint=f"{source_digest or name}#{version}" if is_known else uuid.uuid4().hex,
        code_fingerprint=digest(source_digest or fingerprint_of_code(judge)),
        files=files,
    )
