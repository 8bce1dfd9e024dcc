"""The keyless judge: small models that run in this process."""

from collections.abc import Iterator, Sequence
from typing import Any

from offscript.judges import trait_head
from offscript.judges.base import TraitQuery, Verdict
from offscript.models import Failure, Reply, Traffic
from offscript.models.batching import Batcher
from offscript.models.weights import loading, require_local_extra
from offscript.runs import Journal

_NAME = "the local judge"


class LocalJudge:
    name = "local"

    def __init__(self, traffic: Traffic) -> None:
        require_local_extra(_NAME, "sentence_transformers")
        self._head = trait_head.TraitHead.shipped()
        self._encoder: Any = None
        self._batcher = Batcher(self._rate, traffic)

    def journalled(self, journal: Journal) -> "LocalJudge":
        self._journal = journal
        self._account = journal.account(self.name, "judge", lambda tokens, calls: 0.0)
        return self

    async def rate_trait(self, query: TraitQuery) -> Verdict | Failure:
        outcome = await self._journal.call(
            self._account,
            {"model": self._head.fingerprint, "trait": query.trait, "text": query.sentence},
            lambda: self._batcher.submit(query),
            lambda: Reply(odds={"4": 1.0}),
        )
        return outcome if isinstance(outcome, Failure) else trait_head.verdict(outcome.odds or {})

    async def close(self) -> None:
        await self._batcher.close()
        self._encoder = None

    def _rate(self, queries: Sequence[TraitQuery]) -> Iterator[tuple[int, Reply]]:
        if self._encoder is None:
            with loading(_NAME):
                self._encoder = trait_head.load_encoder()
        sentences = list(dict.fromkeys(query.sentence for query in queries))
        vectors = self._encoder.encode(sentences, batch_size=16, show_progress_bar=False)
        for index, query in enumerate(queries):
            odds = self._head.odds(vectors[sentences.index(query.sentence)], query.trait)
            yield index, Reply(odds=odds)
