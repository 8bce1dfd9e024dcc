"""What runs in a Ray actor: the same workers and batches as in one process."""

import asyncio
from collections.abc import Sequence
from functools import cache
from typing import Any

from offscript.errors import InputError, OffscriptError
from offscript.models.batching import Batcher, Worker
from offscript.models.cluster import checksums


class Host:
    def __init__(self) -> None:
        self._batchers: dict[str, Batcher[Any, Any]] = {}
        self._weights_in = cache(checksums.of_weights)

    async def ready(self) -> checksums.Checksums:
        return checksums.of_installation()

    async def run(
        self, worker: Worker[Any, Any], jobs: Sequence[Any], weights: checksums.Checksums
    ) -> list[Any] | OffscriptError:
        """Runs jobs on a worker. The first worker of a name is kept, so its weights load once.

        `weights` are the checksums of the worker's folder on the user's machine. An error is
        returned, since a raised one would reach the user inside Ray's traceback.
        """
        folder = worker.folder
        if folder and (file := checksums.first_difference(weights, self._weights_in(folder))):
            return InputError(f"{folder / file} differs on a Ray node. Copy this folder there.")
        if worker.name not in self._batchers:
            self._batchers[worker.name] = Batcher(worker)
        try:
            return await asyncio.gather(*map(self._batchers[worker.name].submit, jobs))
        except OffscriptError as error:
            return error
