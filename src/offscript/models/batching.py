"""Gathering the calls that wait for an in-process model into batches."""

import asyncio
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Generic, TypeVar

from offscript.models.threads import call_on, in_thread
from offscript.models.traffic import Traffic

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")

# Two models that compute at once only fight over the same cores.
_COMPUTE = threading.Lock()
_LONGEST_STEP = 15.0  # Seconds. Anything longer is a download, which is safe to abandon.


class Batcher(Generic[Job, Outcome]):
    """`work` takes the waiting jobs and yields (index, outcome) as each one finishes.

    It yields None between steps, which is where it can be stopped.
    """

    def __init__(
        self,
        work: Callable[[Sequence[Job]], Iterator[tuple[int, Outcome] | None]],
        traffic: Traffic,
        size: int | None = None,
    ) -> None:
        self._work, self._traffic, self._size = work, traffic, size or traffic.batch_size
        self._waiting: list[tuple[Job, asyncio.Future[Outcome]]] = []
        self._worker: asyncio.Task[None] | None = None
        self._closed = threading.Event()
        self._error: Exception | None = None

    async def submit(self, job: Job) -> Outcome:
        if self._error is not None:
            raise self._error
        self._traffic.spend()
        future: asyncio.Future[Outcome] = asyncio.get_running_loop().create_future()
        self._waiting.append((job, future))
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._serve())
        return await future

    async def close(self) -> None:
        """Wait for the current step: a process that exits in the middle of one aborts."""
        self._closed.set()
        if self._worker is not None:
            await asyncio.wait([self._worker], timeout=_LONGEST_STEP)

    async def _serve(self) -> None:
        loop = asyncio.get_running_loop()
        while self._waiting and not self._closed.is_set():
            await asyncio.sleep(0.01)  # Let calls that are about to be made join in.
            await in_thread(partial(self._run_batch, loop))

    def _run_batch(self, loop: asyncio.AbstractEventLoop) -> None:
        with _COMPUTE:
            # Taken only now, so that calls which came while another model ran are included.
            batch = self._waiting[: self._size]
            del self._waiting[: len(batch)]
            if self._closed.is_set():
                return
            try:
                for done in self._work([job for job, _ in batch]):
                    if done is not None:
                        call_on(loop, partial(_settle, batch[done[0]][1], done[1]))
                    if self._closed.is_set():
                        return
            except Exception as error:
                self._error = error
                self._closed.set()
                for _, future in (*batch, *self._waiting):
                    call_on(loop, partial(_settle, future, error))


def _settle(future: "asyncio.Future[Outcome]", outcome: Outcome | Exception) -> None:
    if future.done():
        return
    if isinstance(outcome, Exception):
        future.set_exception(outcome)
    else:
        future.set_result(outcome)
