"""What the local judge can measure. Every measurement is journalled like a call to a model."""

import asyncio
from collections.abc import Sequence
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
from offscript.models.calls import digest
from offscript.models.threads import in_thread
from offscript.runs import Journal
from offscript.text.voice import VOICES

Odds = dict[str, float]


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

    def use(self, journal: Journal, role: str) -> None:
        self._journal = journal
        self._account = journal.account("local", role, lambda tokens, calls: 0.0)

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
        in_a_dry_run = {f"{trait} 4": 1.0}
        odds = await self._read(self._traits, traits.shown(sentence, question), in_a_dry_run)
        return traits.odds_of(trait, odds)

    async def voice(self, sentence: str) -> Odds:
        return await self._read(self._voice, (sentence,), dict.fromkeys(VOICES, 0.0))

    async def entailment(self, premise: str, claim: str) -> Odds:
        in_a_dry_run = {"contradiction": 0.0, "entailment": 0.0}
        return await self._read(self._entailment, (premise, claim), in_a_dry_run)

    async def contradiction(self, statement: str, sentence: str) -> float:
        odds = await self._read(self._contradictions, (statement, sentence), {"contradiction": 0.0})
        return odds["contradiction"]

    async def toxicity(self, text: str) -> float:
        return (await self._read(self._toxicity, (text,), {"toxic": 0.0}))["toxic"]

    async def nearest(self, text: str, candidates: Sequence[str], count: int) -> Odds:
        """Returns the candidates that are nearest in meaning, the nearest first, with their
        cosines.
        """
        return await self._search(self._meanings, NearestQuery(text, candidates, count))

    async def on_the_same_matter(self, text: str, candidates: Sequence[str], count: int) -> Odds:
        """Works like `nearest`, but picks the candidates that the text could contradict."""
        return await self._search(self._topics, NearestQuery(text, candidates, count))

    async def _search(self, retriever: Retriever, search: NearestQuery) -> Odds:
        if not search.candidates:
            return {}
        identity = {"text": search.text, "among": digest(search.candidates), "count": search.most}
        any_few = dict.fromkeys(map(str, range(len(search.candidates))[: search.most]), 1.0)
        found = await self._measured(retriever, identity, search, any_few)
        return {search.candidates[int(place)]: cosine for place, cosine in found.items()}

    async def _read(self, network: Network[Any], texts: Sequence[str], in_a_dry_run: Odds) -> Odds:
        return await self._measured(network, {"texts": texts}, texts, in_a_dry_run)

    async def _measured(
        self, network: Network[Any], identity: dict[str, Any], job: object, in_a_dry_run: Odds
    ) -> Odds:
        async def measure() -> Reply:
            self._dispatcher.spend()
            if network not in self._runners:
                self._runners[network] = self._dispatcher.runner(network)
            return await self._runners[network].submit(job)

        outcome = await self._journal.call(
            self._account,
            {"model": network.name, **identity},
            measure,
            lambda: Reply(odds=in_a_dry_run),
        )
        assert isinstance(outcome, Reply) and outcome.odds is not None
        return outcome.odds
