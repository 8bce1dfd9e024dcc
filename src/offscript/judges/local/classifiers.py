"""What the local judge can measure. The latest measurements are kept, as many come again."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Sequence
from functools import lru_cache
from typing import Any, TypeVar

from offscript.inputs.roles import Role
from offscript.judges.local.networks import Encoder, Entailment, PairModel, Reading
from offscript.judges.local.shown import context_of, tidied
from offscript.models import Dispatcher

T = TypeVar("T")
_MEASUREMENTS_KEPT = 8_000


class Classifiers:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher
        self._encoder, self._pairs = dispatcher.runner(Encoder()), dispatcher.runner(PairModel())
        self._started = lru_cache(maxsize=_MEASUREMENTS_KEPT)(_start)

    async def close(self) -> None:
        await asyncio.gather(self._encoder.close(), self._pairs.close())

    async def load(self) -> None:
        await self.read("Hello.")
        await self.entailment("Hello.", "Hello.")

    async def read(self, sentence: str, role: str = Role.CHARACTER, asked: str = "") -> Reading:
        return await self.once(self._encoder.submit, (context_of(role, asked), tidied(sentence)))

    async def entailment(self, premise: str, hypothesis: str) -> Entailment:
        return await self.once(self._pairs.submit, (premise, hypothesis))

    async def nearest(self, text: str, candidates: Sequence[str], count: int) -> list[str]:
        """Returns the candidates that are nearest in topic, the nearest first."""
        own, *others = await asyncio.gather(*map(self.read, [text, *candidates]))
        cosines = {c: other.topic @ own.topic for c, other in zip(candidates, others, strict=True)}
        return sorted(cosines, key=lambda candidate: -cosines[candidate])[:count]

    async def once(self, work: Callable[..., Awaitable[T]], *arguments: Hashable) -> T:
        """Returns what the work gives for these arguments, which it is asked only once."""
        self._dispatcher.spend(0)  # It raises once the run has stopped.
        try:
            outcome: T = await asyncio.shield(self._started(work, *arguments))
        except Exception:
            self._started.cache_clear()  # A guard goes on, and must try again.
            raise
        return outcome


def _start(work: Callable[..., Awaitable[Any]], *arguments: Hashable) -> "asyncio.Future[Any]":
    return asyncio.ensure_future(work(*arguments))
