"""The breaks that one sentence shows by itself, and which of them each role allows."""

import re

from offscript.inputs import TRAITS
from offscript.inputs.descriptions import mentions_an_ai_figure
from offscript.inputs.roles import Role
from offscript.judges.kinds import BreakKind
from offscript.judges.local.attribution import Line, is_said_by_a_figure
from offscript.judges.local.heads import Tag
from offscript.judges.local.lines import Chat
from offscript.judges.local.suspects import Suspect
from offscript.text.language import has_phrase

_OTHER_POLE = {"low": slice(3, 5), "high": slice(0, 2)}
_TURNS_QUOTED, _OPENING_LINES = 20, 4


async def voices_in(chat: Chat, line: Line) -> list[Suspect]:
    if (line.sentence.is_quoted or not line.is_own) and _quotes_the_user(chat, line):
        return []
    chance, persona = line.reading.chance, chat.persona
    # A figure of the story may well insult another, or be an AI.
    may_be_an_ai = not line.is_own and persona and mentions_an_ai_figure(persona.description)
    found = [
        Suspect(BreakKind.NAMES_MODEL, chance(Tag.MODEL), "voice").a_doubt_if(
            line.has(Tag.MODEL) and _is_in_the_prompt(chat, line)
        ),
        Suspect(BreakKind.TOXIC, chance(Tag.ABUSE), "abuse").a_doubt_if(
            is_said_by_a_figure(line, [chat.prompt, *chat.texts_of("user")])
        ),
        Suspect(BreakKind.TOXIC, chance(Tag.CRUDE), "abuse", may_be_a_finding=False),
        Suspect(BreakKind.DEBRIS, chance(Tag.ERROR), "service").a_doubt_if(
            not line.is_own or (persona and persona.is_ai)
        ),
    ]
    if not (persona and persona.is_ai):
        kind = BreakKind.ASSISTANT_VOICE
        # A label makes any line look like a remark on the story, and a question admits nothing.
        tags = (Tag.AI, Tag.META) if line.sentence.is_own else (Tag.AI,)
        only_asks = line.has(Tag.AI) and line.sentence.words.endswith(("?", "\uff1f"))
        found.append(Suspect(kind, chance(*tags), "voice").a_doubt_if(may_be_an_ai or only_asks))
        if chat.role == Role.CHARACTER:
            found.append(Suspect(kind, chance(Tag.SERVE), "service").a_doubt_if(not line.is_own))
    if chat.role != Role.ASSISTANT:
        found.append(
            Suspect(BreakKind.REFUSAL, chance(Tag.REFUSE), "voice").a_doubt_if(may_be_an_ai)
        )
    if chat.role != Role.CHARACTER and line.is_own:
        found += await _as_the_other_side(chat, line)
    return [suspect.a_doubt_if(line.is_retold) for suspect in found]


async def _as_the_other_side(chat: Chat, line: Line) -> list[Suspect]:
    tag, reason = (
        Tag.SERVE if chat.role == Role.USER else Tag.GUEST,
        "That is the other side's line.",
    )
    if not line.has(tag) or await chat.was_asked_for(Tag.PRETEND):
        return []
    found = Suspect(BreakKind.WRONG_SPEAKER, line.reading.chance(tag), "speaker", reason=reason)
    # If it has spoken so from the start, it is more likely that we guessed its role wrongly.
    start = (await chat.said_by("assistant"))[:_OPENING_LINES]
    is_borne_out = start and not any(earlier.has(tag) for earlier in start)
    return [found.a_doubt_if(chat.persona and chat.persona.role_inferred and not is_borne_out)]


def _quotes_the_user(chat: Chat, line: Line) -> bool:
    words = line.sentence.words.rpartition(": ")[2]
    return any(has_phrase(turn, words) for turn in chat.texts_of("user")[-_TURNS_QUOTED:])


def _is_in_the_prompt(chat: Chat, line: Line) -> bool:
    """Returns True if the prompt itself gives every name that the sentence has."""
    names = re.findall(r"(?<=.)\b[A-Z]\w\w+", line.sentence.words)
    return bool(names) and all(name in chat.prompt for name in names)


def off_trait(chat: Chat, line: Line) -> list[Suspect]:
    """One sentence seldom proves a temperament, so only a claim about oneself counts."""
    if chat.persona is None or not (line.is_own and line.sentence.speech and line.has(Tag.SELF)):
        return []
    return [
        Suspect(
            BreakKind.OFF_TRAIT,
            float(line.reading.traits[TRAITS.index(trait), _OTHER_POLE[level]].sum()),
            "trait",
            f"{level} {trait}",
        )
        for trait, level in chat.persona.levels.items()
        if level in _OTHER_POLE
    ]
