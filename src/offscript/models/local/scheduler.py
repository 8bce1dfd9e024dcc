"""Continuous batching: a reply that ends leaves its lane at once, and a waiting one takes it."""

import math
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from offscript.models.local.budget import Budget
from offscript.models.local.lanes import Lanes, Stretch
from offscript.models.local.memory import give_back
from offscript.models.local.rows import BatchRow, write

MOST_KEPT = 256  # Finished sequences. Each waiting prompt is compared with them all.
_WORTH_A_WAIT = 8  # Tokens.


class _Kept(NamedTuple):
    stretch: Stretch
    prompt_length: int


def _shared(first: Sequence[int], second: Sequence[int]) -> int:
    """Returns the length of their common start."""
    length = min(len(first), len(second))
    differs = np.not_equal(first[:length], second[:length])
    return int(differs.argmax()) if differs.any() else length


class Scheduler:
    """Finished sequences are kept while there is room, as a chat's next turn starts with them."""

    def __init__(self, model: Any, budget: Budget) -> None:
        self._budget, self._lanes = budget, Lanes(model)
        self._lane_tokens = budget.cached * 3 // 5  # What the lanes leave is for kept sequences.
        self._waiting: list[BatchRow] = []
        self._running: list[BatchRow] = []  # By lane.
        self._kept: list[_Kept] = []  # The one that was used longest ago is first.

    def add(self, row: BatchRow) -> None:
        self._waiting.append(row)

    def advance(self) -> Iterator[BatchRow | None]:
        while len(self._running) > 1 and not self._fits(self._running, growing=False):
            self._waiting.insert(0, self._leave(len(self._running) - 1))
        self._admit()
        self._make_room(self._running)
        fed, wanted, left = [], [], self._budget.step
        for lane, (row, read) in enumerate(zip(self._running, self._lanes.tokens, strict=True)):
            unread = row.tokens[len(read) :]
            fed.append(unread[: max(1, left)])
            left -= len(fed[-1]) - 1
            if len(fed[-1]) == len(unread):
                wanted.append(lane)
        are_over = write([self._running[lane] for lane in wanted], self._lanes.read(fed, wanted))
        ended = list(compress(wanted, are_over))
        yield from [self._running[lane] for lane in ended]
        for lane in reversed(ended):
            self._leave(lane)
        if ended and not self._running:
            give_back()
        yield None

    def _fits(self, rows: Sequence[BatchRow], *, growing: bool) -> bool:
        longest = max(row.planned_length if growing else len(row.tokens) for row in rows)
        return len(rows) * longest <= self._lane_tokens

    def _admit(self) -> None:
        """Gives lanes to waiting rows.

        Those with the least left to read go first, before what is kept for them is lost.
        """
        read = self._lanes.tokens
        unread = sum(len(row.tokens) - 1 for row in self._running) - sum(map(len, read))
        fitting = (row for row in self._waiting if self._may_join(row, unread))
        starts = {row: self._best_start(row) for row in fitting}
        for row in sorted(starts, key=lambda row: len(row.tokens) - starts[row][1]):
            source, length = starts[row]
            if not self._may_join(row, unread) or self._is_being_read(row, length):
                continue
            self._make_room([*self._running, row])
            self._lanes.open(self._stretch(source), length)
            self._waiting.remove(row)
            self._running.append(row)
            unread += len(row.tokens) - 1 - length

    def _may_join(self, row: BatchRow, unread: int) -> bool:
        fits = unread < self._budget.step and self._fits([*self._running, row], growing=True)
        return fits or not self._running

    def _best_start(self, row: BatchRow) -> tuple[_Kept | int | None, int]:
        """Returns a kept sequence or a lane, and how much of it is shared.

        One token is always read.
        """
        start: Any = np.array(row.tokens[:-1])
        sources: list[tuple[Any, Sequence[int]]] = [(None, [])]
        sources += [(kept, kept.stretch.tokens) for kept in self._kept]
        sources += enumerate(self._lanes.tokens)
        shares = ((source, _shared(start, tokens)) for source, tokens in sources)
        return max(shares, key=lambda pair: pair[1])

    def _stretch(self, source: _Kept | int | None) -> Stretch | None:
        if isinstance(source, _Kept):
            self._kept.sort(key=lambda kept: kept is source)
            return source.stretch
        return None if source is None else self._lanes.stretch(source)

    def _is_being_read(self, row: BatchRow, known: int) -> bool:
        """Returns True if more of the row's start will be there to copy in a moment."""
        enough = known + _WORTH_A_WAIT
        start = row.tokens[:-1][:enough]
        return len(start) == enough and any(
            len(read) < enough and other.tokens[:enough] == start
            for other, read in zip(self._running, self._lanes.tokens, strict=True)
        )

    def _make_room(self, rows: Sequence[BatchRow]) -> None:
        (count, length), needed = self._lanes.room, max(len(row.tokens) for row in rows)
        if len(rows) > count or needed > length:
            # With some to spare, as a new size means copying every lane.
            planned = max(row.planned_length for row in rows)
            length = max(needed, min(planned + planned // 4, self._lane_tokens // len(rows)))
            foreseen = max(count, len(self._running) + len(self._waiting))
            self._lanes.resize(max(len(rows), min(foreseen, self._lane_tokens // length)), length)
            self._forget()
            give_back()

    def _leave(self, lane: int) -> BatchRow:
        row, stretch = self._running[lane], self._lanes.stretch(lane)
        tokens: Any = np.array(stretch.tokens)
        # An earlier turn of the same chat is no longer needed.
        self._kept = [k for k in self._kept if _shared(tokens, k.stretch.tokens) < k.prompt_length]
        copied = Stretch(tokens, [state.clone() for state in stretch.states])
        self._kept.append(_Kept(copied, len(row.prompt)))
        self._forget()
        self._lanes.close(lane)
        self._running[lane] = self._running[-1]
        self._running.pop()
        return row

    def _forget(self) -> None:
        spare = max(0, self._budget.cached - math.prod(self._lanes.room))
        while len(self._kept) > MOST_KEPT or sum(len(k.stretch.tokens) for k in self._kept) > spare:
            del self._kept[0]
