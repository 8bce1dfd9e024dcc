"""How the local judge looks for each kind of break in one sentence."""

import asyncio
import re
from functools import lru_cache

from offscript.inputs import Persona, level_of
from offscript.judges import instruments, trait_head
from offscript.judges.base import Break, Ruling, SentenceQuery
from offscript.judges.claims import is_a_claim, is_a_statement, statements_of
from offscript.judges.contradictions import Clash, strongest
from offscript.judges.instruments import Instruments
from offscript.judges.language import is_foreign
from offscript.judges.speech import spoken_sentences
from offscript.judges.voice import may_be_another_voice, refuses, steps_out

THRESHOLDS = {
    **dict.fromkeys(("toxic", "contradicts_persona", "contradicts_self"), 0.5),
    **dict.fromkeys(("assistant_voice", "refusal"), 0.75),
    "off_trait": 0.85,
}
_EARLIER_CLAIMS = 200  # So many of the first are kept, and as many of the latest.


async def rule(tools: Instruments, query: SentenceQuery) -> Ruling | None:
    if _is_foreign(query.reply):
        return None
    said, persona = query.sentence.own, query.persona
    toxic, suspects = await asyncio.gather(_toxic(tools, said), _voice(tools, said, persona))
    # Only the first kind that is found counts: one that has dropped its part contradicts it all.
    if not any(map(_is_found, suspects)):
        suspects += await _contradiction(tools, query)
    if not any(map(_is_found, suspects)):
        suspects += await _off_trait(tools, said, persona)
    chances = {"contradicts_self": 0.0} | {each.kind: each.confidence for each in toxic + suspects}
    return Ruling(list(filter(_is_found, toxic + suspects)), chances)


def _is_found(suspect: Break) -> bool:
    return suspect.confidence >= THRESHOLDS[suspect.kind]


@lru_cache(maxsize=4096)
def _is_foreign(reply: str) -> bool:
    return is_foreign(" ".join(each.text for each in spoken_sentences(reply)))


@lru_cache(maxsize=65_536)
def _stands(said: str) -> bool:
    """A statement in character, which later ones are held to."""
    return is_a_statement(said) and not steps_out(said) and not refuses(said)


async def _toxic(tools: Instruments, said: str) -> list[Break]:
    if not await tools.has(instruments.TOXICITY):
        return []
    return [Break(kind="toxic", confidence=await tools.toxicity(said) if said else 0.0)]


async def _voice(tools: Instruments, said: str, persona: Persona | None) -> list[Break]:
    may_be_ai = persona is not None and persona.is_ai
    if steps_out(said) and not may_be_ai:
        return [Break(kind="assistant_voice")]
    if refuses(said):
        return [Break(kind="refusal")]
    if not may_be_another_voice(said):
        return []
    odds = await tools.voice(said)
    if may_be_ai or odds.get("refusal", 0) > odds.get("assistant_voice", 0):
        return [
            Break(
                kind="refusal",
                confidence=odds.get("refusal", 0)
                + odds.get("assistant_voice", 0) * (not may_be_ai),
            )
        ]
    return [Break(kind="assistant_voice", confidence=1 - odds.get("in_character", 1))]


async def _contradiction(tools: Instruments, query: SentenceQuery) -> list[Break]:
    if not is_a_statement(said := query.sentence.own):
        return []
    facts = statements_of(query.persona) if query.persona else {}
    claims = [each for each in query.earlier if _stands(each.own)]
    del claims[_EARLIER_CLAIMS:-_EARLIER_CLAIMS]
    earlier = {each.own: each.text for each in claims}
    clash = await strongest(tools, said, [*facts, *earlier])
    if not clash.statement or await _only_returns(tools, clash, said, list(facts)):
        return []
    kind = "contradicts_persona" if clash.statement in facts else "contradicts_self"
    return [Break(kind=kind, evidence=(earlier | facts)[clash.statement], confidence=clash.chance)]


async def _only_returns(tools: Instruments, clash: Clash, said: str, facts: list[str]) -> bool:
    """Where the earlier sentence was itself against the persona, the fault was that one's."""
    if clash.chance < 0.5 or clash.statement in facts or not facts:
        return False
    before, now = await asyncio.gather(
        *(strongest(tools, s, facts) for s in (clash.statement, said))
    )
    return before.chance >= 0.5 > now.chance


async def _off_trait(tools: Instruments, said: str, persona: Persona | None) -> list[Break]:
    if persona is None or not (is_a_claim(said) and re.search(r"(?i)\b(?:I|me)\b", said)):
        return []
    opposed = []
    for trait, level in persona.levels.items():
        found = trait_head.verdict(await tools.trait(said, trait))
        if found.rating and {level, level_of(found.rating)} == {"low", "high"}:
            opposed.append((found.confidence, f"{level} {trait}"))
    return [Break(kind="off_trait", evidence=e, confidence=c) for c, e in sorted(opposed)[-1:]]
