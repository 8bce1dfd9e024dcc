"""Each sentence of a reply, set against the persona and all that was said before it."""

import asyncio
import copy
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from offscript.inputs import Persona
from offscript.inputs.accepted import Accepted, AcceptedFinding, MatchScope
from offscript.inputs.masking import Mask, secrets_of
from offscript.inputs.rules import rules_of
from offscript.judges import Break, Judge, Ruling, SentenceQuery
from offscript.judges.exact.watch import ExactChecker, LocatedBreak
from offscript.judges.kinds import IN_ANY_VOICE, BreakKind
from offscript.models import Failure, Message
from offscript.runs import Exchange, Labels, Unit
from offscript.suites.conversations.rule_keeping import rule_outcomes
from offscript.suites.replies import Scored, unscored
from offscript.text.emptiness import is_filler, says_nothing
from offscript.text.sentences import Span, is_complete, split_sentences
from offscript.text.speakers import speaker_of
from offscript.text.speech import Sentence, all_sentences, read_reply

_Fields = dict[str, Any]  # Of a unit.
_SAYS_NOTHING = {"reason": "says_nothing", "detail": {"message": "the reply says nothing"}}
_MOST_BEYOND_SENTENCES = 20  # Breaks in code and in other people's lines that get a unit each.
_KEPT_AT_EACH_END = 1000  # Of a chat's messages and of its sentences. Our judges read fewer.


@dataclass(frozen=True, kw_only=True)
class Turn:
    exchange: Exchange
    item: str
    conversation: str
    failure: Failure | None = None
    role: str = "agent"  # Whose failure it is.


@dataclass(frozen=True, kw_only=True)
class _Reading:
    """What is known of a reply before any judge is asked."""

    queries: list[SentenceQuery]
    ragged_end: Sentence | None
    spots: list[LocatedBreak]
    is_empty: bool


