"""The limits that all models of one run share."""

import asyncio
import contextlib
from concurrent.futures import Executor
from typing import TYPE_CHECKING

from offscript.errors import Stopped
from offscript.models.batching import Batcher, Job, Outcome, Runner, Worker

if TYPE_CHECKING:
    from offscript.models.cluster.pool import Cluster

DEFAULT_CONCURRENCY = 16
DEFAULT_BATCH = 64


class Dispatcher:
    def __init__(
        self,
        *,
        concurrency: int | None = None,
        max_calls: int | None = None,
        timeout: float = 120.0,
        retries: int = 7,
        precision: str | None = None,
        cache_gb: float | None = None,
        device_map: str | None = None,
        cluster: "Cluster | None" = None,
        standby: Executor | None = None,
    ) -> None:
        self.concurrency = concurrency or DEFAULT_CONCURRENCY
        self.batch_size = concurrency or DEFAULT_BATCH
        self.timeout = timeout
        self.retries = retries
        self.device_map = device_map
        self.precision, self.cache_gb, self._cluster = precision, cache_gb, cluster
        # One pool for agents and judges, so that a kill loses at most `concurrency` calls.
        self.slots = asyncio.Semaphore(self.concurrency)
        self._max_calls, self._standby = max_calls, standby
        self._spent = 0
        self._halted = asyncio.Event()
        self._cause: Exception | None = None

    @property
    def most_at_once(self) -> int:
        places = self._cluster.size if self._cluster else 1
        return max(self.concurrency, self.batch_size * places)

    def runner(self, worker: Worker[Job, Outcome]) -> Runner[Job, Outcome]:
        return self._cluster.runner(worker) if self._cluster else Batcher(worker, self._standby)

    def spend(self, calls: int = 1) -> None:
        """Counts a request just before it goes out, retries included."""
        if self._cause is not None:
            raise self._cause.with_traceback(None)
        if self._max_calls is not None and self._spent + calls > self._max_calls:
            raise BudgetSpent(f"--max-calls {self._max_calls} was reached.")
        self._spent += calls

    def halt(self, cause: Exception) -> None:
        """Lets requests in flight finish. Any later one raises the first cause given."""
        self._cause = self._cause or cause
        self._halted.set()

    async def pause(self, seconds: float) -> None:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._halted.wait(), seconds)


class BudgetSpent(Stopped):
    pass
