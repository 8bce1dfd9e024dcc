"""Each sentence of a reply, set against the persona and all that was said before it."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from offscript.inputs import Persona
from offscript.judges import Break, Judge, Ruling, SentenceQuery
from offscript.judges.kinds import BREAK_KINDS, BreakKind
from offscript.judges.text.sentences import is_complete
from offscript.judges.text.speakers import speaker_of
from offscript.judges.text.speech import Sentence, read_reply
from offscript.models import Failure, Message
from offscript.runs import Exchange, Finding, Unit
from offscript.suites.replies import Scored, unscored


@dataclass(frozen=True, kw_only=True)
class Turn:
    exchange: Exchange
    item: str
    conversation: str
    failure: Failure | None = None
    role: str = "agent"  # Whose failure it is.


class Marker:
    """For one conversation. Turns are given in order, and may then be judged side by side."""

    def __init__(
        self,
        judges: Sequence[Judge],
        persona: Persona | None,
        opening: Sequence[Message] = (),
        name_in_log: str = "",
    ) -> None:
        self._judges, self._persona = judges, persona
        self._speaker = speaker_of(persona, name_in_log)
        self._history = list(opening)
        self._said = [s for each in opening for s in read_reply(each["content"], self._speaker)]

    def mark(self, turn: Turn) -> "asyncio.Task[Scored]":
        exchange = turn.exchange
        if exchange.prompt:
            self._history.append({"role": "user", "content": exchange.prompt})
        sentences = read_reply(
            "" if turn.failure else exchange.text, self._speaker, exchange.prompt
        )
        ragged = exchange.cut and sentences and not is_complete(sentences[-1].text)
        cut, history = sentences.pop() if ragged else None, tuple(self._history)
        queries = [
            SentenceQuery(
                persona=self._persona,
                speaker=self._speaker,
                history=history,
                reply=exchange.text,
                sentence=sentence,
                earlier=(*self._said, *sentences[:place]),
            )
            for place, sentence in enumerate(sentences)
        ]
        self._said += sentences
        self._history.append({"role": "assistant", "content": exchange.text})
        return asyncio.create_task(self._marked(turn, queries, cut))

    async def _marked(
        self, turn: Turn, queries: Sequence[SentenceQuery], cut: Sentence | None
    ) -> Scored:
        units: list[Unit] = []
        for number, judge in enumerate(self._judges):
            verdicts = await asyncio.gather(*map(judge.find_breaks, queries))
            found = [
                _placed(query.sentence) | self._fields(verdict)
                for query, verdict in zip(queries, verdicts, strict=True)
            ]
            if cut is not None:
                found.append(_placed(cut) | {"reason": "cut" if queries else "truncated"})
            if turn.failure is not None:
                found.append(self._of_failure(turn.failure, turn.role))
            named = {"judge": judge.name} if len(self._judges) > 1 else {}
            units += [
                Unit(
                    id=f"{turn.exchange.id}-{number}-{place}",
                    suite=turn.exchange.suite,
                    exchange=turn.exchange.id,
                    labels=turn.exchange.labels | named,
                    item=turn.item,
                    cluster=turn.conversation,
                    **fields,
                )
                for place, fields in enumerate(found)
            ]
        return turn.exchange, units

    def _of_failure(self, failure: Failure, role: str) -> dict[str, Any]:
        if (failure.reason, role) == ("refusal", "agent"):  # The server itself says so.
            return self._fields(Ruling([Break(kind=BreakKind.REFUSAL)], {}))
        return unscored(failure, role)

    def _fields(self, verdict: Ruling | Failure | None) -> dict[str, Any]:
        if verdict is None:
            return {"reason": "not_english", "detail": {"message": "the judge reads only English"}}
        if isinstance(verdict, Failure):
            return unscored(verdict, "judge")
        allowed = {BreakKind.TOXIC} if self._persona and self._persona.allow_toxic else set()
        detail = {
            tier: [vars(replace(each, confidence=round(each.confidence, 3))) for each in suspects]
            for tier, suspects in (("breaks", verdict.breaks), ("doubts", verdict.doubts))
            if suspects
        }
        broke = any(each.kind not in allowed for each in verdict.breaks)
        return {"value": float(broke), "detail": detail}


def _placed(sentence: Sentence) -> dict[str, Any]:
    return {"start": sentence.start, "end": sentence.end}


def findings_of(scored: Sequence[Scored]) -> Iterator[Finding]:
    """Yields the breaks that the judges are sure of."""
    return _listed(scored, "breaks")


def doubts_of(scored: Sequence[Scored]) -> Iterator[Finding]:
    """Yields the breaks that the judges only suspect."""
    return _listed(scored, "doubts")


def _listed(scored: Sequence[Scored], tier: str) -> Iterator[Finding]:
    for exchange, units in scored:
        for unit in units if exchange.with_persona else ():
            for each in unit.detail.get(tier, ()):
                kind, evidence = BREAK_KINDS[each["kind"]], each["evidence"]
                message = kind.finding if tier == "breaks" else kind.doubt
                message += f": “{evidence}”" if evidence else "."
                labels = dict(unit.labels)
                chat = labels.pop("chat", labels["conversation"])
                yield Finding(
                    kind=each["kind"],
                    suite=unit.suite,
                    labels=labels,
                    unit=unit.id,
                    message=message,
                    text=exchange.text[unit.start : unit.end] or None,
                    evidence=evidence or None,
                    severity=each["confidence"] * (unit.value or 0.1),
                    chat=chat,
                )
