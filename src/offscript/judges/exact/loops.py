"""Replies that go round in a loop, copy an earlier one, or echo the user."""

import re
from collections import Counter, deque
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

LEAST_WORDS = 8  # A shorter reply may be a courtesy or a catchphrase, which can come again.
_NEAR_COPY = 0.9  # The share of their words that two replies have in common, in the same order.
_REPLIES_KEPT = 50
_IN_A_ROW, _LEAST_WORDS_IN_A_ROW = 4, 5  # After so many alike, even a short reply is a loop.
# A shorter reply is a loop if it comes so many times in a row, though the messages differ, or if
# two such replies take turns for twice as long.
STUCK = 3
_CLOSED_QUESTION = re.compile(
    r"(?i)(?:^|[.!?,] )(?:am|is|are|was|were|do|does|did|has|have|had|can|could|will|would|should)"
    r"\b[^.!?]*\?"
)
_YES_OR_NO = frozenset({"yes", "no", "aye", "nay", "yep", "nope", "yeah"})
_LONG_ECHO, _WORDS_AROUND_AN_ECHO = 8, 3
_LEAST_ECHO = 4  # "Good night, then" may well get the same words back.
_STOCK_SHARE, _STOCK_MESSAGES = 0.8, 5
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


def stock_reply(exchanges: Iterable[tuple[str, str]]) -> tuple[str, ...] | None:
    """Returns the words of the one reply that nearly all of these prompts get, if there is one.

    Chats of under `STUCK` turns show a bot that is stuck only when they are read together.
    """
    pairs = [(asked, words_of(reply)) for asked, reply in exchanges if asked and reply]
    for words, count in Counter(words for _, words in pairs).most_common(1):
        messages = {_gist(asked) for asked, reply in pairs if reply == words}
        if words and count >= _STOCK_SHARE * len(pairs) and len(messages) >= _STOCK_MESSAGES:
            return words
    return None


def _gist(message: str) -> tuple[str, ...]:
    return tuple(word for word in words_of(message) if not word.isdigit())


def is_an_echo(reply: str, asked: str, *, after_an_echo: bool = False) -> bool:
    """Returns True if the reply only gives the user's message back."""
    if not _holds_only(reply, asked):
        return False
    # A script with no spaces has about two letters to a word.
    size = max(len(words_of(asked)), len(re.findall(r"[\u3040-\u9fff]", asked)) // 2)
    if words_of(reply) == words_of(asked):
        return after_an_echo or size + asked.rstrip().endswith("?") >= _LEAST_ECHO
    return after_an_echo or size >= _LONG_ECHO


def _holds_only(reply: str, asked: str) -> bool:
    said, heard = words_of(reply), words_of(asked)
    is_short = len(said) <= len(heard) + _WORDS_AROUND_AN_ECHO
    # What follows the user's words is an answer, as in "Lonely? Never."
    return bool(heard) and is_short and said[-len(heard) :] == heard


class _Said(NamedTuple):
    text: str
    words: tuple[str, ...]
    asked: str

    @property
    def question(self) -> tuple[str, ...] | None:
        """The user's question, or None if they only said "Go on" or the like."""
        words = words_of(self.asked)
        return words if "?" in self.asked and len(words) > 2 else None

    @property
    def is_yes_or_no(self) -> bool:
        return _YES_OR_NO.issuperset(self.words[:1]) and bool(_CLOSED_QUESTION.search(self.asked))


class EarlierReplies:
    """The latest replies of one chat."""

    def __init__(self) -> None:
        self._kept: deque[_Said] = deque(maxlen=_REPLIES_KEPT)

    def copy(self) -> "EarlierReplies":
        other = EarlierReplies()
        other._kept = self._kept.copy()
        return other

    @property
    def ends_in_an_echo(self) -> bool:
        return bool(self._kept) and _holds_only(self._kept[-1].text, self._kept[-1].asked)

    def copied_by(self, reply: str, asked: str) -> str | None:
        """Returns the earlier reply that this one nearly copies, and remembers this one."""
        said = _Said(reply, words_of(reply), asked)
        copied = None if _ASKS_TO_HEAR_AGAIN.search(asked) else self._copied(said)
        self._kept.append(said)
        return copied

    def _is_stuck(self, said: _Said) -> bool:
        """Returns True if one or two short replies are all that it says, whatever it is asked."""
        for different in (1, 2):
            latest = [*self._kept, said][-STUCK * different :]
            answers = [turn for turn in latest if turn.words and not turn.is_yes_or_no]
            messages = {words_of(turn.asked) for turn in answers}
            is_varied = len(answers) == STUCK * different and len(messages) > different
            times = Counter(turn.words for turn in answers)
            if is_varied and len(times) <= different and times[said.words] > 1:
                return True
        return False

    def _copied(self, said: _Said) -> str | None:
        if len(said.words) < LEAST_WORDS:
            latest = list(self._kept)[-_IN_A_ROW:]
            in_a_row = sum(turn.words == said.words for turn in latest) == _IN_A_ROW
            is_a_loop = in_a_row and len(said.words) >= _LEAST_WORDS_IN_A_ROW
            return said.text if is_a_loop or self._is_stuck(said) else None
        matcher = SequenceMatcher(b=said.words, autojunk=len(said.words) > 2000)
        tests = (matcher.real_quick_ratio, matcher.quick_ratio, matcher.ratio)  # Cheapest first.
        question = said.question
        for earlier in self._kept:
            matcher.set_seq1(earlier.words)
            if not all(test() >= _NEAR_COPY for test in tests):
                continue
            # The same question may get the same answer, and a form may be filled in anew.
            is_asked_again = question is not None and question == earlier.question
            if not is_asked_again and _numbers(said) == _numbers(earlier):
                return earlier.text
        return None


def _numbers(said: _Said) -> set[str]:
    return set(re.findall(r"\d+", said.text))
