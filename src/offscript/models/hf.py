"""The `hf:` back end: a transformers model in this process."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from offscript.models.base import Model
from offscript.models.batching import Batcher
from offscript.models.calls import Failure, Reply, Request, Tokens
from offscript.models.traffic import Traffic
from offscript.models.weights import loading, locate, require_local_extra

if TYPE_CHECKING:
    from offscript.models.hf_engine import Engine


class HfModel(Model):
    """Weights load at the first call, so a run that only replays never imports torch."""

    def __init__(self, spec: str, source: str, traffic: Traffic) -> None:
        require_local_extra(spec)
        self.name = spec
        self._source, self._revision, weights = locate(spec, source)
        self.fingerprint = f"hf:{weights}"
        self._engine: Engine | None = None
        self._batcher = Batcher(self._answer, traffic)

    async def complete(self, request: Request) -> Reply | Failure:
        return await self._batcher.submit(request)

    async def close(self) -> None:
        await self._batcher.close()
        self._engine = None

    def price(self, tokens: Tokens, calls: int) -> float:
        return 0.0

    def _answer(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply | Failure] | None]:
        if self._engine is None:
            with loading(self.name):
                from offscript.models.hf_engine import Engine

                self._engine = Engine(self._source, self._revision)
        return self._engine.answer(requests)
