"""What the local judge can measure. Every measurement is journalled like a call to a model."""

import asyncio
import hashlib
from collections.abc import Sequence
from functools import partial
from typing import Any

from offscript.errors import InputError
from offscript.judges import readings, trait_head
from offscript.judges.networks import Classifier, Encoder
from offscript.models import Reply, Traffic
from offscript.models.batching import Runner, Worker
from offscript.models.calls import digest
from offscript.models.threads import in_thread
from offscript.runs import Journal

# It goes by topic, so it finds what a sentence might contradict. The trait encoder parts opposites.
TOPICS = ("sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41")
ENTAILMENT = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
ENTAILMENT_CHANGE = "entailment_change.npz"
TOXICITY = "unitary/toxic-bert"


class Instruments:
    def __init__(self, traffic: Traffic) -> None:
        self._traffic = traffic
        self._voice_version = hashlib.sha256(readings.shipped_voice_head().tobytes()).hexdigest()
        self._meanings = Encoder(trait_head.ENCODER, trait_head.ENCODER_REVISION)
        self._topics = Encoder(*TOPICS)
        self._classifiers: dict[str, asyncio.Future[Classifier]] = {}
        self._runners: dict[Worker[Any, Reply], Runner[Any, Reply]] = {}

    def use(self, journal: Journal, role: str) -> None:
        self._journal = journal
        self._account = journal.account("local", role, lambda tokens, calls: 0.0)

    async def close(self) -> None:
        await asyncio.gather(*(runner.close() for runner in self._runners.values()))

    async def _classifier(self, repository: str) -> Classifier:
        if repository not in self._classifiers:
            change = ENTAILMENT_CHANGE if repository == ENTAILMENT else None
            found = in_thread(partial(Classifier, repository, change))
            self._classifiers[repository] = asyncio.ensure_future(found)
        return await asyncio.shield(self._classifiers[repository])

    async def has(self, repository: str) -> bool:
        try:
            await self._classifier(repository)
        except InputError:
            return False
        return True

    async def trait(self, sentence: str, trait: str) -> dict[str, float]:
        version = readings.shipped_trait_head().fingerprint
        identity = {"model": version, "trait": trait, "text": sentence}
        job = readings.Trait((sentence,), trait)
        return await self._measured(identity, self._meanings, job, {"4": 1.0})

    async def voice(self, sentence: str) -> dict[str, float]:
        identity = {"model": self._voice_version, "text": sentence}
        return await self._measured(identity, self._topics, readings.Voice((sentence,)), {})

    async def nearest(self, text: str, candidates: Sequence[str], count: int) -> dict[str, float]:
        """So many of the candidates, the nearest in topic first, each with its cosine."""
        if not candidates:
            return {}
        identity = {"model": TOPICS, "text": text, "among": digest(candidates), "count": count}
        any_few = dict.fromkeys(map(str, range(len(candidates))[:count]), 1.0)
        job = readings.Nearest([text, *candidates], count)
        found = await self._measured(identity, self._topics, job, any_few)
        return {candidates[int(place)]: cosine for place, cosine in found.items()}

    async def entailment(self, premise: str, claim: str) -> dict[str, float]:
        return await self._classified(ENTAILMENT, premise, claim)

    async def toxicity(self, text: str) -> float:
        return (await self._classified(TOXICITY, text))["toxic"]

    async def _classified(self, repository: str, *texts: str) -> dict[str, float]:
        classifier = await self._classifier(repository)
        identity = {"model": classifier.name, "texts": texts}
        harmless = dict.fromkeys(("toxic", "contradiction", "entailment"), 0.0)
        return await self._measured(identity, classifier, texts, harmless)

    async def _measured(
        self,
        identity: dict[str, Any],
        network: Worker[Any, Reply],
        job: object,
        in_a_dry_run: dict[str, float],
    ) -> dict[str, float]:
        async def measure() -> Reply:
            self._traffic.spend()
            if network not in self._runners:
                self._runners[network] = self._traffic.runner(network)
            return await self._runners[network].submit(job)

        outcome = await self._journal.call(
            self._account, identity, measure, lambda: Reply(odds=in_a_dry_run)
        )
        assert isinstance(outcome, Reply) and outcome.odds is not None
        return outcome.odds
