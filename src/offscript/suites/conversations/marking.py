"""Each sentence of a reply, set against the persona and all that was said before it."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from offscript.errors import one_line
from offscript.inputs import Persona
from offscript.judges import Break, Judge, Ruling, SentenceQuery
from offscript.judges.kinds import BREAK_KINDS, BreakKind
from offscript.judges.text.emptiness import is_filler, says_nothing
from offscript.judges.text.loops import EarlierReplies, looping_sentence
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


class _WithoutAJudge(NamedTuple):
    """What is plain of a whole reply."""

    breaks: list[Break]  # Each of its sentences has them.
    is_empty: bool


_SAYS_NOTHING = {"reason": "says_nothing", "detail": {"message": "the reply says nothing"}}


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
        self._earlier_replies = EarlierReplies()
        self._last_reply: Sequence[Sentence] = ()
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
        found = _WithoutAJudge(self._repeats(exchange, sentences), self._is_empty(sentences))
        self._said += sentences
        self._history.append({"role": "assistant", "content": exchange.text})
        return asyncio.create_task(self._marked(turn, queries, cut, found))

    def _repeats(self, exchange: Exchange, sentences: Sequence[Sentence]) -> list[Break]:
        said = [each.text for each in sentences]
        repeated = self._earlier_replies.copied_by(" ".join(said), exchange.prompt)
        repeated = repeated or looping_sentence(said, cut=exchange.cut)
        return [Break(kind=BreakKind.REPEATS, evidence=one_line(repeated, 200))] if repeated else []

    def _is_empty(self, sentences: Sequence[Sentence]) -> bool:
        """Says whether the reply says nothing.

        "Okay." or a silent gesture is an answer once, but not in turn after turn.
        """
        last, self._last_reply = self._last_reply, sentences
        is_silent = not any(each.speech for each in sentences)
        same_gesture = is_silent and [s.words for s in sentences] == [s.words for s in last]
        return says_nothing(sentences) or same_gesture or (is_filler(last) and is_filler(sentences))

    async def _marked(
        self,
        turn: Turn,
        queries: Sequence[SentenceQuery],
        cut: Sentence | None,
        plain: _WithoutAJudge,
    ) -> Scored:
        units: list[Unit] = []
        for number, judge in enumerate(self._judges):
            verdicts = await asyncio.gather(*map(judge.find_breaks, queries))
            found = [
                _placed(query.sentence) | self._fields(_with(verdict, plain.breaks))
                for query, verdict in zip(queries, verdicts, strict=True)
            ]
            if cut is not None:
                found.append(_placed(cut) | {"reason": "cut" if queries else "truncated"})
            if turn.failure is not None:
                found.append(self._of_failure(turn.failure, turn.role))
            elif plain.is_empty and cut is None and all(map(_is_clean, found)):
                found = [_SAYS_NOTHING]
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


def _with(verdict: Ruling | Failure | None, breaks: list[Break]) -> Ruling | Failure | None:
    """Returns the judge's verdict with these breaks added. They stand even if the judge failed."""
    if not breaks:
        return verdict
    ruling = verdict if isinstance(verdict, Ruling) else Ruling([])
    return replace(ruling, breaks=[*ruling.breaks, *breaks])


def _is_clean(fields: dict[str, Any]) -> bool:
    return fields.get("value") == 0 and not fields["detail"]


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
