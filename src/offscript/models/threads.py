"""Blocking work on threads that never keep the process alive after Ctrl-C."""

import asyncio
import contextlib
import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


async def in_thread(work: Callable[[], T]) -> T:
    """Works like `asyncio.to_thread`, but on a daemon thread, as the interpreter waits for a pool's
    at exit.
    """
    future: Future[T] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except (Exception, SystemExit) as error:
                future.set_exception(_awaitable(error))

    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    return await asyncio.wrap_future(future)


def _awaitable(error: BaseException) -> BaseException:
    """Returns an error that a future can carry. Two kinds would hang or end the event loop."""
    if isinstance(error, StopIteration | SystemExit):
        return RuntimeError(repr(error))
    return error


def call_on(loop: asyncio.AbstractEventLoop, callback: Callable[[], object]) -> None:
    with contextlib.suppress(RuntimeError):  # The loop has closed, so nobody is waiting.
        loop.call_soon_threadsafe(callback)
