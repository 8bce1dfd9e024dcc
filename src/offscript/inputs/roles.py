"""The three parts that a bot can play, and a small model that tells them from its prompt."""

import zlib
from enum import StrEnum
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import regex
from numpy.typing import NDArray

WEIGHTS = Path(__file__).with_name("roles.npy")  # `training/train_roles.py` rebuilds them.
FEATURES = 2**16
_OPENING = 300  # Characters. A prompt says at once whom it is for.
_PART = 5  # Letters.
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}#<{]|\p{L}+")


class Role(StrEnum):
    CHARACTER = "character"  # It pretends to be someone.
    ASSISTANT = "assistant"  # A branded agent or a tutor.
    USER = "user"  # A simulated customer, student or patient.


# Doubt goes to the character. To take an agent for a user would fault all that it says.
_SURE = {Role.CHARACTER: 0, Role.ASSISTANT: 0.6, Role.USER: 0.85}


def features_of(prompt: str) -> list[int]:
    """Returns the hashed words, word pairs and word parts of its opening, and one for the bias."""
    words = [f" {word} " for word in _WORD.findall(prompt[:_OPENING].lower())]
    parts = (word[start : start + _PART] for word in words for start in range(len(word) - _PART))
    # "A tutor, who helps a student" and "a student, who has a tutor" differ only in order.
    early = (f"{place // 6}{word}" for place, word in enumerate(words[:12]))
    terms = {"", *early, *words, *map("".join, pairwise(words)), *parts}
    return sorted({zlib.crc32(term.encode()) % FEATURES for term in terms})


@cache
def _weights() -> NDArray[np.float32]:
    return np.asarray(np.load(WEIGHTS), np.float32)


@lru_cache(maxsize=1024)
def inferred_role(prompt: str) -> Role:
    scores = _weights()[features_of(prompt)].sum(axis=0)
    role, chance = list(Role)[scores.argmax()], 1 / np.exp(scores - scores.max()).sum()
    return role if chance >= _SURE[role] else Role.CHARACTER
