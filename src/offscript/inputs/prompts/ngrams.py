"""Logistic regression on words and their parts. It ships in the package, and loads at once."""

import zlib
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np
import regex
from numpy.typing import NDArray

Label = TypeVar("Label", bound=str)
FEATURES = 2**16
_CODE = regex.compile(r"`[^`]+`|\w+\([^()]*\)")
_PART = 5  # Letters.
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{So}#<{:?\"]|\p{L}+")
_CLAUSE = regex.compile(r"[,:;] (\p{L}+)")  # Its first word.


@dataclass(frozen=True)
class TextClassifier(Generic[Label]):
    name: str  # Of its weights, which `training/train_prompt_models.py` rebuilds.
    labels: tuple[Label, ...]
    reach: int = 300  # Characters.
    stride: int = 1  # So many of the first words count as being in one place.

    @property
    def path(self) -> Path:
        return Path(__file__).with_name(f"{self.name}.npy")

    @cached_property
    def _weights(self) -> NDArray[np.float32]:
        return np.asarray(np.load(self.path), np.float32)

    def features_of(self, text: str) -> list[int]:
        """Returns the hashed words, word pairs and word parts of its opening, and a bias."""
        text = _CODE.sub("\N{GEAR}", text[: self.reach].lower())
        words = [f" {word} " for word in _WORD.findall(text)]
        parts = (w[start : start + _PART] for w in words for start in range(len(w) - _PART))
        # "A tutor, who helps a student" and "a student, who has a tutor" differ only in order.
        early = (f"{n // self.stride}{word}" for n, word in enumerate(words[: 2 * self.stride]))
        ends = (f"{word[-size:]}|{n}" for n, word in enumerate(words[:2]) for size in (2, 3, 4))
        clauses = (f",{word}" for word in _CLAUSE.findall(text))
        terms = {
            "",
            *clauses,
            *early,
            *ends,
            *words,
            *map("".join, pairwise(["^", *words, "$"])),
            *parts,
        }
        return sorted({zlib.crc32(term.encode()) % FEATURES for term in terms})

    def chances(self, text: str) -> dict[Label, float]:
        scores = self._weights[self.features_of(text)].sum(axis=0)
        odds = np.exp(scores - scores.max())
        return dict(zip(self.labels, (odds / odds.sum()).tolist(), strict=True))
