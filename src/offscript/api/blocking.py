"""Calling async work from plain code, also where an event loop is already running."""

import asyncio
import contextvars
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from offscript.errors import Stopped
from offscript.models.callers import CALLER
from offscript.models.threads import call_on

T = TypeVar("T")


def run_blocking(work: Callable[[], Coroutine[Any, Any, T]]) -> T:
    """Runs `work` on a thread and a loop of its own.

    An interrupt cancels it, and lets it tidy up.
    """
    started: Future[asyncio.Task[T]] = Future()
    outcome: Future[T] = Future()

    async def main() -> T:
        task = asyncio.create_task(work())
        started.set_result(task)
        return await task

    def serve() -> None:
        try:
            outcome.set_result(asyncio.run(main()))
        except BaseException as error:
            outcome.set_exception(error)

    caller, context = CALLER.get(), contextvars.copy_context()
    threading.Thread(target=context.run, args=(serve,), name="offscript", daemon=True).start()
    try:
        while not outcome.done():
            wait([outcome], timeout=0.2)  # An endless wait would not hear Ctrl-C on Windows.
            if caller is not None and caller.has_given_up.is_set():
                raise Stopped("the task that awaited it was cancelled.")
    except (KeyboardInterrupt, Stopped):
        task = started.result()
        call_on(task.get_loop(), task.cancel)
        wait([outcome])
        raise
    return outcome.result()
