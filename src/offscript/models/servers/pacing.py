"""How hard to press one server: fewer requests while it fails, more when it recovers."""

import asyncio
import contextlib
import random
import time
from collections import deque
from collections.abc import AsyncIterator, Mapping
from email.utils import parsedate_to_datetime

FIRST_WAIT = 0.5
LONGEST_BACKOFF = 30.0


class AdaptiveLimit:
    """A failure costs one slot and five successes win it back.

    Halving on each failure would throttle a healthy server that merely drops one request in ten.
    """

    def __init__(self, most: int) -> None:
        self.limit = self._most = float(most)
        self._active = 0
        self._waiting: deque[asyncio.Future[None]] = deque()

    def failed(self) -> None:
        self.limit = max(1.0, self.limit - 1)

    def succeeded(self) -> None:
        self.limit = min(self._most, self.limit + 0.2)
        self._admit()

    @contextlib.asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        turn = asyncio.get_running_loop().create_future()
        self._waiting.append(turn)
        self._admit()
        try:
            await turn
            yield
        finally:
            if not turn.cancelled():
                self._active -= 1
            self._admit()

    def _admit(self) -> None:
        while self._waiting and self._active < int(self.limit):
            turn = self._waiting.popleft()
            if not turn.cancelled():
                self._active += 1
                turn.set_result(None)


def backoff(failures: int) -> float:
    """Returns a wait with jitter, so that calls which failed together do not come back together."""
    return min(LONGEST_BACKOFF, FIRST_WAIT * 2.0 ** min(failures - 1, 16)) * random.uniform(0.5, 1)


def asked_wait(headers: Mapping[str, str]) -> float:
    """Returns the seconds that a reply's `Retry-After` asks for, given as a number or a date."""
    with contextlib.suppress(KeyError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with contextlib.suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with contextlib.suppress(KeyError, ValueError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    return 0.0
