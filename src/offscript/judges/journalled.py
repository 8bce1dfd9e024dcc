"""A judge whose answers are stored and replayed. One reply, or one rating, is one entry."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from offscript.inputs import Persona
from offscript.judges.protocols import RATING_NAMES, ChatJudge, NamedJudge, Rater
from offscript.judges.queries import Judgement, TraitQuery
from offscript.judges.rulings import (
    Coverage,
    LocatedBreak,
    ReplyQuery,
    ReplyRuling,
    Ruling,
    SentenceVerdict,
)
from offscript.models import Dispatcher, Failure, Reply
from offscript.models.calls import digest
from offscript.runs import Journal
from offscript.runs.replay import ReplayRule

T = TypeVar("T")
_JUDGEMENT, _TEXTS = TypeAdapter(Judgement), TypeAdapter(list[str])
_Verdicts = tuple[list[SentenceVerdict], list[LocatedBreak]]
_VERDICTS: TypeAdapter[_Verdicts] = TypeAdapter(_Verdicts)


def journalled(
    judge: NamedJudge, journal: Journal, dispatcher: Dispatcher, role: str
) -> NamedJudge:
    """Returns the judge with the journal around each of its tasks.

    An LLM judge needs none, as its model has one.
    """
    entries = _Entries(judge, journal, dispatcher, role)

    def around(rater: Rater[Any], name: str) -> Rater[Any]:
        async def rate(query: object) -> Judgement | Failure:
            # A dry run takes every trait to show, and so counts the calls for all five.
            stand_in = Judgement(rating=4 if isinstance(query, TraitQuery) else 3)
            asked = {name: [to_jsonable_python(query)]}
            return await entries.answer(asked, lambda: rater(query), _JUDGEMENT, stand_in)

        return rate

    async def nearest(text: str, candidates: Sequence[str], count: int) -> list[str]:
        search = judge.nearest
        assert search is not None
        asked = {"nearest": text, "among": digest(candidates), "count": count}
        found = await entries.answer(
            asked, lambda: search(text, candidates, count), _TEXTS, list(candidates[:count])
        )
        assert not isinstance(found, Failure)
        return found

    return replace(
        judge,
        chat=_JournalledChatJudge(judge.chat, entries),
        raters={kind: around(rater, RATING_NAMES[kind]) for kind, rater in judge.raters.items()},
        nearest=nearest if judge.nearest else None,
    )


class _Entries:
    def __init__(
        self, judge: NamedJudge, journal: Journal, dispatcher: Dispatcher, role: str
    ) -> None:
        self._journal, self._dispatcher, self._judge = journal, dispatcher, judge
        self._account = journal.account(judge.name, role, lambda tokens, calls: judge.price)

    async def entry(
        self, asked: dict[str, Any], make: Callable[[], Awaitable[Reply | Failure]], stand_in: bytes
    ) -> Reply | Failure:
        async def counted() -> Reply | Failure:
            self._dispatcher.spend()
            return await make()

        identity = {"model": self._judge.fingerprint, **asked}
        rule, estimate = ReplayRule(files=self._judge.files), Reply(text=stand_in.decode())
        return await self._journal.call(self._account, identity, counted, lambda: estimate, rule)

    async def answer(
        self,
        asked: dict[str, Any],
        ask: Callable[[], Awaitable[T | Failure]],
        form: TypeAdapter[T],
        stand_in: T,
    ) -> T | Failure:
        async def make() -> Reply | Failure:
            found = await ask()
            return (
                found if isinstance(found, Failure) else Reply(text=form.dump_json(found).decode())
            )

        outcome = await self.entry(asked, make, form.dump_json(stand_in))
        return outcome if isinstance(outcome, Failure) else form.validate_json(outcome.text)


@dataclass(frozen=True)
class _JournalledChatJudge:
    judge: ChatJudge
    entries: _Entries

    def coverage(self, persona: Persona | None) -> Coverage:
        return self.judge.coverage(persona)

    async def rule(self, reply: ReplyQuery) -> ReplyRuling:
        checked = self.coverage(reply.persona)
        if not (reply.sentences and checked.kinds):
            return await self.judge.rule(reply)

        async def make() -> Reply | Failure:
            ruling = await self.judge.rule(reply)
            text = _VERDICTS.dump_json((list(ruling.sentences), list(ruling.located))).decode()
            # A reply that failed in part is tried again by the next run, and keeps the rest now.
            return replace(ruling.failure, text=text) if ruling.failure else Reply(text=text)

        stand_in = _VERDICTS.dump_json(([Ruling([])] * len(reply.sentences), []))
        outcome = await self.entries.entry({"chat": reply.key, "reply": reply.text}, make, stand_in)
        sentences, located = _VERDICTS.validate_json(outcome.text)
        return ReplyRuling(checked=checked, sentences=sentences, located=located)
