"""Judging the replies of chats. Audits, drift, `improve` and the guard all come through here."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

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

    def __init__(self, judges: Sequence[NamedJudge], accepted: Accepted) -> None:
        self._judges = {judge.name: AllOf(ExactChecker(), judge.chat) for judge in judges}
        self._accepted = accepted

    def not_checked(self, persona: Persona | None) -> Iterator[NotChecked]:
        return not_checked(persona, AllOf(*self._judges.values()).coverage(persona))

    async def judge(self, parsed: ParsedTurn) -> Scored:
        """Returns the reply's units. Turns that are parsed in order can be judged side by side."""
        units: list[Unit] = []
        for number, (name, judge) in enumerate(self._judges.items()):
            maker = UnitMaker(parsed, await judge.rule(parsed.query), self._accepted)
            units += maker.units(str(number), {"judge": name} if len(self._judges) > 1 else {})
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
