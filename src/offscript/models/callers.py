"""The event loop of a program that awaits us. Its own async functions must run there."""

import asyncio
import threading
from collections.abc import Coroutine
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Caller:
    loop: asyncio.AbstractEventLoop
    has_given_up: threading.Event = field(default_factory=threading.Event)


CALLER: ContextVar[Caller | None] = ContextVar("caller", default=None)


async def on_the_callers_loop(work: Coroutine[Any, Any, T]) -> T:
    """Awaits the user's code where its locks and clients belong, if we were awaited ourselves."""
    if (caller := CALLER.get()) is None:
        return await work

    async def there() -> T:
        CALLER.set(None)  # That code may call us in turn, and is then no part of this call.
        try:
            return await work
        except SystemExit as exit:  # It would end the caller's loop.
            raise RuntimeError(repr(exit)) from None

    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(there(), caller.loop))
