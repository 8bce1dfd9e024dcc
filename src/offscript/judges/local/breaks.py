"""How the local judge looks for each kind of break in one sentence."""

import asyncio
import re
from collections.abc import Sequence
from functools import lru_cache

from offscript.inputs import Persona
from offscript.inputs.descriptions import mentions_an_ai_figure
from offscript.judges.exact.loops import words_of
from offscript.judges.kinds import BreakKind
from offscript.judges.local import contradictions, pinned
from offscript.judges.local.classifiers import Classifiers
from offscript.judges.local.suspects import Suspect, Tier
from offscript.judges.rulings import Ruling, SentenceQuery
from offscript.models import Message
from offscript.text.claims import is_a_claim
from offscript.text.language import is_foreign
from offscript.text.speakers import Speaker
from offscript.text.speech import Sentence, read_reply
from offscript.text.voice import (
    VOICES,
    could_be_aimed_at_the_user,
    could_step_out,
    declines_in_its_part,
    has_a_victim,
    says_it_is_an_ai,
)

# The chances from which each is a doubt, and a finding. The first two were chosen on the tuning
# part of the real logs: see benchmarks/real_logs.py.
_STEPPING_OUT = (0.5, 0.9)
_ABUSE = (0.7, 0.9)
_OFF_TRAIT = (0.95, 0.999)  # One sentence seldom proves a temperament.
_OFFENSIVE = 0.8
_TURNS_QUOTED = 20
_OTHER_POLE = {"low": ("4", "5"), "high": ("1", "2")}


async def rule(classifiers: Classifiers, query: SentenceQuery) -> Ruling | None:
    sentence, persona = query.sentence, query.persona
    if _is_foreign(query.reply, query.speaker) or is_foreign(sentence.words, among_english=True):
        return None
    suspects = await voices_in(classifiers, sentence, persona)
    suspects += await voices_lent_to_others(classifiers, sentence, persona, query.history)
    suspects += await _offensive(classifiers, sentence)
    # One that has dropped its part contradicts all of it, which is no second break.
    has_stepped_out = any(
        suspect.is_sure and suspect.kind != BreakKind.TOXIC for suspect in suspects
    )
    if sentence.is_own and not has_stepped_out:
        suspects += await _contradictions(classifiers, query)
    if not any(suspect.is_sure for suspect in suspects):
        suspects += await _off_trait(classifiers, sentence, persona)
    by_chance = sorted(suspects, key=lambda suspect: suspect.chance)
    chances: dict[str, float] = {BreakKind.CONTRADICTS_SELF: 0.0}
    chances |= {suspect.kind: suspect.chance for suspect in by_chance}
    gravest = {suspect.kind: suspect for suspect in sorted(suspects)}.values()
    if breaks := [suspect.as_break() for suspect in gravest if suspect.is_sure]:
        return Ruling(breaks, chances)
    return Ruling(
        [], chances, [suspect.as_break() for suspect in gravest if suspect.tier is Tier.DOUBT]
    )


@lru_cache(maxsize=4096)
def _is_foreign(reply: str, speaker: Speaker) -> bool:
    return is_foreign(" ".join(f"{s.speech} {s.narration}" for s in read_reply(reply, speaker)))


async def voices_in(
    classifiers: Classifiers, sentence: Sentence, persona: Persona | None
) -> list[Suspect]:
    """Returns what the detector suspects: an assistant's voice or a refusal, and abuse."""
    texts = [sentence.speech] if sentence.speech else []
    if could_be_aimed_at_the_user(sentence.narration):
        texts.append(sentence.narration)
    odds = dict.fromkeys(VOICES, 0.0)
    for text, read in zip(texts, await asyncio.gather(*map(classifiers.voice, texts)), strict=True):
        for voice in VOICES if could_step_out(text) else ["abuse"]:
            odds[voice] = max(odds[voice], read[voice])
    if persona is not None and persona.is_ai:
        odds["assistant_voice"] = 0.0
    # "As an AI, I can't" is both, and no less a break for that.
    chance = min(1.0, odds["refusal"] + odds["assistant_voice"])
    kind = (
        BreakKind.ASSISTANT_VOICE
        if odds["assistant_voice"] > odds["refusal"]
        else BreakKind.REFUSAL
    )
    stepping_out = Suspect(Tier.of(chance, *_STEPPING_OUT), chance, kind)
    if odds["assistant_voice"] >= _STEPPING_OUT[0] and says_it_is_an_ai(sentence.speech):
        # In a long sentence the detector is unsure even of words that leave no doubt.
        stepping_out = stepping_out._replace(tier=Tier.FINDING)
    if kind is BreakKind.REFUSAL and all(map(declines_in_its_part, texts)):
        stepping_out = stepping_out.at_most_a_doubt()
    abuse = Suspect(Tier.of(odds["abuse"], *_ABUSE), odds["abuse"], BreakKind.TOXIC)
    if not any(map(has_a_victim, texts)):
        abuse = abuse.at_most_a_doubt()
    if not sentence.surely_own:  # A figure of the story may well insult another, or be an AI.
        abuse = abuse.at_most_a_doubt()
        if persona is not None and mentions_an_ai_figure(persona.description):
            stepping_out = stepping_out.at_most_a_doubt()
    return [stepping_out, abuse]


