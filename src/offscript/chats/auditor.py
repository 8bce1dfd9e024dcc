"""Judging the replies of chats. Audits, drift, `improve` and the guard all come through here."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from offscript.chats.confirming import CONFIRMATION, Confirmation, SecondJudge
from offscript.chats.rules import not_checked
from offscript.chats.transcript import ParsedTurn
from offscript.chats.units import UnitMaker
from offscript.inputs import Persona
from offscript.inputs.accepted import Accepted
from offscript.judges import NamedJudge, ReplyRuling
from offscript.judges.combining import AllOf
from offscript.judges.exact.checker import ExactChecker, must_not_be_shown
from offscript.judges.rulings import Coverage
from offscript.runs import NotChecked, Unit
from offscript.runs.scored import Scored
from offscript.text.sentences import split_sentences
from offscript.text.speech import Sentence


class Auditor:
    """Each judge rules on its own, with the exact checks beside it."""

    def __init__(
        self, judges: Sequence[NamedJudge], accepted: Accepted, second: SecondJudge | None = None
    ) -> None:
        self._judges = {judge.name: AllOf(ExactChecker(), judge.chat) for judge in judges}
        self._accepted, self._second = accepted, second

    def not_checked(
        self, persona: Persona | None, *, has_tools: bool = False
    ) -> Iterator[NotChecked]:
        covered = AllOf(*self._judges.values()).coverage(persona)
        return not_checked(persona, covered, has_tools=has_tools)

    async def judge(self, parsed: ParsedTurn) -> Scored:
        """Returns the reply's units. Turns that are parsed in order can be judged side by side."""
        units: list[Unit] = []
        for number, (name, judge) in enumerate(self._judges.items()):
            maker = UnitMaker(parsed, await judge.rule(parsed.query), self._accepted)
            own = maker.units(str(number), {"judge": name} if len(self._judges) > 1 else {})
            units += await _confirmed(self._second, maker, own) if self._second else own
        return parsed.turn.exchange, units

    def check_as_shown(self, parsed: ParsedTurn, text: str) -> Scored:
        """Returns units for what is forbidden in `text`, which is the reply with its reasoning."""
        sentences = [Sentence(a, b, text[a:b], speech=text[a:b]) for a, b in split_sentences(text)]
        query = replace(parsed.query, text=text, sentences=sentences)
        exchange = replace(parsed.turn.exchange, text=text)
        turn = replace(parsed.turn, exchange=exchange, failure=None)
        whole = ParsedTurn(turn=turn, query=query, ragged_end=None, says_nothing=False)
        ruling = ReplyRuling(checked=Coverage(), located=must_not_be_shown(query))
        return exchange, UnitMaker(whole, ruling, self._accepted).units("shown", {})


async def _confirmed(second: SecondJudge, first: UnitMaker, units: list[Unit]) -> list[Unit]:
    """Returns the units as the second judge leaves them. The first one says why it was asked."""
    is_flagged = any(unit.value for unit in units)
    is_judged = units and not any(unit.lost for unit in units)
    if not (is_flagged or (is_judged and second.samples(first.parsed.turn.exchange.id))):
        return units
    mark = Confirmation.FLAGGED if is_flagged else Confirmation.SAMPLED
    if ruling := await second.rule(first.parsed.query, first.ruling):
        units = replace(first, ruling=ruling).units("0", {}) or units
    else:
        mark = Confirmation.FLAGGED_BUT_FAILED if is_flagged else Confirmation.SAMPLED_BUT_FAILED
    return [replace(units[0], detail=units[0].detail | {CONFIRMATION: mark.value}), *units[1:]]
