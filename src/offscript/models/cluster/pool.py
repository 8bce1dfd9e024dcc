"""Spreading local models' and judges' work over Ray actors. What a dead one had is redone."""

import asyncio
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic

from offscript.errors import InputError, OffscriptError, Stopped, one_line
from offscript.models.batching import Job, Outcome, Runner, Worker, settle
from offscript.models.cluster import checksums
from offscript.models.cluster.host import Host
from offscript.models.threads import in_thread

_MOST_CPUS = 8  # For one actor. A small model gains little from more threads.
_MOST_DEATHS = 3  # Under one job, which may be their cause.
_AFFINITIES_KEPT = 50_000
_WORTH_A_WAIT = 24  # Jobs by which an actor may be ahead, and still get one that its cache helps.


@dataclass(eq=False)
class _Actor:
    handle: Any
    load: int = 0


def plan(nodes: Sequence[dict[str, float]]) -> tuple[int, dict[str, int]]:
    """Returns how many actors fit on nodes with these resources, and what each asks for."""
    if gpus := sum(int(node.get("GPU", 0)) for node in nodes):
        return gpus, {"num_gpus": 1, "num_cpus": 1}
    sizes = [size for node in nodes if (size := int(node.get("CPU", 0)))]
    cpus = min([_MOST_CPUS, *sizes])
    return max(1, sum(size // cpus for size in sizes)), {"num_cpus": cpus}


class Cluster:
    """Actors start at the first job, and take work once they run. One that dies is replaced."""

    def __init__(self, ray: Any, patience: float) -> None:
        self._ray, self._patience = ray, patience
        self.size, self._needs = plan([node["Resources"] for node in ray.nodes() if node["Alive"]])
        self._starting: dict[asyncio.Task[None], Any] = {}  # Every handle there has been.
        self._live: list[_Actor] = []
        self._homes: dict[str, _Actor] = {}
        self._installation = checksums.of_installation()
        self._weights: dict[Path, asyncio.Task[checksums.Checksums]] = {}

    def runner(self, worker: Worker[Job, Outcome]) -> Runner[Job, Outcome]:
        return _Parcels(self, worker)

    def close(self) -> None:
        for handle in self._starting.values():
            self._ray.kill(handle)

    async def run(self, worker: Worker[Job, Outcome], jobs: Sequence[Job]) -> list[Outcome]:
        errors = self._ray.exceptions
        weights = await self._weights_in(worker.folder) if worker.folder else {}
        for _ in range(_MOST_DEATHS):
            actor = await self._actor_for(worker.cache_affinity(jobs[0]))
            actor.load += len(jobs)
            try:
                outcomes = await actor.handle.run.remote(worker, jobs, weights)
            except (errors.RayActorError, errors.OutOfMemoryError) as error:
                cause = one_line(error)
                self._replace(actor)
                continue
            finally:
                actor.load -= len(jobs)
            if isinstance(outcomes, OffscriptError):
                raise outcomes
            return list(outcomes)
        raise Stopped(f"{_MOST_DEATHS} Ray actors died on one job ({cause}). Check their memory.")

    async def _weights_in(self, folder: Path) -> checksums.Checksums:
        if folder not in self._weights:
            reading = in_thread(lambda: checksums.of_weights(folder))
            self._weights[folder] = asyncio.create_task(reading)
        return await asyncio.shield(self._weights[folder])

    def _replace(self, actor: _Actor) -> None:
        if actor in self._live:
            self._live.remove(actor)
            self._ray.kill(actor.handle)
            self._start_one()

    def _start_one(self) -> None:
        host = self._ray.remote(max_concurrency=100_000, **self._needs)(Host)
        handle = host.options(scheduling_strategy="SPREAD").remote()
        self._starting[asyncio.create_task(self._enlist(handle))] = handle

    async def _enlist(self, handle: Any) -> None:
        try:
            theirs = await handle.ready.remote()
        except self._ray.exceptions.RayError:
            return  # The others go on without it.
        if theirs != self._installation:
            name: str | None = "offscript"  # Another release may answer in another form.
            if isinstance(theirs, dict):
                name = checksums.first_difference(self._installation, theirs)
            raise InputError(f"a Ray node has another version of {name}. Install this one there.")
        self._live.append(_Actor(handle))

    async def _actor_for(self, cache_affinity: str | None) -> _Actor:
        for _ in range(0 if self._starting else self.size):
            self._start_one()
        while not self._live:
            await self._wait_for_one()
        idlest = min(self._live, key=lambda actor: actor.load)
        if cache_affinity is None:
            return idlest
        home = self._homes.pop(cache_affinity, idlest)
        stays = home in self._live and home.load <= idlest.load + _WORTH_A_WAIT
        self._homes[cache_affinity] = home if stays else idlest
        if len(self._homes) > _AFFINITIES_KEPT:
            del self._homes[next(iter(self._homes))]
        return self._homes[cache_affinity]

    async def _wait_for_one(self) -> None:
        for task in (task for task in self._starting if task.done()):
            task.result()
        if not (coming := [task for task in self._starting if not task.done()]):
            raise InputError("no Ray actor could start. Install offscript[ray] on every node.")
        done, _ = await asyncio.wait(coming, timeout=self._patience, return_when="FIRST_COMPLETED")
        if not done:
            raise Stopped(
                f"the Ray cluster had no room for an actor within {self._patience:g} s. Check its "
                "nodes with `ray status`, or raise --timeout."
            )


class _Parcels(Generic[Job, Outcome]):
    """Small jobs travel together, as a remote call costs more than one of them."""

    def __init__(self, cluster: Cluster, worker: Worker[Job, Outcome]) -> None:
        self._cluster, self._worker = cluster, worker
        self._waiting: list[tuple[Job, asyncio.Future[Outcome]]] = []
        self._sent: set[asyncio.Task[None]] = set()

    async def submit(self, job: Job) -> Outcome:
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_later(0.005, self._send)
        future: asyncio.Future[Outcome] = loop.create_future()
        self._waiting.append((job, future))
        return await future

    async def close(self) -> None:
        self._waiting.clear()
        for task in self._sent:
            task.cancel()

    def _send(self) -> None:
        waiting, self._waiting = self._waiting, []
        size = min(self._worker.parcel, math.ceil(len(waiting) / self._cluster.size)) or 1
        for first in range(0, len(waiting), size):
            task = asyncio.create_task(self._deliver(waiting[first : first + size]))
            self._sent.add(task)
            task.add_done_callback(self._sent.discard)

    async def _deliver(self, parcel: Sequence[tuple[Job, asyncio.Future[Outcome]]]) -> None:
        outcomes: Sequence[Any]
        try:
            outcomes = await self._cluster.run(self._worker, [job for job, _ in parcel])
        except Exception as error:
            outcomes = [error] * len(parcel)
        for (_, future), outcome in zip(parcel, outcomes, strict=True):
            settle(future, outcome)
