"""Which replies of a log the last audit of it did not have."""

from collections.abc import Iterable

import numpy as np

from offscript.runs import Exchange
from offscript.runs.scored import Scored


class NewReplies:
    def __init__(self, earlier: Iterable[Exchange]) -> None:
        self._earlier = np.sort(np.fromiter(map(_mark, earlier), np.int64))
        self._known = self._new = self._breaks = 0

    def add(self, scored: Iterable[Scored]) -> None:
        for reply, units in scored if len(self._earlier) else ():
            place = self._earlier.searchsorted(mark := _mark(reply))
            if mark in self._earlier[place : place + 1]:
                self._known += 1
            else:
                self._new += 1
                self._breaks += any(unit.value for unit in units)

    def counts(self) -> dict[str, int]:
        """Returns none if the last audit was of another log."""
        return {"new_replies": self._new, "new_breaks": self._breaks} if self._known else {}


def _mark(reply: Exchange) -> int:
    chat = reply.labels.get("chat") or reply.labels.get("conversation")
    return hash((chat, reply.labels.get("turn"), reply.prompt, reply.text))
