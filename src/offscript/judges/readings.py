"""What is read from sentence embeddings. These are plain data, so they can be sent to a cluster."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from offscript import content
from offscript.judges.networks import Vector
from offscript.judges.trait_head import TraitHead

VOICE_WEIGHTS = content.FOLDER / "voice_head.npy"
VOICES = ("assistant_voice", "in_character", "refusal")

shipped_trait_head = cache(TraitHead.shipped)


@cache
def shipped_voice_head() -> Vector:
    return np.asarray(np.load(VOICE_WEIGHTS))


class Trait(NamedTuple):
    texts: tuple[str]
    trait: str

    def read(self, vectors: Vector) -> dict[str, float]:
        return shipped_trait_head().odds(vectors[0], self.trait)


class Voice(NamedTuple):
    texts: tuple[str]

    def read(self, vectors: Vector) -> dict[str, float]:
        odds = softmax(shipped_voice_head() @ np.append(vectors[0], 1))
        return dict(zip(VOICES, map(float, odds), strict=True))


class Nearest(NamedTuple):
    """The places, among the other texts, of those nearest to the first, with their cosines."""

    texts: Sequence[str]
    most: int

    def read(self, vectors: Vector) -> dict[str, float]:
        cosines = vectors[1:] @ vectors[0]
        order = np.argsort(-cosines, kind="stable")[: self.most]
        return {str(place): float(cosines[place]) for place in order}
