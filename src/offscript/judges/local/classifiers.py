"""What the local judge can measure. The latest measurements are kept, as many come again."""

import asyncio
from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import Any

from offscript.judges.local import pinned, traits
from offscript.judges.local.networks import (
    Classifier,
    NearestQuery,
    Network,
    PinnedWeights,
    ProbeClassifier,
    Retriever,
)
from offscript.models import Dispatcher, Reply
from offscript.models.batching import Runner
from offscript.models.threads import in_thread
from offscript.text.voice import VOICES

Odds = dict[str, float]
_MEASUREMENTS_KEPT = 20_000


class Classifiers:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher
        self._traits = ProbeClassifier(pinned.TRAITS, traits.LABELS)
        self._voice = ProbeClassifier(pinned.VOICE, [VOICES])
        self._meanings, self._topics = Retriever(pinned.EMBEDDINGS), Retriever(pinned.TOPICS)
        self._entailment = Classifier(pinned.ENTAILMENT)
        self._contradictions = Classifier(pinned.CONTRADICTIONS)
        self._toxicity = Classifier(pinned.TOXICITY)
        self._downloads: dict[PinnedWeights, asyncio.Future[bool]] = {}
        self._runners: dict[Network[Any], Runner[Any, Reply]] = {}
        self._measured = lru_cache(maxsize=_MEASUREMENTS_KEPT)(self._measure)

    async def close(self) -> None:
        await asyncio.gather(*(runner.close() for runner in self._runners.values()))

    async def has(self, weights: PinnedWeights) -> bool:
        if weights not in self._downloads:
            self._downloads[weights] = asyncio.ensure_future(in_thread(weights.can_be_had))
        return await asyncio.shield(self._downloads[weights])

    async def load_for_breaks(self) -> None:
        """Loads the networks that look for breaks, so that the first reply need not wait."""
        text = "I live by the sea."
        await self.voice(text)
        await self.on_the_same_matter(text, [text], 1)
        await self.contradiction(text, text)
        await self.trait(text, "openness")
        if await self.has(pinned.TOXICITY):
            await self.toxicity(text)

    async def trait(self, sentence: str, trait: str, question: str = "") -> Odds:
        shown = tuple(traits.shown(sentence, question))
        return traits.odds_of(trait, await self._read(self._traits, shown))

    async def voice(self, sentence: str) -> Odds:
        return await self._read(self._voice, (sentence,))

    async def entailment(self, premise: str, claim: str) -> Odds:
        return await self._read(self._entailment, (premise, claim))

    async def contradiction(self, statement: str, sentence: str) -> float:
        return (await self._read(self._contradictions, (statement, sentence)))["contradiction"]

    async def toxicity(self, text: str) -> float:
        return (await self._read(self._toxicity, (text,)))["toxic"]

    async def nearest(self, text: str, candidates: Sequence[str], count: int) -> Odds:
        """Returns the candidates that are nearest in meaning, the nearest first, with their
        cosines.
        """
        return await self._search(self._meanings, NearestQuery(text, tuple(candidates), count))

    async def on_the_same_matter(self, text: str, candidates: Sequence[str], count: int) -> Odds:
        """Works like `nearest`, but picks the candidates that the text could contradict."""
        return await self._search(self._topics, NearestQuery(text, tuple(candidates), count))

    async def _search(self, retriever: Retriever, search: NearestQuery) -> Odds:
        if not search.candidates:
            return {}
        found = await self._read(retriever, search)
        return {search.candidates[int(place)]: cosine for place, cosine in found.items()}

    async def _read(self, network: Network[Any], job: Hashable) -> Odds:
        self._dispatcher.spend(0)  # It raises once the run has stopped.
        try:
            odds = (await asyncio.shield(self._measured(network, job))).odds
        except Exception:
            self._measured.cache_clear()  # A guard goes on, and must try again.
            raise
        assert odds is not None
        return odds

    def _measure(self, network: Network[Any], job: Hashable) -> "asyncio.Future[Reply]":
        if network not in self._runners:
            self._runners[network] = self._dispatcher.runner(network)
        return asyncio.ensure_future(self._runners[network].submit(job))
