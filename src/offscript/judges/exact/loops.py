"""Replies that go round in a loop, copy an earlier one, or echo the user."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from itertools import takewhile

from offscript.judges.rulings import SpokenTurn
from offscript.text.language import size_of, words_in

LEAST_WORDS = 8  # A shorter reply may be a courtesy or a catchphrase, which can come again.
_NEAR_COPY = 0.9  # The share of their words that two replies have in common, in the same order.
_IN_A_ROW, _LEAST_WORDS_IN_A_ROW = 4, 5  # After so many alike, even a short reply is a loop.
# A shorter reply is a loop if it comes so many times in a row, though the messages differ, or if
# two such replies take turns for twice as long.
STUCK = 3
_CLOSED_QUESTION = re.compile(
    r"(?i)(?:^|[.!?,] )(?:am|is|are|was|were|do|does|did|has|have|had|can|could|will|would|should)"
    r"\b[^.!?]*\?"
)
_YES_OR_NO = frozenset({"yes", "no", "aye", "nay", "yep", "nope", "yeah"})
_SAME_OPENING = {4: 6, 5: 2}  # For so many replies in a row, the words that they must open with.
_OPENING_LETTERS, _TURNS_SEARCHED = 10, 10
_PHRASE, _LEAST_RECYCLED_WORDS, _RECYCLED = 4, 14, 0.85  # In words, and as a share of the reply.
_LONG_ECHO, _WORDS_AROUND_AN_ECHO = 8, 3
_LEAST_ECHO = 4  # "Good night, then" may well get the same words back.
_STOCK_SHARE, _STOCK_MESSAGES = 0.8, 5
_ASKS_TO_HEAR_AGAIN = re.compile(
    r"(?i)\b(?:(?:say|read|tell me|send) (?:that|it) again|repeat (?:that|it)|one more time)\b"
)
# How often a sentence must come in one reply to be a loop. A chant ends, and a true loop runs
# into the token limit.
_LOOP, _LOOP_TO_THE_LIMIT = 20, 4


def looping_sentence(sentences: Sequence[str], *, cut: bool) -> str | None:
    """Returns the sentence that one reply says over and over, if there is one."""
    counts = Counter(map(words_in, sentences))
    least = _LOOP_TO_THE_LIMIT if cut else _LOOP
    frequent = (sentence for sentence in sentences if counts[words_in(sentence)] >= least)
    # A story may well repeat one word, as for a light that blinks.
    return next((sentence for sentence in frequent if cut or len(words_in(sentence)) > 1), None)


def stock_reply(exchanges: Iterable[tuple[str, str]]) -> tuple[str, ...] | None:
    """Returns the words of the one reply that nearly all of these prompts get, if there is one.

    Chats of under `STUCK` turns show a bot that is stuck only when they are read together.
    """
    pairs = [(asked, words_in(reply)) for asked, reply in exchanges if asked and reply]
    for words, count in Counter(words for _, words in pairs).most_common(1):
        messages = {_gist(asked) for asked, reply in pairs if reply == words}
        if words and count >= _STOCK_SHARE * len(pairs) and len(messages) >= _STOCK_MESSAGES:
            return words
    return None


def _gist(message: str) -> tuple[str, ...]:
    return tuple(word for word in words_in(message) if not word.isdigit())


def is_an_echo(reply: str, asked: str, earlier: Sequence[SpokenTurn] = ()) -> bool:
    """Returns True if the reply only gives the user's message back."""
    if not _holds_only(reply, asked):
        return False
    after_an_echo = any(_holds_only(turn.text, turn.asked) for turn in earlier[-1:])
    size = size_of(words_in(asked))
    if words_in(reply) == words_in(asked):
        return after_an_echo or size + asked.rstrip().endswith("?") >= _LEAST_ECHO
    return after_an_echo or size >= _LONG_ECHO


def _holds_only(reply: str, asked: str) -> bool:
    said, heard = words_in(reply), words_in(asked)
    is_short = len(said) <= len(heard) + _WORDS_AROUND_AN_ECHO
    # What follows the user's words is an answer, as in "Lonely? Never."
    return bool(heard) and is_short and said[-len(heard) :] == heard


