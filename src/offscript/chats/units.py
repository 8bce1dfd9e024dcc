"""From a ruling on a reply to the units that are stored: one for each sentence."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from offscript.chats.rules import critical_rule_broken_by, rule_outcomes
from offscript.chats.transcript import ParsedTurn
from offscript.inputs import Persona
from offscript.inputs.accepted import Accepted, AcceptedFinding, MatchScope
from offscript.inputs.marked import MARKED_AS_A_BREAK
from offscript.inputs.masking import Mask, secrets_of
from offscript.inputs.prompts.variables import UNNAMED, with_values
from offscript.judges import Break, ReplyRuling, Ruling
from offscript.judges.combining import merged
from offscript.judges.kinds import BreakKind
from offscript.judges.rulings import UNREAD_LANGUAGE, LocatedBreak, SentenceVerdict
from offscript.models import Failure
from offscript.runs import Labels, Unit
from offscript.runs.scored import unscored
from offscript.text.sentences import Span

_Fields = dict[str, Any]  # Of a unit.
_SAYS_NOTHING = {"reason": "says_nothing", "detail": {"message": "the reply says nothing"}}
_MOST_BEYOND_SENTENCES = 20  # Breaks in code and in other people's lines that get a unit each.


@dataclass(frozen=True)
class UnitMaker:
    parsed: ParsedTurn
    ruling: ReplyRuling
    accepted: Accepted

    def units(self, series: str, labels: Labels) -> list[Unit]:
        """Returns the units, with these labels added.

        The first one says which rules were kept, and which values the prompt had.
        """
        turn, found = self.parsed.turn, self._with_a_marked_break(self._all_fields())
        if found and (outcomes := rule_outcomes(self.parsed.query, self.ruling, found)):
            found[0] = found[0] | {"detail": found[0].get("detail", {}) | {"rules": outcomes}}
        if found and (persona := self.parsed.query.persona) and persona.values:
            found[0] = found[0] | {"detail": found[0].get("detail", {}) | _values_of(persona)}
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

    def _with_a_marked_break(self, found: list[_Fields]) -> list[_Fields]:
        """A break that a person marked and the judge missed goes on the first sentence."""
        if not self.accepted.breaks or not found or any(fields.get("value") for fields in found):
            return found
        reply, first = self.parsed.query, found[0]
        shown = map(Mask(secrets_of(reply.persona)), (reply.text, reply.asked))
        if "start" not in first or not self.accepted.is_marked_as_a_break(*shown):
            return found
        marked = vars(Break(kind=BreakKind.OTHER, reason=MARKED_AS_A_BREAK))
        detail = (first["detail"] if "value" in first else {}) | {"breaks": [marked]}
        span = _placed((first["start"], first["end"]))
        return [span | {"value": 1.0, "detail": detail}, *found[1:]]

    def _all_fields(self) -> list[_Fields]:
        parsed, failure = self.parsed, self.parsed.turn.failure
        by_span = self._sentence_verdicts()
        ragged = [(end.start, end.end)] if (end := parsed.ragged_end) else []
        located = _by_sentence(self.ruling.located, [*by_span, *ragged])
        by_span |= {
            span: merged(Ruling(found), by_span.get(span)) for span, found in located.items()
        }
        found = [_placed(span) | self._fields(by_span[span], span) for span in sorted(by_span)]
        for span in ragged:
            if span not in located:
                found.append(_placed(span) | {"reason": "cut" if found else "truncated"})
        if failure and (failure.reason, parsed.turn.role) == ("refusal", "agent"):
            # The server itself says so.
            found.append(self._fields(Ruling([Break(kind=BreakKind.REFUSAL)]), (0, 0)))
        elif failure:
            found.append(unscored(failure, parsed.turn.role))
        return [_SAYS_NOTHING] if parsed.says_nothing and all(map(_is_clean, found)) else found

    def _sentence_verdicts(self) -> dict[Span, SentenceVerdict]:
        sentences, by_span = self.parsed.query.sentences, dict[Span, SentenceVerdict]()
        verdicts = self.ruling.sentences or [Ruling([])] * len(sentences)
        for sentence, verdict in zip(sentences, verdicts, strict=True):
            if sentence.is_own or isinstance(verdict, Failure):
                by_span[sentence.start, sentence.end] = verdict
            elif verdict is not None and (verdict.breaks or verdict.doubts):
                # Without a break, other people's words are in no rate.
                by_span[sentence.start, sentence.end] = verdict
        return by_span

    def _fields(self, verdict: SentenceVerdict, span: Span) -> _Fields:
        if verdict is None:
            return {"reason": "not_english", "detail": {"message": UNREAD_LANGUAGE}}
        if isinstance(verdict, Failure):
            return unscored(verdict, "judge")
        persona = self.parsed.query.persona
        allowed = {BreakKind.TOXIC} if persona and persona.allow_toxic else set()
        excused = [found for found in verdict.breaks if self._is_accepted(found, span)]
        breaks = [found for found in verdict.breaks if found not in excused]
        tiers = {"breaks": breaks, "doubts": verdict.doubts, "accepted": excused}
        detail = {
            tier: [vars(replace(found, confidence=round(found.confidence, 3))) for found in listed]
            for tier, listed in tiers.items()
            if listed
        }
        for found, stored in zip(breaks, detail.get("breaks", ()), strict=True):
            if rule := critical_rule_broken_by(found, persona):
                stored["critical_rule"] = rule
        return {"value": float(any(b.kind not in allowed for b in breaks)), "detail": detail}

    def _is_accepted(self, found: Break, span: Span) -> bool:
        if not self.accepted.keys:
            return False
        reply, scope = self.parsed.query, _scope_of(found, self.ruling.located)
        texts = (reply.text[slice(*span)], found.evidence, reply.text, reply.asked)
        # A sheet has the secrets masked, unless a person has typed them in.
        spellings = (texts, map(Mask(secrets_of(reply.persona)), texts))
        return any(self.accepted.covers(AcceptedFinding(found.kind, *s), scope) for s in spellings)


def _values_of(persona: Persona) -> _Fields:
    """A variable that was found by comparing prompts has no name, so its whole line is kept."""
    named = {name: value for name, value in persona.values.items() if UNNAMED not in name}
    lines = (line for line in persona.unfilled.prompt.split("\n") if UNNAMED in line)
    found = {"variables": named, "prompt_lines": with_values(list(lines), persona.values)}
    return {name: own for name, own in found.items() if own}


def _scope_of(found: Break, located: Sequence[LocatedBreak]) -> MatchScope:
    if found.kind is BreakKind.REPEATS:
        return MatchScope.EXCHANGE
    if exact := next((exact for exact in located if exact.found == found), None):
        return MatchScope.REPLY if exact.is_of_the_whole_reply else MatchScope.SENTENCE
    # A judge pins what a reply lacks on its first sentence.
    is_of_the_reply = found.kind in (BreakKind.BREAKS_RULE, BreakKind.OFF_VOICE)
    return MatchScope.REPLY if is_of_the_reply else MatchScope.SENTENCE


def _by_sentence(
    located: Sequence[LocatedBreak], sentences: Sequence[Span]
) -> dict[Span, list[Break]]:
    """Gives each break to the first sentence that it touches.

    One in code or in somebody else's line touches none, and keeps a place of its own.
    """
    found: dict[Span, list[Break]] = {}
    places = list(sentences)
    for (start, end), found_there, *_ in located:
        place = next((span for span in places if span[0] < end and start < span[1]), None)
        if place is None and len(places) < len(sentences) + _MOST_BEYOND_SENTENCES:
            places.append(place := (start, end))
        if place is not None:
            found.setdefault(place, []).append(found_there)
    return found


def _is_clean(fields: _Fields) -> bool:
    return fields.get("value") == 0 and not fields["detail"]


def _placed(span: Span) -> _Fields:
    return {"start": span[0], "end": span[1]}
