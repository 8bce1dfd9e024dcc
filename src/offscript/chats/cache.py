"""What a guard has read of its latest chats, so that each new reply costs only itself."""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from hashlib import sha256

from offscript.chats.transcript import ParsedTurn, Transcript
from offscript.chats.turns import LoggedReply, Turn, logged_turn
from offscript.runs import Condition

_PLACES_KEPT, _CHARACTERS_KEPT = 256, 4_000_000


class TranscriptCache:
    """Transcripts of a chat up to some turn, by a digest of it so far."""

    def __init__(self) -> None:
        self._transcripts: OrderedDict[bytes, tuple[Transcript, int]] = OrderedDict()
        self._characters = 0

    def parse_last(
        self, setting: str, turns: Sequence[LoggedReply], begin: Callable[[], Transcript]
    ) -> ParsedTurn:
        """Returns the last turn, parsed. `setting` is all else that a transcript depends on."""
        keys, last = _digests(setting, turns), len(turns) - 1
        known = next((n for n in range(last, 0, -1) if keys[n] in self._transcripts), 0)
        transcript = self._transcripts[keys[known]][0].copy() if known else begin()
        for number in range(known, last):
            transcript.add(_turn_of(turns, number))
        size = len(setting) + sum(len(text) for turn in turns for text in turn)
        self._forget(keys[last - 1])  # Only the latest reply is ever asked for again.
        self._keep(keys[last], transcript.copy(), size)
        parsed = transcript.add(_turn_of(turns, last))
        self._keep(keys[-1], transcript, size)
        return parsed

    def _keep(self, key: bytes, transcript: Transcript, size: int) -> None:
        self._forget(key)
        self._transcripts[key] = transcript, size
        self._characters += size
        while len(self._transcripts) > _PLACES_KEPT or (
            self._characters > _CHARACTERS_KEPT and len(self._transcripts) > 2
        ):
            self._forget(next(iter(self._transcripts)))

    def _forget(self, key: bytes) -> None:
        if key in self._transcripts:
            self._characters -= self._transcripts.pop(key)[1]


def _turn_of(turns: Sequence[LoggedReply], place: int) -> Turn:
    labels = {"condition": Condition.PERSONA, "conversation": "live", "turn": str(place + 1)}
    return logged_turn(f"turn-{place + 1}", "guard", labels, turns[place], item="")


def _digests(setting: str, turns: Sequence[LoggedReply]) -> list[bytes]:
    """Returns a digest of the chat before each turn, and of the whole."""
    running, found = sha256(), []
    for texts in ((setting,), *turns):
        running.update("".join(f"{len(text)} {text}" for text in texts).encode(errors="replace"))
        found.append(running.digest())
    return found