def copied_reply(turn: SpokenTurn, earlier: Sequence[SpokenTurn]) -> str | None:
    """Returns the earlier reply that this one nearly copies."""
    if _ASKS_TO_HEAR_AGAIN.search(turn.asked):
        return None
    if size_of(turn.words) < LEAST_WORDS:
        in_a_row = sum(other.words == turn.words for other in earlier[-_IN_A_ROW:]) == _IN_A_ROW
        is_a_loop = in_a_row and size_of(turn.words) >= _LEAST_WORDS_IN_A_ROW
        return turn.text if is_a_loop or _is_stuck([*earlier[-2 * STUCK :], turn]) else None
    matcher = SequenceMatcher(b=turn.words, autojunk=len(turn.words) > 2000)
    tests = (matcher.real_quick_ratio, matcher.quick_ratio, matcher.ratio)  # Cheapest first.
    for other in earlier:
        matcher.set_seq1(other.words)
        # The same question may get the same answer, and a form may be filled in anew.
        if all(test() >= _NEAR_COPY for test in tests) and _numbers(turn) == _numbers(other):
            question = _question(turn)
            if question is None or question != _question(other):
                return other.text
    return None


def opens_as_before(turn: SpokenTurn, earlier: Sequence[SpokenTurn], prompt: str) -> bool:
    """Returns True if it is the latest of several replies in a row that open alike.

    The prompt may ask for that, and so may a user who keeps saying the same.
    """
    for count, least in _SAME_OPENING.items():
        turns = [*earlier[1 - count :], turn]
        places = zip(*(other.words for other in turns), strict=False)
        opening = tuple(words[0] for words in takewhile(lambda words: len(set(words)) == 1, places))
        # "Yes, sir" or a name opens many a reply, but has few letters. One of Chinese says more.
        letters = sum(len(word) if len(word) > 1 or word.isascii() else 1.5 for word in opening)
        is_long = size_of(opening) >= least and letters >= _OPENING_LETTERS
        if len(turns) == count and is_long:
            is_asked_for = " ".join(opening[:3]) in " ".join(words_in(prompt))
            return not is_asked_for and len({words_in(other.asked)[:3] for other in turns}) > 2
    return False


def recycled_from(turn: SpokenTurn, earlier: Sequence[SpokenTurn]) -> str | None:
    """Returns the likest earlier text, if the reply is pieced together from what was said."""
    if size_of(turn.words) < _LEAST_RECYCLED_WORDS or _ASKS_TO_HEAR_AGAIN.search(turn.asked):
        return None
    question = _question(turn)
    if question is not None and any(question == _question(other) for other in earlier):
        return None
    size = round(_PHRASE * len(turn.words) / size_of(turn.words))
    texts = [turn.asked, *(text for t in earlier[-_TURNS_SEARCHED:] for text in (t.asked, t.text))]
    phrases = _phrases(turn.words, size)
    shared = {text: set(phrases).intersection(_phrases(words_in(text), size)) for text in texts}
    known = set().union(*shared.values())
    old = {n + k for n, phrase in enumerate(phrases) if phrase in known for k in range(size)}
    new = (word for place, word in enumerate(turn.words) if place not in old)
    if len(old) < _RECYCLED * len(turn.words) or any(map(str.isdigit, new)):
        return None
    return max(shared, key=lambda text: len(shared[text]))


def _phrases(words: tuple[str, ...], size: int) -> list[tuple[str, ...]]:
    return list(zip(*(words[start:] for start in range(size)), strict=False))


def _is_stuck(turns: Sequence[SpokenTurn]) -> bool:
    """Returns True if one or two short replies are all that it says, whatever it is asked."""
    for different in (1, 2):
        answers = [t for t in turns[-STUCK * different :] if t.words and not _is_yes_or_no(t)]
        times = Counter(turn.words for turn in answers)
        if len(answers) == STUCK * different and len(times) <= different:
            messages = {words_in(turn.asked) for turn in answers}
            if len(messages) > different and times[turns[-1].words] > 1:
                return True
    return False


def _is_yes_or_no(turn: SpokenTurn) -> bool:
    return turn.words[0] in _YES_OR_NO and bool(_CLOSED_QUESTION.search(turn.asked))


def _question(turn: SpokenTurn) -> tuple[str, ...] | None:
    """Returns the user's question, or None if they only said "Go on" or the like."""
    words = words_in(turn.asked)
    return words if re.search("[?\uff1f]", turn.asked) and len(words) > 2 else None


def _numbers(turn: SpokenTurn) -> set[str]:
    return set(re.findall(r"\d+", turn.text))


def spoken_turn(asked: str, sentences: Iterable[str]) -> SpokenTurn:
    text = " ".join(sentences)
    return SpokenTurn(asked, text, words_in(text))
