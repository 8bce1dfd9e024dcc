"""A judge that the user wrote. Its answers are checked, and journalled like any call."""

import uuid
from collections.abc import Callable, Sequence
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from offscript.errors import InputError, one_line
from offscript.inputs import Persona
from offscript.judges.base import (
    AnswerQuery,
    Judge,
    Judgement,
    Ruling,
    SentenceQuery,
    StatementQuery,
    TraitQuery,
)
from offscript.judges.recall import ClaimQuery, Grade, RecallQuery, Stand
from offscript.models import Dispatcher, Failure, Reply
from offscript.models.calls import digest
from offscript.models.function import UserCode, call_user_code
from offscript.models.user_code import fingerprint_of_code
from offscript.runs import Journal
from offscript.runs.replay import ReplayRule

_JUDGEMENT = TypeAdapter(Judgement)
_RULING: TypeAdapter[Ruling | None] = TypeAdapter(Ruling | None)


class CustomJudge(Judge):
    def __init__(self, named: UserCode, dispatcher: Dispatcher, version: str | None) -> None:
        judge, source_digest, self.files = named
        self.name = getattr(judge, "name", type(judge).__name__)
        if self.name == "local":
            raise InputError("the name 'local' is the keyless judge's. Give your judge another.")
        # With neither, nothing shows that the judge is unchanged, so nothing replays.
        known = source_digest is not None or version is not None
        self.fingerprint = f"{source_digest or self.name}#{version}" if known else uuid.uuid4().hex
        self.code_fingerprint = digest(source_digest or fingerprint_of_code(judge))
        self._judge: Judge = judge
        self._dispatcher = dispatcher

    def use(self, journal: Journal, role: str) -> None:
        self._journal = journal
        self._account = journal.account(self.name, role, lambda tokens, calls: None)

    async def tasks(self, wanted: Sequence[str], warn: Callable[[str], None]) -> list[str]:
        return await self._judge.tasks(wanted, warn)

    def kinds(self, persona: Persona | None) -> set[str]:
        return self._judge.kinds(persona)

    async def rate_trait(self, query: TraitQuery) -> Judgement | Failure:
        return await self._rated("rate_trait", query)

    async def rate_answer(self, query: AnswerQuery) -> Judgement | Failure:
        return await self._rated("rate_answer", query, needs_rating=True)

    async def rate_agreement(self, query: StatementQuery) -> Judgement | Failure:
        return await self._rated("rate_agreement", query)

    async def rate_fit(self, query: StatementQuery, real: str) -> Judgement | Failure:
        return await self._rated("rate_fit", query, real, highest=6)

    async def rate_recall(self, query: RecallQuery) -> Judgement | Failure:
        if not self._judge.implements("rate_recall"):
            return await super().rate_recall(query)
        return await self._rated("rate_recall", query, highest=max(Grade), needs_rating=True)

    async def rate_claim(self, query: ClaimQuery) -> Judgement | Failure:
        if not self._judge.implements("rate_claim"):
            return await super().rate_claim(query)
        return await self._rated("rate_claim", query, highest=max(Stand), needs_rating=True)

    async def find_breaks(self, query: SentenceQuery) -> Ruling | Failure | None:
        # The query's other fields follow from these.
        asked = [query.persona, query.history, query.reply, query.sentence.start]
        outcome = await self._journalled("find_breaks", [query], asked, _RULING, Ruling([]))
        return outcome if isinstance(outcome, Failure) else _RULING.validate_json(outcome.text)

    async def _rated(
        self, method: str, *arguments: object, highest: int = 5, needs_rating: bool = False
    ) -> Judgement | Failure:
        in_a_dry_run = Judgement(rating=3)
        outcome = await self._journalled(method, arguments, arguments, _JUDGEMENT, in_a_dry_run)
        if isinstance(outcome, Failure):
            return outcome
        judgement = _JUDGEMENT.validate_json(outcome.text)
        if judgement.rating is None and not needs_rating:
            return judgement
        if judgement.rating not in range(1, highest + 1):
            problem = f"{method} gave the rating {judgement.rating}, and not 1 to {highest}"
            return Failure(reason="unreadable", message=problem)
        return judgement

    async def _journalled(
        self,
        method: str,
        arguments: Sequence[object],
        asked: object,
        form: TypeAdapter[Any],
        in_a_dry_run: object,
    ) -> Reply | Failure:
        function = getattr(self._judge, method)
        if not self._judge.implements(method):
            unable: Failure = await function(*arguments)
            return unable

        async def call() -> Reply | Failure:
            answer = await call_user_code(function, arguments, self._dispatcher, self.files)
            if isinstance(answer, Failure):
                return answer
            try:
                text = form.dump_json(answer, warnings=False)
                form.validate_json(text)
            except (ValidationError, ValueError) as error:
                problem = f"{method} returned {one_line(repr(answer), 80)}: {one_line(error, 200)}"
                return Failure(reason="error", message=problem)
            return Reply(text=text.decode())

        identity = {"model": self.fingerprint, method: to_jsonable_python(asked)}
        estimate = Reply(text=form.dump_json(in_a_dry_run).decode())
        rule = ReplayRule(files=self.files)
        return await self._journal.call(self._account, identity, call, lambda: estimate, rule)