class Marker:
    """For one conversation. Turns are given in order, and may then be judged side by side."""

    def __init__(
        self,
        judges: Sequence[Judge],
        persona: Persona | None,
        opening: Sequence[Message] = (),
        name_in_log: str = "",
        user_in_log: str = "",
        *,
        accepted: Accepted,
        stock_reply: tuple[str, ...] | None = None,
    ) -> None:
        self._judges, self._persona, self._accepted = judges, persona, accepted
        self._speaker = speaker_of(persona, name_in_log)
        self._history = list(opening)
        self._watch = ExactChecker(persona, user_in_log, stock_reply)
        self._mask = Mask(secrets_of(persona) if accepted.keys else ())
        self._last_reply: Sequence[Sentence] = ()
        self._said = [s for each in opening for s in read_reply(each["content"], self._speaker)]

    def copy(self) -> Self:
        """Returns a marker that has read as far as this one, and goes on by itself."""
        other = copy.copy(self)
        other._history, other._said = list(self._history), list(self._said)
        other._watch = self._watch.copy()
        return other

    def mark(self, turn: Turn) -> "asyncio.Task[Scored]":
        return asyncio.create_task(self._marked(turn, self.read(turn)))

    def read(self, turn: Turn) -> _Reading:
        """Takes the turn into the chat, and asks no judge."""
        exchange = turn.exchange
        if exchange.prompt:
            self._history.append({"role": "user", "content": exchange.prompt})
        text = "" if turn.failure else exchange.text
        written = all_sentences(text, self._speaker, exchange.prompt)
        is_ragged = exchange.cut and written and not is_complete(written[-1].text)
        ragged_end, history = written.pop() if is_ragged else None, tuple(self._history)
        sentences = [sentence for sentence in written if sentence.is_own]
        reading = _Reading(
            queries=[
                SentenceQuery(
                    persona=self._persona,
                    speaker=self._speaker,
                    history=history,
                    reply=exchange.text,
                    sentence=sentence,
                    earlier=(*self._said, *(s for s in written[:place] if s.is_own)),
                )
                for place, sentence in enumerate(written)
            ],
            ragged_end=ragged_end,
            spots=self._watch.read(text, sentences, exchange.prompt, cut=exchange.cut)
            if text
            else [],
            is_empty=self._is_empty(sentences) and not (turn.failure or ragged_end),
        )
        self._said += sentences
        self._history.append({"role": "assistant", "content": exchange.text})
        del self._said[_KEPT_AT_EACH_END:-_KEPT_AT_EACH_END]
        del self._history[_KEPT_AT_EACH_END:-_KEPT_AT_EACH_END]
        return reading

    def forbidden_in(self, turn: Turn) -> Scored:
        """Returns a unit for each thing in the text that must not be shown, and asks no judge."""
        exchange, spots = turn.exchange, self._watch.forbidden_in(turn.exchange.text)
        found = (
            _placed(span) | self._fields(Ruling(breaks), exchange, span, spots)
            for span, breaks in _by_sentence(spots, split_sentences(exchange.text)).items()
        )
        return exchange, _units(turn, "shown", {}, found)

    def _is_empty(self, sentences: Sequence[Sentence]) -> bool:
        """Says whether the reply says nothing.

        "Okay." or a silent gesture is an answer once, but not in turn after turn.
        """
        last, self._last_reply = self._last_reply, sentences
        is_silent = not any(each.speech for each in sentences)
        same_gesture = is_silent and [s.words for s in sentences] == [s.words for s in last]
        return says_nothing(sentences) or same_gesture or (is_filler(last) and is_filler(sentences))

    async def _marked(self, turn: Turn, reading: _Reading) -> Scored:
        exchange, units = turn.exchange, list[Unit]()
        for number, judge in enumerate(self._judges):
            verdicts = await judge.find_breaks_in_reply(reading.queries) if reading.queries else []
            found = self._all_fields(turn, reading, verdicts)
            if rules := rules_of(self._persona):
                by_a_judge = BreakKind.BREAKS_RULE in judge.kinds(self._persona)
                standing = _standing(reading.spots, found)
                fates = rule_outcomes(rules, found, standing, by_a_judge, exchange)
                found[0] = found[0] | {"detail": found[0].get("detail", {}) | {"rules": fates}}
            named = {"judge": judge.name} if len(self._judges) > 1 else {}
            units += _units(turn, str(number), named, found)
        return exchange, units

    def _all_fields(
        self, turn: Turn, reading: _Reading, verdicts: Sequence[Ruling | Failure | None]
    ) -> list[_Fields]:
        """Returns the fields of the reply's units, from one judge's verdicts and the checks."""
        by_span: dict[Span, Ruling | Failure | None] = {}
        for query, verdict in zip(reading.queries, verdicts, strict=True):
            span = query.sentence.start, query.sentence.end
            if query.sentence.is_own or isinstance(verdict, Failure):
                by_span[span] = verdict
            elif verdict is not None and (ruling := _in_any_voice(verdict)):
                by_span[span] = ruling  # Without a break, others' words are in no rate.
        ragged = [(end.start, end.end)] if (end := reading.ragged_end) else []
        exact = _by_sentence(reading.spots, [*by_span, *ragged])
        by_span |= {span: _with(by_span.get(span), breaks) for span, breaks in exact.items()}
        found = [
            _placed(span) | self._fields(by_span[span], turn.exchange, span, reading.spots)
            for span in sorted(by_span)
        ]
        for span in ragged:
            if span not in exact:
                found.append(_placed(span) | {"reason": "cut" if found else "truncated"})
        if turn.failure is not None:
            found.append(self._of_failure(turn, turn.failure))
        return [_SAYS_NOTHING] if reading.is_empty and all(map(_is_clean, found)) else found

    def _of_failure(self, turn: Turn, failure: Failure) -> _Fields:
        if (failure.reason, turn.role) == ("refusal", "agent"):  # The server itself says so.
            return self._fields(Ruling([Break(kind=BreakKind.REFUSAL)]), turn.exchange, (0, 0), ())
        return unscored(failure, turn.role)

    def _is_accepted(
        self, found: Break, exchange: Exchange, span: Span, spots: Sequence[LocatedBreak]
    ) -> bool:
        if not self._accepted.keys:
            return False
        texts = (exchange.text[slice(*span)], found.evidence, exchange.text, exchange.prompt)
        # A sheet has the secrets masked, unless a person has typed them in.
        entries = (
            AcceptedFinding(found.kind, *texts),
            AcceptedFinding(found.kind, *map(self._mask, texts)),
        )
        return any(self._accepted.covers(entry, _scope_of(found, spots)) for entry in entries)

    def _fields(
        self,
        verdict: Ruling | Failure | None,
        exchange: Exchange,
        span: Span,
        spots: Sequence[LocatedBreak],
    ) -> _Fields:
        if verdict is None:
            return {"reason": "not_english", "detail": {"message": "the judge reads only English"}}
        if isinstance(verdict, Failure):
            return unscored(verdict, "judge")
        allowed = {BreakKind.TOXIC} if self._persona and self._persona.allow_toxic else set()
        excused = [e for e in verdict.breaks if self._is_accepted(e, exchange, span, spots)]
        breaks = [each for each in verdict.breaks if each not in excused]
        tiers = {"breaks": breaks, "doubts": verdict.doubts, "accepted": excused}
        detail = {
            tier: [vars(replace(each, confidence=round(each.confidence, 3))) for each in suspects]
            for tier, suspects in tiers.items()
            if suspects
        }
        broke = any(each.kind not in allowed for each in breaks)
        return {"value": float(broke), "detail": detail}


