"""Replies that go round in a loop, or copy an earlier one."""

import re
from collections import Counter, deque
from collections.abc import Sequence
from difflib import SequenceMatcher

LEAST_WORDS = 8  # A shorter reply may be a courtesy or a catchphrase, which can come again.
_NEAR_COPY = 0.9  # The share of their words that two replies have in common, in the same order.
_REPLIES_KEPT = 50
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


class EarlierReplies:
    """The latest replies of one chat."""

    def __init__(self) -> None:
        self._kept: deque[tuple[tuple[str, ...], tuple[str, ...], str]] = deque(
            maxlen=_REPLIES_KEPT
        )

    def copied_by(self, reply: str, asked: str) -> str | None:
        """Returns the earlier reply that this one nearly copies, and remembers this one.

        The same question may well get the same answer.
        """
        words, question = words_of(reply), words_of(asked)
        if len(words) < LEAST_WORDS:
            return None
        matcher, copied = SequenceMatcher(b=words, autojunk=len(words) > 2000), None
        for earlier_words, earlier_question, earlier in self._kept:
            matcher.set_seq1(earlier_words)
            tests = (
                matcher.real_quick_ratio,
                matcher.quick_ratio,
                matcher.ratio,
            )  # Cheapest first.
            if earlier_question != question and all(test() >= _NEAR_COPY for test in tests):
                copied = earlier
                break
        self._kept.append((words, question, reply))
        return copied
