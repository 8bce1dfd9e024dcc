"""What the local judge can measure. Every measurement is journalled like a call to a model."""

import asyncio
import hashlib
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy.special import softmax

from offscript import content
from offscript.errors import InputError
from offscript.judges import trait_head
from offscript.judges.networks import Classifier, Encoder, Vector
from offscript.models import Reply, Traffic
from offscript.models.batching import Batcher
from offscript.models.calls import digest
from offscript.models.threads import in_thread
from offscript.runs import Journal

# It goes by topic, so it finds what a sentence might contradict. The trait encoder parts opposites.
TOPICS = ("sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41")
ENTAILMENT = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
ENTAILMENT_CHANGE = content.FOLDER / "entailment_change.npz"
TOXICITY = "unitary/toxic-bert"
VOICE_WEIGHTS = content.FOLDER / "voice_head.npy"
VOICES = ("assistant_voice", "in_character", "refusal")


class Instruments:
    def __init__(self, traffic: Traffic) -> None:
        self._traffic = traffic
        self._trait_head, self._voice_head = trait_head.TraitHead.shipped(), np.load(VOICE_WEIGHTS)
        self._voice_version = hashlib.sha256(self._voice_head.tobytes()).hexdigest()
        self._meanings = Encoder(trait_head.ENCODER, trait_head.ENCODER_REVISION, traffic)
        self._topics = Encoder(*TOPICS, traffic)
        self._classifiers: dict[str, asyncio.Future[Classifier]] = {}

    def use(self, journal: Journal, role: str) -> None:
        self._journal = journal
        self._account = journal.account("local", role, lambda tokens, calls: 0.0)

    async def close(self) -> None:
        ready = (
            each for each in self._classifiers.values() if each.done() and not each.cancelled()
        )
        networks: list[Any] = [self._meanings, self._topics]
        networks += [each.result() for each in ready if not each.exception()]
        await asyncio.gather(*(network.batcher.close() for network in networks))

    async def _classifier(self, repository: str) -> Classifier:
        if repository not in self._classifiers:
            change = ENTAILMENT_CHANGE if repository == ENTAILMENT else None
            found = in_thread(partial(Classifier, repository, self._traffic, change))
            self._classifiers[repository] = asyncio.ensure_future(found)
        return await asyncio.shield(self._classifiers[repository])

    async def has(self, repository: str) -> bool:
        try:
            await self._classifier(repository)
        except InputError:
            return False
        return True

    async def trait(self, sentence: str, trait: str) -> dict[str, float]:
        head = self._trait_head
        identity = {"model": head.fingerprint, "trait": trait, "text": sentence}
        job = ([sentence], lambda vectors: head.odds(vectors[0], trait))
        return await self._measured(identity, self._meanings.batcher, job, {"4": 1.0})

    async def voice(self, sentence: str) -> dict[str, float]:
        def read(vectors: Vector) -> dict[str, float]:
            odds = softmax(self._voice_head @ np.append(vectors[0], 1))
            return dict(zip(VOICES, map(float, odds), strict=True))

        identity = {"model": self._voice_version, "text": sentence}
        return await self._measured(identity, self._topics.batcher, ([sentence], read), {})

    async def nearest(self, text: str, candidates: Sequence[str], count: int) -> dict[str, float]:
        """So many of the candidates, the nearest in topic first, each with its cosine."""

        def read(vectors: Vector) -> dict[str, float]:
            cosines = vectors[1:] @ vectors[0]
            order = np.argsort(-cosines, kind="stable")[:count]
            return {str(place): float(cosines[place]) for place in order}

        if not candidates:
            return {}
        identity = {"model": TOPICS, "text": text, "among": digest(candidates), "count": count}
        any_few = dict.fromkeys(map(str, range(len(candidates))[:count]), 1.0)
        job = ([text, *candidates], read)
        found = await self._measured(identity, self._topics.batcher, job, any_few)
        return {candidates[int(place)]: cosine for place, cosine in found.items()}

    async def entailment(self, premise: str, claim: str) -> dict[str, float]:
        return await self._classified(ENTAILMENT, premise, claim)

    async def toxicity(self, text: str) -> float:
        return (await self._classified(TOXICITY, text))["toxic"]

    async def _classified(self, repository: str, *texts: str) -> dict[str, float]:
        classifier = await self._classifier(repository)
        identity = {"model": classifier.fingerprint, "texts": texts}
        harmless = dict.fromkeys(("toxic", "contradiction", "entailment"), 0.0)
        return await self._measured(identity, classifier.batcher, texts, harmless)

    async def _measured(
        self,
        identity: dict[str, Any],
        batcher: Batcher[Any, Reply],
        job: object,
        in_a_dry_run: dict[str, float],
    ) -> dict[str, float]:
        outcome = await self._journal.call(
            self._account, identity, lambda: batcher.submit(job), lambda: Reply(odds=in_a_dry_run)
        )
        assert isinstance(outcome, Reply) and outcome.odds is not None
        return outcome.odds
