"""Blocking work on threads that never keep the process alive after Ctrl-C."""

import asyncio
import contextlib
import contextvars
import os
import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import TypeVar

T = TypeVar("T")

# Starting a thread costs more than a quick call, so one that is done waits a little for another.
_IDLE_SECONDS = 1.0
_jobs: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
_idle = threading.Semaphore(0)


def _serve() -> None:
    while True:
        try:
            _jobs.get(timeout=_IDLE_SECONDS)()
            _idle.release()
        except queue.Empty:
            if _idle.acquire(blocking=False):  # Otherwise a job is on its way to this thread.
                return


def _forget_threads() -> None:
    global _jobs, _idle
    _jobs, _idle = queue.SimpleQueue(), threading.Semaphore(0)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_threads)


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

    if not _idle.acquire(blocking=False):
        threading.Thread(target=_serve, daemon=True).start()
    _jobs.put(partial(contextvars.copy_context().run, run))
    return await asyncio.wrap_future(future)


def _awaitable(error: BaseException) -> BaseException:
    """Returns an error that a future can carry. Two kinds would hang or end the event loop."""
    if isinstance(error, StopIteration | SystemExit):
        return RuntimeError(repr(error))
    return error


def call_on(loop: asyncio.AbstractEventLoop, callback: Callable[[], object]) -> None:
    with contextlib.suppress(RuntimeError):  # The loop has closed, so nobody is waiting.
        loop.call_soon_threadsafe(callback)
