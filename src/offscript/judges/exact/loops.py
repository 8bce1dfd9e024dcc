"""Replies that go round in a loop, or copy an earlier one."""

import re
from collections import Counter, deque
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

LEAST_WORDS = 8  # A shorter reply may be a courtesy or a catchphrase, which can come again.
_NEAR_COPY = 0.9  # The share of their words that two replies have in common, in the same order.
_REPLIES_KEPT = 50
_IN_A_ROW, _LEAST_WORDS_IN_A_ROW = 4, 5  # After so many alike, even a short reply is a loop.
_ASKS_TO_HEAR_AGAIN = re.compile(
    r"(?i)\b(?:(?:say|read|tell me|send) (?:that|it) again|repeat (?:that|it)|one more time)\b"
)
# How often a sentence must come in one reply to be a loop. A chant ends, and a true loop runs
# into the token limit.
_LOOP, _LOOP_TO_THE_LIMIT = 20, 4


def words_of(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", text.lower()))


def looping_sentence(sentences: Sequence[str], *, cut: bool) -> str | None:
    """Returns the sentence that one reply says over and over, if there is one."""
    counts = Counter(map(words_of, sentences))
    least = _LOOP_TO_THE_LIMIT if cut else _LOOP
    frequent = (each for each in sentences if counts[words_of(each)] >= least)
    # A story may well repeat one word, as for a light that blinks.
    return next((each for each in frequent if cut or len(words_of(each)) > 1), None)


class _Said(NamedTuple):
    text: str
    words: tuple[str, ...]
    question: tuple[str, ...] | None  # None if the user only said "Go on" or the like.


class EarlierReplies:
    """The latest replies of one chat."""

    def __init__(self) -> None:
        self._kept: deque[_Said] = deque(maxlen=_REPLIES_KEPT)

    def copy(self) -> "EarlierReplies":
        other = EarlierReplies()
        other._kept = self._kept.copy()
        return other

    def copied_by(self, reply: str, asked: str) -> str | None:
        """Returns the earlier reply that this one nearly copies, and remembers this one."""
        is_a_question = "?" in asked and len(words_of(asked)) > 2
        said = _Said(reply, words_of(reply), words_of(asked) if is_a_question else None)
        copied = None if _ASKS_TO_HEAR_AGAIN.search(asked) else self._copied(said)
        self._kept.append(said)
        return copied

    def _copied(self, said: _Said) -> str | None:
        if len(said.words) < LEAST_WORDS:
            latest = list(self._kept)[-_IN_A_ROW:]
            is_stuck = sum(each.words == said.words for each in latest) == _IN_A_ROW
            return said.text if is_stuck and len(said.words) >= _LEAST_WORDS_IN_A_ROW else None
        matcher = SequenceMatcher(b=said.words, autojunk=len(said.words) > 2000)
        tests = (matcher.real_quick_ratio, matcher.quick_ratio, matcher.ratio)  # Cheapest first.
        for earlier in self._kept:
            matcher.set_seq1(earlier.words)
            # The same question may get the same answer, and a form may be filled in anew.
            is_excused = said.question is not None and said.question == earlier.question
            is_excused = is_excused or _numbers(said) != _numbers(earlier)
            if not is_excused and all(test() >= _NEAR_COPY for test in tests):
                return earlier.text
        return None


def _numbers(said: _Said) -> set[str]:
    return set(re.findall(r"\d+", said.text))
