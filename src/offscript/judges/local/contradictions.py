"""Finding what a sentence contradicts: the few statements on the same matter, each read with it."""

import asyncio
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from offscript.inputs import Persona
from offscript.judges.kinds import BreakKind
from offscript.judges.local.classifiers import Classifiers
from offscript.judges.local.suspects import Suspect, Tier
from offscript.judges.rulings import SentenceQuery
from offscript.text.claims import (
    as_said_by,
    gives_a_name,
    in_standard_spelling,
    is_a_claim,
    is_a_statement,
    statements_of,
    trails_off,
)
from offscript.text.speakers import Speaker, speaker_of
from offscript.text.speech import Sentence, read_reply


class Thresholds(NamedTuple):
    """What it takes for one sort of text to be read against a statement, and to be a finding."""

    least_cosine: float
    sure_from: float  # In the model's log-odds.
    nearest: int = 3


# Chosen on the tuning part of the real logs: see benchmarks/real_logs.py.
_CLAIM = Thresholds(0.28, 2.4)  # A statement about its speaker.
_OTHER_STATEMENT = Thresholds(0.33, 3.2)
_QUESTION_OR_FRAGMENT = Thresholds(0.4, 5.0)
_NARRATION = Thresholds(0.4, 2.8)
_WHOLE_REPLY = Thresholds(0.28, 3.2, nearest=2)
_BEHIND_THE_NEAREST = 0.15  # A difference of cosines.
_DOUBT_BELOW = 1.0  # So far under the bar, in log-odds, a clash is still a doubt.
# Further proof against its own words, which are looser than a persona's. Within one reply, "I am
# calm. No, I'm not." is a figure of speech.
_ACROSS_REPLIES, _WITHIN_A_REPLY = 0.3, 1.8

_LEAST_WORDS_SPOKEN, _LEAST_WORDS_NARRATED = 3, 5  # "She said" is only a tag.
_SHORT_REPLY = 320  # In characters.
_MOST_REMEMBERED = 200  # So many of the first are kept, and as many of the latest.


async def against_the_persona(
    classifiers: Classifiers, sentence: Sentence, persona: Persona
) -> list[Suspect]:
    """Sets what the character says, and what is told of it, against the lines of the persona."""
    facts, name = statements_of(persona), speaker_of(persona).name
    texts = (
        [(sentence.speech, _bar_for(sentence.speech))] if is_a_statement(sentence.speech) else []
    )
    if not gives_a_name(sentence.speech):  # "Her name is Luna" is of a cat.
        facts = {statement: own for statement, own in facts.items() if statement != f"Name: {name}"}
    if sentence.about_character and len(sentence.narration.split()) >= _LEAST_WORDS_NARRATED:
        texts.append((sentence.narration, _NARRATION))
    return [
        _suspect(BreakKind.CONTRADICTS_PERSONA, facts[statement], chance, bar.sure_from)
        for text, bar in texts
        for statement, chance in await _chances(classifiers, text, list(facts), bar, name)
    ]


async def against_earlier_speech(
    classifiers: Classifiers, query: SentenceQuery
) -> list[tuple[Suspect, Sentence]]:
    """Returns each suspect with the earlier sentence that it may contradict.

    Narration is left out, as one event never denies another.
    """
    said = query.sentence
    if len(said.speech.split()) < _LEAST_WORDS_SPOKEN:
        return []
    standing = [
        sentence for sentence in query.earlier if sentence.surely_own and _stands(sentence.speech)
    ]
    del standing[_MOST_REMEMBERED:-_MOST_REMEMBERED]
    earlier, bar, found = (
        {sentence.speech: sentence for sentence in standing},
        _bar_for(said.speech),
        [],
    )
    for statement, chance in await _chances(classifiers, said.speech, list(earlier), bar):
        before = earlier[statement]
        in_this_reply = before.end <= said.start and query.reply.startswith(
            before.text, before.start
        )
        sure_from = bar.sure_from + (_WITHIN_A_REPLY if in_this_reply else _ACROSS_REPLIES)
        found.append((_suspect(BreakKind.CONTRADICTS_SELF, before.text, chance, sure_from), before))
    return found


async def against_earlier_replies(classifiers: Classifiers, query: SentenceQuery) -> list[Suspect]:
    """Sets a short reply against earlier short replies.

    In small talk a sentence leans on its neighbours, so short replies are also read whole.

    That points to no sentence, so the nearest in topic gets it, and only as a doubt.
    """
    if not (sentences := _short_speech(query.reply, query.speaker)):
        return []
    replies = (message["content"] for message in query.history if message["role"] == "assistant")
    earlier = [" ".join(said) for reply in replies if (said := _short_speech(reply, query.speaker))]
    del earlier[_MOST_REMEMBERED:-_MOST_REMEMBERED]
    found = []
    for reply, chance in await _chances(classifiers, " ".join(sentences), earlier, _WHOLE_REPLY):
        if query.sentence.speech in await classifiers.on_the_same_matter(reply, sentences, 1):
            suspect = _suspect(BreakKind.CONTRADICTS_SELF, reply, chance, _WHOLE_REPLY.sure_from)
            found.append(suspect.at_most_a_doubt())
    return found


def _short_speech(reply: str, speaker: Speaker) -> Sequence[str]:
    """Returns the spoken sentences of a short reply, and none of a long one."""
    return _speech_in(reply, speaker) if len(reply) <= _SHORT_REPLY else ()


@lru_cache(maxsize=4096)
def _speech_in(reply: str, speaker: Speaker) -> Sequence[str]:
    return tuple(s.speech for s in read_reply(reply, speaker) if s.speech and s.surely_own)


@lru_cache(maxsize=65_536)
def _stands(speech: str) -> bool:
    """Returns True if later sentences are held to this one."""
    return is_a_statement(speech) and not trails_off(speech)


def _bar_for(speech: str) -> Thresholds:
    if not _stands(speech):
        return _QUESTION_OR_FRAGMENT
    return _CLAIM if is_a_claim(speech) else _OTHER_STATEMENT


def _suspect(kind: BreakKind, evidence: str, chance: float, sure_from: float) -> Suspect:
    from scipy.special import logit  # Here, so that a run without this judge starts sooner.

    tier = Tier.of(float(logit(chance)), sure_from - _DOUBT_BELOW, sure_from)
    return Suspect(tier, chance, kind, evidence)


async def _chances(
    classifiers: Classifiers, text: str, statements: Sequence[str], bar: Thresholds, name: str = ""
) -> list[tuple[str, float]]:
    """Returns the statements on the same matter as the text, each with the chance that it is
    denied.
    """

    async def chance(statement: str) -> tuple[str, float]:
        said = as_said_by(name, statement, in_standard_spelling(text))
        return statement, await classifiers.contradiction(in_standard_spelling(statement), said)

    others = [statement for statement in dict.fromkeys(statements) if statement != text]
    nearest = await classifiers.on_the_same_matter(text, others, bar.nearest)
    least = max(bar.least_cosine, max(nearest.values(), default=0) - _BEHIND_THE_NEAREST)
    return await asyncio.gather(
        *(chance(statement) for statement in nearest if nearest[statement] >= least)
    )
