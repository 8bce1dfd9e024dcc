"""What runs in a Ray actor: the same workers and batches as in one process."""

import asyncio
import hashlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from offscript.errors import OffscriptError
from offscript.models.batching import Batcher, Worker


@cache
def build() -> str:
    """Differs between two copies of offscript that could give different answers."""
    files = sorted(Path(__file__).parents[1].rglob("*"))
    sources = (file.read_bytes() for file in files if file.suffix in (".py", ".npz", ".npy"))
    return hashlib.sha256(b"".join(sources).replace(b"\r\n", b"\n")).hexdigest()


class Host:
    def __init__(self) -> None:
        self._batchers: dict[str, Batcher[Any, Any]] = {}

    async def ready(self) -> str:
        return build()

    async def run(
        self, worker: Worker[Any, Any], jobs: Sequence[Any]
    ) -> list[Any] | OffscriptError:
        """Runs jobs on a worker. The first worker of a name is kept, so its weights load once."""
        if worker.name not in self._batchers:
            self._batchers[worker.name] = Batcher(worker)
        try:
            return await asyncio.gather(*map(self._batchers[worker.name].submit, jobs))
        except OffscriptError as error:
            return error  # Raised, it would reach the user inside Ray's traceback.
