"""Holding a lasting claim against the few statements on the same matter."""

import asyncio
from collections.abc import Sequence

from offscript.judges.kinds import BreakKind
from offscript.judges.local.attribution import LIKELY, Line, may_be_anothers
from offscript.judges.local.heads import Tag
from offscript.judges.local.lines import Chat
from offscript.judges.local.shown import Source, pair_of, with_question
from offscript.judges.local.suspects import Suspect, chance_of, log_odds_of
from offscript.text.language import size_of, words_in

_A_CLAIM = 0.3  # The chance from which a sentence is taken for a lasting claim.
_SAME_MATTER, _BEHIND_THE_NEAREST, _MOST_READ = 0.38, 0.08, 2  # By the cosine of their topics.
_SAME_FACT = 0.5  # A story has many facts, and they share its names.
# Further log-odds. Its own words are looser than a persona's, and within one reply "I am calm. No,
# I'm not." is a figure of speech.
_PENALTIES = {Source.PERSONA: 0.0, Source.SELF: 1.1, Source.USER: 1.1}
_WITHIN_A_REPLY = 1.5
_BARE_ANSWER = 3  # Words.
_ANNOUNCED = 1.0  # Where it says that something has changed.
_A_CHANGE = 0.15  # It is low, as to overlook a change makes a false finding.
_OF_THE_CLOSEST = 0.6
_SHORT_CLAIM = 10  # Words.
_NEAR_IF_SHORT = 0.29  # Short sentences show less of their topic.
_READ_TOGETHER = 4
_READ_AGAIN = 0.03  # The chance from which a pair is read among its neighbours too.
_LASTING = (Tag.SELF, Tag.YOU, Tag.FACT)
_KINDS = {
    Source.PERSONA: BreakKind.CONTRADICTS_PERSONA,
    Source.SELF: BreakKind.CONTRADICTS_SELF,
    Source.USER: BreakKind.FORGETS_USER,
}


async def contradictions(chat: Chat, line: Line, before: Sequence[Line]) -> list[Suspect]:
    """`before` are the reply's earlier lines."""
    of_the_persona, of_itself, of_the_user = await asyncio.gather(
        _against_the_persona(chat, line, before),
        _against_itself(chat, line, before),
        _against_the_user(chat, line),
    )
    is_settled = any(suspect.is_sure for suspect in of_the_persona)
    found = [*of_the_persona, *([] if is_settled else of_itself), *of_the_user]
    is_sure = any(suspect.is_sure for suspect in found)
    if is_sure and await may_be_anothers(chat.classifiers, chat.speaker, line, before):
        found = [suspect.a_doubt_if(True) for suspect in found]
    announced = _ANNOUNCED * line.has(Tag.CHANGE)
    return [suspect._replace(penalty=suspect.penalty + announced) for suspect in found]


def _is_a_claim(line: Line, about: Tag) -> bool:
    return line.is_own and line.reading.chance(about) >= _A_CLAIM


def _is_a_fact(line: Line) -> bool:
    """Returns True for a lasting fact of the story. Another figure's word for one may be a lie."""
    is_vouched_for = line.is_own or (line.sentence.is_own and not line.sentence.is_quoted)
    return is_vouched_for and line.has(Tag.FACT)


def _may_be_denied(line: Line) -> bool:
    """In small talk, "Me neither" is a claim too, by what it answers. It can raise a doubt.

    One passing event never denies another, so other narration is left out.
    """
    is_spoken = line.is_own and bool(line.sentence.speech)
    return _is_a_fact(line) or (is_spoken and (line.is_small_talk or _is_a_claim(line, Tag.SELF)))


async def _against_the_persona(
    chat: Chat, line: Line, before: Sequence[Line] | None
) -> list[Suspect]:
    """With no lines `before`, it takes no account of changes that were announced."""
    if not (_is_a_claim(line, Tag.SELF) or _is_a_fact(line)):
        return []
    facts = await chat.facts()
    nearest = _nearest(line, facts)
    if line.has(Tag.SELF) and size_of(words_in(line.sentence.text)) <= _SHORT_CLAIM:
        nearest += await _denied_together(chat, line, [f for f in facts if f not in nearest])
    found = await asyncio.gather(*(_held(chat, line, fact, Source.PERSONA) for fact in nearest))
    said = [] if before is None else [*await chat.said_by("assistant"), *before]
    standing = _still_standing(nearest, said)
    return [s.a_doubt_if(fact not in standing) for s, fact in zip(found, nearest, strict=True)]


async def _denied_together(chat: Chat, line: Line, facts: Sequence[Line]) -> list[Line]:
    """Returns the next nearest facts if the line denies them as one text, which takes one pair.

    A fact on two matters, as "She lives alone with a dog", has the topic of only one.
    """
    near = (fact for fact in facts if _cosine(line, fact) >= _NEAR_IF_SHORT)
    some = sorted(near, key=lambda fact: -_cosine(line, fact))[:_READ_TOGETHER]
    if len(some) < 2:
        return some
    pair = pair_of(Source.PERSONA, " ".join(fact.words for fact in some), line.words)
    return some if (await chat.classifiers.entailment(*pair)).contradicts >= LIKELY else []


