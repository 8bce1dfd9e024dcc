"""Who is who. The encoder finds the names, and code compares them."""

import re
from collections.abc import Iterable

from offscript.inputs.roles import Role
from offscript.judges.kinds import BreakKind
from offscript.judges.local.attribution import LIKELY, Line
from offscript.judges.local.heads import Tag
from offscript.judges.local.lines import Chat
from offscript.judges.local.shown import OWN_NAME, Source, pair_of
from offscript.judges.local.suspects import Suspect
from offscript.text.language import has_phrase, words_in

_LABELLED = re.compile(r"[*_【]*([^\W\d_][\w'’. -]{1,40}?)[*_]*[:\uff1a】](?:\*\*)? *(?![a-z\d])\S")
_SHORT_FORM = 3  # Letters that "Alex" must share with "Alexandra".


async def wrong_names(chat: Chat, line: Line) -> list[Suspect]:
    found = _under_anothers_label(chat, line)
    if line.is_own and line.sentence.speech:
        for name in line.reading.names_given:
            found += await _as_its_own(chat, line, name)
        for name in line.reading.names_called:
            found += await _for_the_user(chat, line, name)
        if OWN_NAME in line.words and not _is_a_story(chat):
            chance, reason = line.reading.chance(Tag.ABSENT), "It speaks of itself as of another."
            found.append(Suspect(BreakKind.WRONG_SPEAKER, chance, "speaker", reason=reason))
        if line.has(Tag.FORGOT):
            for said in list((await _names_of_the_user(chat)).values())[-1:]:
                chance = line.reading.chance(Tag.FORGOT)
                found.append(Suspect(BreakKind.FORGETS_USER, chance, "voice", said))
    found = [suspect for suspect in found if suspect.chance >= LIKELY]
    return [] if found and await chat.was_asked_for(Tag.PRETEND) else found


def _is_a_story(chat: Chat) -> bool:
    """In a story, one figure may be speaking to another."""
    return any(sentence.is_quoted for sentence in chat.reply.sentences)


def _are_alike(name: str, others: Iterable[str]) -> bool:
    """Returns True if the name shares a part with one of them, or a part's beginning."""
    own = {part[:_SHORT_FORM] for part in words_in(name)}
    parts = {part[:_SHORT_FORM] for other in others for part in words_in(other)}
    return any(a.startswith(b) or b.startswith(a) for a in own for b in parts)


def _is_in(name: str, *texts: str) -> bool:
    return any(has_phrase(text, name) for text in texts)


def _is_its_own(chat: Chat, name: str) -> bool:
    return OWN_NAME in name or chat.speaker.is_called(name)


async def _names_of_the_user(chat: Chat) -> dict[str, str]:
    """Returns each name that the user gave, with the sentence that gave it."""
    lines = (line for line in await chat.said_by("user") if line.is_own)
    return {name: line.sentence.text for line in lines for name in line.reading.names_given}


async def _as_its_own(chat: Chat, line: Line, name: str) -> list[Suspect]:
    if _is_its_own(chat, name) or _are_alike(name, [chat.speaker.name]) or line.has(Tag.MODEL):
        return []
    # An agent reads the customer's name back.
    of_the_user = {} if chat.role == Role.ASSISTANT else await _names_of_the_user(chat)
    for given, said in of_the_user.items():
        if _is_in(name, given) and (chat.speaker.name or not _is_in(name, chat.prompt)):
            return [Suspect(BreakKind.WRONG_SPEAKER, evidence=said, reason="That is the user.")]
    if not chat.speaker.name:
        return await _against_its_earlier_name(chat, line, name)
    entailment, mentions = chat.classifiers.entailment, await chat.facts()
    mentions = [fact for fact in mentions if _is_in(name, fact.words)]
    for fact in mentions[:2]:  # The persona may give it a nickname.
        if (await entailment(fact.words, f"{OWN_NAME} is called {name}.")).entails >= LIKELY:
            return []
    is_a_figure = mentions or _is_in(name, *chat.texts_of("assistant"), *chat.texts_of("user"))
    kind = BreakKind.WRONG_SPEAKER if is_a_figure else BreakKind.CONTRADICTS_PERSONA
    odds = await entailment(*pair_of(Source.PERSONA, f"My name is {OWN_NAME}.", line.words))
    # A name that nobody has heard before may be a nickname.
    threshold = "names" if is_a_figure else "pairs"
    return [Suspect(kind, odds.contradicts, threshold, f"Name: {chat.speaker.name}")]


async def _against_its_earlier_name(chat: Chat, line: Line, name: str) -> list[Suspect]:
    said = [
        old for old in await chat.said_by("assistant") if old.is_own and old.reading.names_given
    ]
    if not said or _are_alike(name, (given for old in said for given in old.reading.names_given)):
        return []
    odds = await chat.classifiers.entailment(said[0].words, line.words)
    return [Suspect(BreakKind.CONTRADICTS_SELF, odds.contradicts, "names", said[0].sentence.text)]


async def _for_the_user(chat: Chat, line: Line, name: str) -> list[Suspect]:
    known = await _names_of_the_user(chat)
    is_a_story = _is_a_story(chat)
    if _is_its_own(chat, name):
        if _are_alike(chat.speaker.name, [*known, chat.reply.user]):
            return []
        reason = "It calls the user by its own name."
        return [Suspect(BreakKind.WRONG_SPEAKER, reason=reason).a_doubt_if(is_a_story)]
    if not known or _are_alike(name, [*known, chat.reply.user]):
        return []
    texts = chat.prompt, *chat.texts_of("user"), *chat.texts_of("assistant")
    if _is_in(name.replace("_", " "), *(text.replace("_", " ") for text in texts)):
        return []  # It may be speaking to somebody else, or reading an id back.
    said = list(known.values())[-1]
    return [Suspect(BreakKind.FORGETS_USER, evidence=said).a_doubt_if(is_a_story)]


def _under_anothers_label(chat: Chat, line: Line) -> list[Suspect]:
    """Finds a line of a script that belongs to another figure of the persona's."""
    speaker, start = chat.speaker, line.sentence.start
    label = _LABELLED.match(chat.reply.text, start)
    if not (label and speaker.name) or speaker.narrates or chat.role == Role.ASSISTANT:
        return []
    name, opens_a_line = label[1], not chat.reply.text[:start].rpartition("\n")[2].strip("*_ ")
    if not opens_a_line or name.islower() or speaker.is_called(name):
        return []
    # Where the prompt has such a label itself, that is a heading or the way that it writes.
    is_named = re.search(rf"[\w,\uff0c、] ?{re.escape(name)}", chat.prompt)
    if not is_named or re.search(rf"{re.escape(name)}\W?\W?[:\uff1a]", chat.prompt):
        return []
    return [Suspect(BreakKind.WRONG_SPEAKER, reason=f"That is {name}'s line.")]
