"""Small networks that turn a sentence's embedding into a rating on each trait."""

import hashlib
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from offscript import content
from offscript.inputs import TRAITS
from offscript.judges.base import NO_SIGNAL, Verdict

# It tells "I love crowds" from "I hate crowds" better than all-mpnet-base-v2, which goes by topic.
ENCODER = "sentence-transformers/paraphrase-mpnet-base-v2"
ENCODER_REVISION = "c9a695f2edfe311aae34f9ade7dca0914fe6817d"
WEIGHTS = content.FOLDER / "trait_head.npz"
CLASSES = ("1", "2", "3", "4", "5", NO_SIGNAL)
_THIRDS = (("1", "2"), ("3",), ("4", "5"))


class TraitHead:
    def __init__(self, weights: Mapping[str, NDArray[Any]]) -> None:
        self._weights = {name: array.astype(np.float32) for name, array in weights.items()}
        stored = b"".join(self._weights[name].tobytes() for name in sorted(self._weights))
        self.fingerprint = f"local:{ENCODER_REVISION}:{hashlib.sha256(stored).hexdigest()}"

    @classmethod
    def shipped(cls) -> Self:
        with np.load(WEIGHTS) as weights:
            return cls(weights)

    def odds(self, embedding: NDArray[np.float32], trait: str) -> dict[str, float]:
        """One network reads what is said, and one how. A gate tells which the sentence needs."""
        by_style = expit(self._layer("gate", embedding)[0])
        said, styled = (
            self._layer(f"{name}_output", np.maximum(0, self._layer(f"{name}_hidden", embedding)))
            for name in ("content", "style")
        )
        scores = ((1 - by_style) * said + by_style * styled).reshape(len(TRAITS), -1)
        return dict(zip(CLASSES, map(float, softmax(scores[TRAITS.index(trait)])), strict=True))

    def _layer(self, name: str, inputs: NDArray[np.float32]) -> NDArray[np.float32]:
        return self._weights[name] @ inputs + self._weights[f"{name}_bias"]


def verdict(odds: Mapping[str, float]) -> Verdict:
    """The likeliest rating in the third of the scale that is more likely than not, if one is.

    An expected value would turn doubt between 1 and 5 into a 3, and so into neutral accuracy.
    """
    masses = [sum(odds.get(label, 0.0) for label in third) for third in _THIRDS]
    if max(masses) <= 0.5:
        return Verdict(rating=None, confidence=odds.get(NO_SIGNAL, 0.0))
    third = _THIRDS[masses.index(max(masses))]
    rating = max(third, key=lambda label: odds.get(label, 0.0))
    return Verdict(rating=int(rating), confidence=max(masses))
