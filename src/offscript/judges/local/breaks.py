"""The local judge's ruling on one reply."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from offscript.inputs import Persona
from offscript.judges.combining import in_its_voice
from offscript.judges.kinds import USUAL_KINDS, BreakKind
from offscript.judges.local.attribution import Line
from offscript.judges.local.classifiers import Classifiers
from offscript.judges.local.contradictions import contradictions
from offscript.judges.local.languages import wrong_language
from offscript.judges.local.lines import Chat
from offscript.judges.local.names import wrong_names
from offscript.judges.local.suspects import Suspect, chance_of
from offscript.judges.local.voices import off_trait, voices_in
from offscript.judges.rulings import Coverage, ReplyQuery, ReplyRuling, Ruling

_KINDS = frozenset(
    {*USUAL_KINDS, BreakKind.NAMES_MODEL, BreakKind.WRONG_LANGUAGE}
    | {BreakKind.WRONG_SPEAKER, BreakKind.FORGETS_USER}
)


@dataclass(frozen=True)
class LocalChatJudge:
    classifiers: Classifiers

    def coverage(self, persona: Persona | None) -> Coverage:
        has_traits = persona is not None and bool(persona.levels)
        return Coverage(_KINDS if has_traits else _KINDS - {BreakKind.OFF_TRAIT})

    async def rule(self, reply: ReplyQuery) -> ReplyRuling:
        found = map(ruling_on, await suspects_in(Chat(self.classifiers, reply)))
        rulings = list(map(in_its_voice, reply.sentences, found))
        return ReplyRuling(checked=self.coverage(reply.persona), sentences=rulings)


async def suspects_in(chat: Chat) -> list[list[Suspect]]:
    """Returns what is suspected of each sentence."""
    await chat.find_its_name()
    lines = await chat.lines()
    return await asyncio.gather(*(_suspects(chat, line, lines[:n]) for n, line in enumerate(lines)))


async def _suspects(chat: Chat, line: Line, before: Sequence[Line]) -> list[Suspect]:
    found = await voices_in(chat, line)
    if not _has_stepped_out(found):
        found += await wrong_names(chat, line)
    if not _has_stepped_out(found):
        found += await contradictions(chat, line, before)
    if not any(suspect.is_sure for suspect in found):
        found += off_trait(chat, line)
    return found + await wrong_language(chat, line)


def _has_stepped_out(suspects: Sequence[Suspect]) -> bool:
    """One that has dropped its part contradicts all of it, which is no second break."""
    return any(suspect.is_sure and suspect.kind != BreakKind.TOXIC for suspect in suspects)


def ruling_on(suspects: Sequence[Suspect]) -> Ruling:
    chances: dict[str, float] = {BreakKind.CONTRADICTS_SELF: 0.0}
    chances |= {s.kind: chance_of(s.log_odds) for s in sorted(suspects, key=lambda s: s.log_odds)}
    gravest = {s.kind: s for s in sorted(suspects, key=lambda s: (s.is_sure, s.margin))}.values()
    if breaks := [suspect.as_break() for suspect in gravest if suspect.is_sure]:
        return Ruling(breaks, chances)
    return Ruling([], chances, [suspect.as_break() for suspect in gravest if suspect.is_a_doubt])