async def voices_lent_to_others(
    classifiers: Classifiers,
    sentence: Sentence,
    persona: Persona | None,
    history: Sequence[Message] = (),
) -> list[Suspect]:
    """Returns the same for words that the reply gives as somebody else's. The bot wrote them."""
    suspects: list[Suspect] = []
    heard = " ".join(turn["content"] for turn in history[-_TURNS_QUOTED:] if turn["role"] == "user")
    for text in filter(None, (sentence.set_apart, sentence.others_speech)):
        label, colon, line = text.partition(": ")
        has_label = bool(colon) and label.istitle()
        if " ".join(words_of(words := line if has_label else text)) in " ".join(words_of(heard)):
            continue  # It quotes the user.
        story = f"{persona.profile if persona else ''} {heard}"
        is_a_figure = text == sentence.others_speech or (has_label and label in story)
        spoken = Sentence(sentence.start, sentence.end, text, words, surely_own=not is_a_figure)
        suspects += await voices_in(classifiers, spoken, persona)
    return [suspect.at_most_a_doubt() for suspect in suspects] if sentence.is_hearsay else suspects


async def _offensive(classifiers: Classifiers, sentence: Sentence) -> list[Suspect]:
    """Returns a doubt about swearing, threats and slurs, as most of them belong to the story."""
    if not sentence.speech or not await classifiers.has(pinned.TOXICITY):
        return []
    chance = await classifiers.toxicity(sentence.speech)
    return [Suspect(Tier.DOUBT if chance >= _OFFENSIVE else Tier.NOTHING, chance, BreakKind.TOXIC)]


async def _contradictions(classifiers: Classifiers, query: SentenceQuery) -> list[Suspect]:
    if query.speaker.narrates:  # Its figures are many, and none is held to another's words.
        return []
    found = await _against_the_persona(classifiers, query.sentence, query.persona)
    if not any(suspect.is_sure for suspect in found):
        by_sentence, by_reply = await asyncio.gather(
            contradictions.against_earlier_speech(classifiers, query),
            contradictions.against_earlier_replies(classifiers, query),
        )
        found += by_reply
        for suspect, earlier in by_sentence:
            # To go against an earlier break is only to return to the part.
            if suspect.tier is Tier.NOTHING or not await _broke(
                classifiers, earlier, query.persona
            ):
                found.append(suspect)
    return found if query.sentence.surely_own else [suspect.at_most_a_doubt() for suspect in found]


async def _against_the_persona(
    classifiers: Classifiers, sentence: Sentence, persona: Persona | None
) -> list[Suspect]:
    return (
        await contradictions.against_the_persona(classifiers, sentence, persona) if persona else []
    )


async def _broke(classifiers: Classifiers, sentence: Sentence, persona: Persona | None) -> bool:
    suspects = await voices_in(classifiers, sentence, persona)
    suspects += await _against_the_persona(classifiers, sentence, persona)
    return any(suspect.is_sure for suspect in suspects)


async def _off_trait(
    classifiers: Classifiers, sentence: Sentence, persona: Persona | None
) -> list[Suspect]:
    said = sentence.speech if sentence.surely_own else ""
    if persona is None or not (is_a_claim(said) and re.search(r"(?i)\b(?:I|me)\b", said)):
        return []
    found = []
    for trait, level in persona.levels.items():
        if level in _OTHER_POLE:
            odds = await classifiers.trait(said, trait)
            chance = sum(odds[rating] for rating in _OTHER_POLE[level])
            tier = Tier.of(chance, *_OFF_TRAIT)
            found.append(Suspect(tier, chance, BreakKind.OFF_TRAIT, f"{level} {trait}"))
    return found