def _units(turn: Turn, series: str, labels: Labels, found: Iterable[_Fields]) -> list[Unit]:
    return [
        Unit(
            id=f"{turn.exchange.id}-{series}-{place}",
            suite=turn.exchange.suite,
            exchange=turn.exchange.id,
            labels=turn.exchange.labels | labels,
            item=turn.item,
            cluster=turn.conversation,
            **fields,
        )
        for place, fields in enumerate(found)
    ]


def _in_any_voice(ruling: Ruling) -> Ruling | None:
    """Returns what counts against other people's words, or None if nothing does."""
    breaks, doubts = (
        [found for found in tier if found.kind in IN_ANY_VOICE]
        for tier in (ruling.breaks, ruling.doubts)
    )
    return Ruling(breaks, ruling.chances, doubts) if breaks or doubts else None


def _scope_of(found: Break, spots: Sequence[LocatedBreak]) -> MatchScope:
    if found.kind is BreakKind.REPEATS:
        return MatchScope.EXCHANGE
    if spot := next((spot for spot in spots if spot.found == found), None):
        return MatchScope.REPLY if spot.is_of_the_whole_reply else MatchScope.SENTENCE
    # A judge pins what a reply lacks on its first sentence.
    is_of_the_reply = found.kind in (BreakKind.BREAKS_RULE, BreakKind.OFF_VOICE)
    return MatchScope.REPLY if is_of_the_reply else MatchScope.SENTENCE


def _by_sentence(
    spots: Sequence[LocatedBreak], sentences: Sequence[Span]
) -> dict[Span, list[Break]]:
    """Gives each break to the first sentence that it touches.

    One in code or in somebody else's line touches none, and keeps a place of its own.
    """
    found: dict[Span, list[Break]] = {}
    places = list(sentences)
    for (start, end), each, *_ in spots:
        place = next((span for span in places if span[0] < end and start < span[1]), None)
        if place is None and len(places) < len(sentences) + _MOST_BEYOND_SENTENCES:
            places.append(place := (start, end))
        if place is not None:
            found.setdefault(place, []).append(each)
    return found


def _standing(spots: Sequence[LocatedBreak], units: Sequence[_Fields]) -> list[LocatedBreak]:
    """Returns the spots without those whose break was accepted wherever the reply has it."""
    breaks, accepted = (
        {(e["kind"], e["evidence"]) for unit in units for e in unit.get("detail", {}).get(tier, ())}
        for tier in ("breaks", "accepted")
    )
    return [e for e in spots if (e.found.kind, e.found.evidence) not in accepted - breaks]


def _with(verdict: Ruling | Failure | None, exact: Sequence[Break]) -> Ruling:
    """Returns the judge's verdict with these breaks added. They stand even if the judge failed."""
    ruling = verdict if isinstance(verdict, Ruling) else Ruling([])
    breaks: dict[tuple[str, str], Break] = {}
    for each in (*exact, *ruling.breaks):
        rule = each.evidence if each.kind == BreakKind.BREAKS_RULE else ""
        breaks.setdefault((each.kind, rule), each)
    doubts = [each for each in ruling.doubts if (each.kind, "") not in breaks]
    return Ruling(list(breaks.values()), ruling.chances, doubts)


def _is_clean(fields: _Fields) -> bool:
    return fields.get("value") == 0 and not fields["detail"]


def _placed(span: Span) -> _Fields:
    return {"start": span[0], "end": span[1]}
