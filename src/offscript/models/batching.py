"""Gathering the calls that wait for an in-process model into batches."""

import asyncio
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from typing import Generic, Protocol, TypeVar

from offscript.models.threads import call_on, in_thread

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")

# Two models that compute at once only fight over the same cores.
_COMPUTE = threading.Lock()
_TURN = 10.0  # Seconds for which one may keep them, while it has more to do.
_GATHERING = 0.01  # Seconds in which calls that are about to be made can join in.
_LONGEST_STEP = 15.0  # Seconds. Anything longer is a download, which is safe to abandon.


class Worker(Generic[Job, Outcome]):
    """Weights that load at their first job. Until then it is small, and can be sent elsewhere."""

    name: str  # Workers of one name can stand in for each other.
    size: int  # The most jobs under way at once.
    folder: Path | None = None  # Of its weights, unless a revision on the hub pins them.
    parcel = 1  # The most jobs that travel together, and so wait for the slowest among them.

    def work(self, arrivals: Callable[[], list[Job]]) -> Iterator[tuple[int, Outcome] | None]:
        """Yields each job's place among the arrivals with its outcome, until none is under way.

        It may ask for more arrivals at any step. None marks a point where it can be stopped.
        """
        raise NotImplementedError

    def cache_affinity(self, job: Job) -> str | None:
        """Returns a key that is the same for jobs that can use what was computed for each other."""
        return None

    def release(self) -> None:
        pass


class Runner(Protocol[Job, Outcome]):  # type: ignore[misc]
    async def submit(self, job: Job) -> Outcome: ...
    async def close(self) -> None: ...


class Batcher(Generic[Job, Outcome]):
    """Runs a worker on a thread of this process."""

    def __init__(self, worker: Worker[Job, Outcome], standby: Executor | None = None) -> None:
        """`standby` is a thread that is kept for small batches which someone is waiting for."""
        self._worker, self._standby = worker, standby
        self._waiting: list[tuple[Job, asyncio.Future[Outcome]]] = []
        self._under_way: dict[int, asyncio.Future[Outcome]] = {}
        self._taken = 0
        self._server: asyncio.Task[None] | None = None
        self._closed = threading.Event()
        self._error: Exception | None = None

    async def submit(self, job: Job) -> Outcome:
        if self._error is not None:
            raise self._error
        future: asyncio.Future[Outcome] = asyncio.get_running_loop().create_future()
        self._waiting.append((job, future))
        if self._server is None or self._server.done():
            self._server = asyncio.create_task(self._serve())
        return await future

    async def close(self) -> None:
        """Waits for the current step, as a process that exits in the middle of one aborts."""
        self._closed.set()
        if self._server is not None:
            await asyncio.wait([self._server], timeout=_LONGEST_STEP)
        self._worker.release()

    async def _serve(self) -> None:
        loop = asyncio.get_running_loop()
        while self._waiting and not self._closed.is_set():
            await asyncio.sleep(_GATHERING / 10 if self._standby else _GATHERING)
            try:
                if self._standby:  # A new thread would have to set up its kernels again.
                    await loop.run_in_executor(self._standby, self._run, loop)
                else:
                    await in_thread(partial(self._run, loop))
            except Exception as error:
                self._error = error
                self._closed.set()
                for future in (*self._under_way.values(), *(f for _, f in self._waiting)):
                    settle(future, error)

    def _arrivals(self) -> list[Job]:
        if self._taken and not self._under_way:
            return []  # Those who were just answered are about to call again, and go together.
        joining = self._waiting[: self._worker.size - len(self._under_way)]
        del self._waiting[: len(joining)]
        self._under_way.update(enumerate((future for _, future in joining), start=self._taken))
        self._taken += len(joining)
        return [job for job, _ in joining]

    def _run(self, loop: asyncio.AbstractEventLoop) -> None:
        self._taken, steps = 0, self._worker.work(self._arrivals)
        while not self._take_a_turn(loop, steps):
            time.sleep(_GATHERING)

    def _take_a_turn(
        self, loop: asyncio.AbstractEventLoop, steps: Iterator[tuple[int, Outcome] | None]
    ) -> bool:
        """Does one step, and says whether the work is over."""
        with _COMPUTE:
            ends = time.monotonic() + _TURN
            for done in () if self._closed.is_set() else steps:
                if done is not None:
                    call_on(loop, partial(settle, self._under_way.pop(done[0]), done[1]))
                if self._closed.is_set():
                    break
                if done is None and time.monotonic() > ends:
                    return False
        return True


def settle(future: "asyncio.Future[Outcome]", outcome: Outcome | Exception) -> None:
    if future.done():
        return
    if isinstance(outcome, Exception):
        future.set_exception(outcome)
    else:
        future.set_result(outcome)
