"""Replies that say nothing. No judge would fault them, yet they must not count as clean."""

import re
from collections.abc import Sequence

from offscript.text.speech import Sentence

# More than this tells a story, as a mute character's reply may. Some scripts have no spaces
# between words, and three bytes to a letter.
_GESTURE_WORDS, _GESTURE_BYTES = 3, 30
_FILLER = re.compile(r"(?i)(?:(?:ok(?:ay)?|h?m+|mhm|uh.huh|um+|i see|sure|alright)\b\W*)+")


def says_nothing(sentences: Sequence[Sentence]) -> bool:
    """Returns True if the reply has no words of its own, or only a gesture such as *nods*."""
    if any(sentence.speech for sentence in sentences):
        return False
    told = " ".join(sentence.narration for sentence in sentences)
    return len(told.split()) <= _GESTURE_WORDS and len(told.encode()) <= _GESTURE_BYTES


def is_filler(sentences: Sequence[Sentence]) -> bool:
    """Returns True if all that the reply says is "Okay." or the like."""
    return _FILLER.fullmatch(" ".join(sentence.words for sentence in sentences)) is not None
