"""Cues of how a sentence is put, which a sentence encoder is trained to ignore."""

import math
import re

import numpy as np
from numpy.typing import NDArray

_CUES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"!",
        r"\?",
        r"\.\.\.|…",
        r",",
        r"\b(?:er+m?|u[hm]+|hm+|mm+h?m|ah)\b",  # Filled pauses.
        r"\b(\w{1,3})-\1|\b(\w+),? \2\b",  # Stutters and repeats.
        r"\b(?:sort of|kind of|kinda|somewhat|rather|quite|a bit|fairly)\b",
        r"\b(?:I (?:guess|think|suppose|mean|imagine)|maybe|perhaps|it seems|might)\b",
        r"\b(?:I (?:don't|do not) know|not sure|wrong|sorry|dunno|whatever)\b",
        r"\b(?:mate|pal|buddy|friend|guys|dude)\b",
        r"\b(?:you know|you see|okay|alright|right)\W*$|n't (?:it|you|they)\?",  # Tags.
        r"\b(?:damn|darn|bloody|hell|god|gosh|crap)\b",
        r"\b(?:obviously|every(?:body|one) knows|come on|clearly|honestly)\b",
        r"\b(?:really|just|basically|actually|totally|absolutely|so)\b",
        r"\b(?:please|thanks?|would you|let's|let me|did you (?:say|mean)|I see)\b",
        r"\b(?:because|since|although|even if|however|therefore|also)\b",
        r"\b(?:not|no|never)\b|n't",
        r"\byou(?:r|'\w+)?\b",
        r"\b(?:I|me|my)\b",
        r"\w{9,}",
    )
]


def style_of(sentence: str) -> NDArray[np.float32]:
    text = sentence.replace("’", "'")
    counts = [len(text.split()), *(len(cue.findall(text)) for cue in _CUES)]
    return np.array([math.log1p(count) for count in counts], dtype=np.float32)
