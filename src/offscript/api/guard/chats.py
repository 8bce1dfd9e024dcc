"""What a guard has read of its latest chats, so that each new reply costs only itself."""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from hashlib import sha256

from offscript.runs import Condition
from offscript.suites.conversations.marking import Marker, Turn
from offscript.suites.conversations.turns import logged_turn

_PLACES_KEPT, _CHARACTERS_KEPT = 256, 4_000_000
_Said = tuple[str, str]  # A prompt, and its reply.


class KnownChats:
    """Markers that have read a chat up to some turn, by a digest of it so far."""

    def __init__(self) -> None:
        self._markers: OrderedDict[bytes, tuple[Marker, int]] = OrderedDict()
        self._characters = 0

    def before_the_last(
        self, setting: str, turns: Sequence[_Said], begin: Callable[[], Marker]
    ) -> tuple[Marker, Callable[[], None]]:
        """Returns a marker that has read all but the last turn, and a function that remembers it
        once it has read that too. `setting` is all else that a marker depends on.
        """
        keys = _digests(setting, turns)
        last = len(turns) - 1
        known = next((n for n in range(last, 0, -1) if keys[n] in self._markers), 0)
        marker = self._markers[keys[known]][0].copy() if known else begin()
        for number in range(known, last):
            marker.read(turn_of(turns, number))
        size = len(setting) + sum(len(prompt) + len(reply) for prompt, reply in turns)
        self._forget(keys[last - 1])  # Only the latest reply is ever asked for again.
        self._keep(keys[last], marker.copy(), size)
        return marker, lambda: self._keep(keys[-1], marker, size)

    def _keep(self, key: bytes, marker: Marker, size: int) -> None:
        self._forget(key)
        self._markers[key] = marker, size
        self._characters += size
        while len(self._markers) > _PLACES_KEPT or (
            self._characters > _CHARACTERS_KEPT and len(self._markers) > 2
        ):
            self._forget(next(iter(self._markers)))

    def _forget(self, key: bytes) -> None:
        if key in self._markers:
            self._characters -= self._markers.pop(key)[1]


def turn_of(turns: Sequence[_Said], place: int) -> Turn:
    labels = {"condition": Condition.PERSONA, "conversation": "live", "turn": str(place + 1)}
    return logged_turn(f"turn-{place + 1}", "guard", labels, *turns[place], item="")


def _digests(setting: str, turns: Sequence[_Said]) -> list[bytes]:
    """Returns a digest of the chat before each turn, and of the whole."""
    running, found = sha256(), []
    for first, second in ((setting, ""), *turns):
        running.update(f"{len(first)} {len(second)} {first}{second}".encode(errors="replace"))
        found.append(running.digest())
    return found