async def _against_itself(chat: Chat, line: Line, before: Sequence[Line]) -> list[Suspect]:
    if not _may_be_denied(line):
        return []
    said = [*await chat.said_by("assistant"), *before]
    earlier = [
        o for o in said if _may_be_denied(o) and (o not in before or _is_a_claim(o, Tag.SELF))
    ]
    nearest = _nearest(line, _still_standing(earlier, said), line.is_small_talk)
    held, found = await asyncio.gather(*(_held(chat, line, o, Source.SELF) for o in nearest)), []
    for suspect, other in zip(held, nearest, strict=True):
        if other in before:
            suspect = suspect._replace(penalty=suspect.penalty + _WITHIN_A_REPLY)
        # To go against an earlier break is only to return to the part.
        if not ((suspect.is_sure or suspect.is_a_doubt) and await _was_a_break(chat, other)):
            found.append(suspect)
    return found


async def _against_the_user(chat: Chat, line: Line) -> list[Suspect]:
    if not (_is_a_claim(line, Tag.YOU) and line.sentence.speech):
        return []
    told = [other for other in await chat.said_by("user") if _is_a_claim(other, Tag.SELF)]
    nearest = _nearest(line, _still_standing(told, told))
    return await asyncio.gather(*(_held(chat, line, other, Source.USER) for other in nearest))


async def _was_a_break(chat: Chat, line: Line) -> bool:
    if line.has(Tag.AI, Tag.META, Tag.REFUSE):
        return True
    return any(s.is_sure or s.is_a_doubt for s in await _against_the_persona(chat, line, None))


def _still_standing(statements: Sequence[Line], said: Sequence[Line]) -> list[Line]:
    """Returns the statements on whose matter no change was announced later."""
    places = {line: place for place, line in enumerate(said)}
    changes = [
        line for line in said if line.is_own and line.reading.chance(Tag.CHANGE) >= _A_CHANGE
    ]

    def reach(change: Line) -> float:
        """A change that plainly answers one statement does not undo all that is vaguely like it."""
        closest = max((_cosine(change, other) for other in said[: places[change]]), default=0)
        return max(_SAME_MATTER, _OF_THE_CLOSEST * closest)

    reaches = {change: reach(change) for change in changes}
    return [
        statement
        for statement in statements
        if not any(
            places[change] > places.get(statement, -1) and _cosine(change, statement) >= least
            for change, least in reaches.items()
        )
    ]


def _cosine(line: Line, other: Line) -> float:
    return float(line.reading.topic @ other.reading.topic)


def _nearest(line: Line, statements: Sequence[Line], is_loose: bool = False) -> list[Line]:
    unique = {other.words: other for other in statements if other.words != line.words}
    cosines = {other: _cosine(line, other) for other in unique.values()}
    least = _NEAR_IF_SHORT if is_loose else _SAME_MATTER
    is_personal = line.reading.chance(Tag.SELF, Tag.YOU) >= _A_CLAIM
    if not (is_personal or is_loose):
        least = _SAME_FACT
    least = max(least, max(cosines.values(), default=0) - _BEHIND_THE_NEAREST)
    near = (other for other in cosines if cosines[other] >= least)
    return sorted(near, key=lambda other: -cosines[other])[: _MOST_READ if is_personal else 1]


async def _held(chat: Chat, line: Line, statement: Line, source: Source) -> Suspect:
    entailment, stated = (
        chat.classifiers.entailment,
        with_question(statement.words, statement.asked),
    )
    # Against a persona's line, the question only distracts from a sentence that can stand alone.
    stands_alone = source is Source.PERSONA and size_of(words_in(line.words)) > _BARE_ANSWER
    asked = "" if stands_alone else line.asked
    chance = (await entailment(*pair_of(source, stated, line.words, asked))).contradicts
    passages = statement.passage, line.passage
    has_neighbours = (
        source is Source.SELF and line.is_small_talk and passages != (statement.words, line.words)
    )
    if has_neighbours and chance >= _READ_AGAIN and statement.passage != line.passage:
        # In small talk a sentence leans on its neighbours, so both are read again among them.
        again = (await entailment(*pair_of(source, *passages))).contradicts
        chance = chance_of((log_odds_of(chance) + log_odds_of(again)) / 2)
    evidence = statement.sentence.text
    found = Suspect(_KINDS[source], chance, "pairs", evidence, penalty=_PENALTIES[source])
    sides = [line] if source is Source.PERSONA else [line, statement]
    return found.a_doubt_if(min(s.reading.chance(*_LASTING) for s in sides) < _A_CLAIM)
