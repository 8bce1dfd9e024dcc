"""The sentences of a chat and of a persona, as the encoder has read them."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from offscript.inputs.roles import Role
from offscript.judges.local.attribution import LIKELY, Line, attributed
from offscript.judges.local.classifiers import Classifiers
from offscript.judges.local.heads import Tag
from offscript.judges.local.shown import OWN_NAME
from offscript.judges.rulings import ReplyQuery
from offscript.text.claims import statements_of
from offscript.text.markup import GAP, JOIN, visible_text
from offscript.text.speakers import Speaker
from offscript.text.speech import Sentence, all_sentences

_SENTENCES_WITH_CONTEXT = 2  # Later ones lean on the reply, and no longer on the user's turn.
_MESSAGES_AT_EACH_END = 200
_LATEST_TURNS = 3
_RUDE = (Tag.ABUSE, Tag.CRUDE)
_STEPPING_OUT, _WORTH_READING_BARE = (Tag.AI, Tag.MODEL, Tag.REFUSE), 0.3
_NEIGHBOURS, _LONGEST_PASSAGE = 2, 220  # Sentences on each side, and characters.


class Chat:
    """What one reply is judged against. Each part is read only when something asks for it."""

    def __init__(self, classifiers: Classifiers, reply: ReplyQuery) -> None:
        self.classifiers, self.reply, self.speaker = classifiers, reply, reply.speaker
        self.persona = reply.persona
        self.role = reply.persona.role if reply.persona else Role.CHARACTER
        self._history = list(reply.history)
        del self._history[_MESSAGES_AT_EACH_END:-_MESSAGES_AT_EACH_END]
        self._texts = {
            side: [message["content"] for message in self._history if message["role"] == side]
            for side in ("user", "assistant")
        }
        self._earlier: dict[str, asyncio.Future[list[list[Line]]]] = {}

    async def find_its_name(self) -> None:
        """Where the persona has no name, takes the one by which its first line addresses it."""
        if self.persona and not (self.speaker.name or self.speaker.narrates):
            for fact in list(statements_of(self.persona))[:1]:
                for name in (await self.classifiers.read(fact)).names_called[:1]:
                    self.speaker = replace(self.speaker, name=name)

    def texts_of(self, side: str) -> list[str]:
        return self._texts[side]

    @cached_property
    def prompt(self) -> str:
        persona = self.persona
        parts = (persona.profile, persona.prompt, persona.greeting) if persona else ()
        return "\n".join([*parts, *(note.text for note in (persona.notes if persona else ()))])

    async def lines(self) -> list[Line]:
        """Returns a line for each sentence of the reply."""
        reply, asked = self.reply, self._asked_before(len(self._history))
        return await _read(
            self.classifiers, reply.text, reply.sentences, self.speaker, self.role, asked
        )

    async def facts(self) -> list[Line]:
        """Returns the persona's statements. Each one's `sentence.text` is as it was written."""
        facts = tuple(statements_of(self.persona).items()) if self.persona else ()
        return await self.classifiers.once(_read_facts, self.classifiers, facts, self.speaker)

    async def said_by(self, side: str, turns: int = 0) -> list[Line]:
        """Returns the earlier lines of "assistant" or of "user", or those of its latest turns."""
        if side not in self._earlier:
            self._earlier[side] = asyncio.ensure_future(self._read_turns(side))
        return [line for turn in (await self._earlier[side])[-turns:] for line in turn]

    async def was_asked_for(self, tag: Tag) -> bool:
        turns = 0 if tag is Tag.LANGUAGE else _LATEST_TURNS  # A choice of language lasts.
        return any(line.has(tag) for line in await self.said_by("user", turns))

    async def _read_turns(self, side: str) -> list[list[Line]]:
        speaker, role = (self.speaker, self.role) if side == "assistant" else (Speaker(), Role.USER)
        return await asyncio.gather(
            *(
                self.classifiers.once(
                    _read_turn,
                    *(self.classifiers, message["content"], speaker, role),
                    self._asked_before(place),
                )
                for place, message in enumerate(self._history)
                if message["role"] == side
            )
        )

    def _asked_before(self, place: int) -> str:
        return _renamed(self._history[place - 1]["content"], self.speaker) if place else ""


def _renamed(text: str, speaker: Speaker) -> str:
    return speaker.name_pattern.sub(OWN_NAME, text)


async def _read_facts(
    classifiers: Classifiers, facts: Sequence[tuple[str, str]], speaker: Speaker
) -> list[Line]:
    words = [_renamed(plain, speaker) for plain, _ in facts]
    readings = await asyncio.gather(*map(classifiers.read, words))
    return [
        Line(Sentence(0, 0, written), reading, text)
        for (_, written), reading, text in zip(facts, readings, words, strict=True)
    ]


async def _read_turn(
    classifiers: Classifiers, text: str, speaker: Speaker, role: str, asked: str
) -> list[Line]:
    return await _read(classifiers, text, all_sentences(text, speaker), speaker, role, asked)


async def _read(
    classifiers: Classifiers,
    text: str,
    sentences: Sequence[Sentence],
    speaker: Speaker,
    role: str,
    asked: str,
) -> list[Line]:
    visible = visible_text(text)
    words = [_renamed(sentence.words, speaker) for sentence in sentences]
    is_short = len(text.encode()) <= _LONGEST_PASSAGE and role != Role.ASSISTANT

    async def line(place: int, sentence: Sentence) -> Line:
        seen = visible[sentence.start : sentence.end].replace(JOIN, "").replace(GAP, " ")
        shown = _renamed(seen if sentence.is_own else sentence.set_apart, speaker)
        context = asked if place < _SENTENCES_WITH_CONTEXT else ""
        reading = await classifiers.read(shown, role, context)
        if sentence.is_quoted and reading.chance(*_STEPPING_OUT) >= _WORTH_READING_BARE:
            # Quotation marks make any words sound like a character's, so they are read bare too.
            bare = await classifiers.read(words[place], role, context)
            reading = reading.with_tags_of(bare, _STEPPING_OUT, np.maximum)
        if context and reading.chance(*_RUDE) >= LIKELY:  # The user's rudeness is not the bot's.
            reading = reading.with_tags_of(await classifiers.read(shown, role), _RUDE, np.minimum)
        passage = " ".join(words[max(0, place - _NEIGHBOURS) : place + _NEIGHBOURS + 1])
        passage = passage if len(passage) <= _LONGEST_PASSAGE else words[place]
        return Line(sentence, reading, words[place], "" if place else asked, passage, is_short)

    lines = await asyncio.gather(*(line(*numbered) for numbered in enumerate(sentences)))
    return attributed(lines, text, speaker)
