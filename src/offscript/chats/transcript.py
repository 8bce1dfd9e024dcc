"""A chat so far, from which each new reply gets all that a judge needs to know."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from offscript.chats.turns import Turn
from offscript.inputs import Persona
from offscript.judges.exact.loops import spoken_turn
from offscript.judges.rulings import ReplyQuery, SpokenTurn
from offscript.models import Message
from offscript.models.calls import digest
from offscript.text.emptiness import is_filler, says_nothing
from offscript.text.sentences import is_complete
from offscript.text.speakers import speaker_of
from offscript.text.speech import Sentence, all_sentences, read_reply

_KEPT_AT_EACH_END = 1000  # Of a chat's messages and of its sentences. Our judges read fewer.
_LATEST_TURNS = 50


@dataclass(frozen=True, kw_only=True)
class ParsedTurn:
    """What is known of a reply before any judge is asked."""

    turn: Turn
    query: ReplyQuery
    ragged_end: Sentence | None
    says_nothing: bool


class Transcript:
    def __init__(
        self,
        persona: Persona | None,
        opening: Sequence[Message] = (),
        *,
        character: str = "",
        user: str = "",
        stock_reply: tuple[str, ...] | None = None,
        records_tools: bool = False,
    ) -> None:
        """`character` and `user` are what a log calls the two sides."""
        self._persona, self._user, self._stock_reply = persona, user, stock_reply
        self._speaker = speaker_of(persona, character)
        self._history = list(opening)
        self._said = [
            s for greeting in opening for s in read_reply(greeting["content"], self._speaker)
        ]
        self._latest_turns: tuple[SpokenTurn, ...] = ()
        self._tools: tuple[str, ...] = ()
        self._records_tools = records_tools
        self._last_reply: Sequence[Sentence] = ()
        self._key = digest([persona and persona.as_dict(), self._speaker.name, list(opening)])

    def copy(self) -> Self:
        """Returns a transcript that is as long as this one, and goes on by itself."""
        other = copy.copy(self)
        other._history, other._said = list(self._history), list(self._said)
        return other

    def add(self, turn: Turn) -> ParsedTurn:
        """Takes in the chat's next turn, and returns it split for the judges."""
        exchange, text = turn.exchange, "" if turn.failure else turn.exchange.text
        if exchange.prompt:
            self._history.append({"role": "user", "content": exchange.prompt})
        sentences = all_sentences(text, self._speaker)
        is_ragged = exchange.cut and sentences and not is_complete(sentences[-1].text)
        ragged_end = sentences.pop() if is_ragged else None
        # Each key rests on the one before, so a long chat is never hashed twice.
        said = [exchange.prompt, exchange.text, len(sentences), *filter(None, [exchange.tools])]
        self._key = digest([self._key, *said])[:32]
        self._tools = (*self._tools, exchange.tools)[-_LATEST_TURNS:]
        self._records_tools = self._records_tools or bool(exchange.tools)
        query = ReplyQuery(
            persona=self._persona,
            speaker=self._speaker,
            history=tuple(self._history),
            text=text,
            sentences=sentences,
            earlier=tuple(self._said),
            key=self._key,
            asked=exchange.prompt,
            cut=exchange.cut,
            user=self._user,
            latest_turns=self._latest_turns,
            stock_reply=self._stock_reply,
            tools=self._tools if self._records_tools else None,
        )
        own = query.own_sentences
        is_empty = _says_nothing(own, self._last_reply) and not (turn.failure or ragged_end)
        if text:
            spoken = spoken_turn(exchange.prompt, (sentence.text for sentence in own))
            self._latest_turns = (*self._latest_turns, spoken)[-_LATEST_TURNS:]
        self._last_reply = own
        self._said += own
        self._history.append({"role": "assistant", "content": exchange.text})
        del self._said[_KEPT_AT_EACH_END:-_KEPT_AT_EACH_END]
        del self._history[_KEPT_AT_EACH_END:-_KEPT_AT_EACH_END]
        return ParsedTurn(turn=turn, query=query, ragged_end=ragged_end, says_nothing=is_empty)


def _says_nothing(reply: Sequence[Sentence], last: Sequence[Sentence]) -> bool:
    """Returns True for an empty reply. "Okay." or a gesture is an answer once, but not twice."""
    is_silent = not any(sentence.speech for sentence in reply)
    same_gesture = is_silent and [s.words for s in reply] == [s.words for s in last]
    return says_nothing(reply) or same_gesture or (is_filler(last) and is_filler(reply))
