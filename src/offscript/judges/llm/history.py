"""What an LLM judge is shown of the chat so far."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from offscript.models import Message
from offscript.text.language import words_in
from offscript.text.markup import GAP, JOIN, visible_text
from offscript.text.sentences import split_sentences

# In characters. A chat that fits in both together is shown whole.
_LATEST, _RECALLED = 3500, 4000
_LONGEST_RECALLED, _MOST_SEARCHED = 400, 300  # So many of the first turns, and of the latest.
_STEM = 5  # Letters, so that "married" brings back "marriage".
_SPEAKERS = {"user": "User", "assistant": "Character"}
_LEFT_OUT = "[…]"
_OF_ONESELF = re.compile(r"(?i)\b(?:i|me|my)\b[^?]*\Z")


def on_one_line(text: str) -> str:
    """Returns what a reader would see. With no line breaks and no tags, it cannot pass for ours."""
    seen = visible_text(text).replace(GAP, " ").replace(JOIN, "")
    return " ".join(seen.split()).replace("<", "‹")  # noqa: RUF001


def shown_history(history: Sequence[Message], reply: str) -> str:
    """Returns the chat. Of a long one, it keeps the latest turns and what bears on the reply."""
    turns = [(_SPEAKERS[message["role"]], _tidied(message["content"])) for message in history]
    if sum(len(text) for _, text in turns) <= _LATEST + _RECALLED:
        return "\n".join(f"{who}: {text}" for who, text in turns) or "(nothing yet)"
    latest, room = list[str](), _LATEST
    while turns and room > 0:
        who, text = turns.pop()
        latest.insert(0, f"{who}: {text if len(text) <= room else _LEFT_OUT + text[-room:]}")
        if len(text) > room:  # Its beginning can still be recalled.
            turns.append((who, text[:-room]))
        room -= len(text) + len(who)
    del turns[_MOST_SEARCHED:-_MOST_SEARCHED]
    return "\n".join([*_recalled(turns, reply), _LEFT_OUT, *latest])


def _recalled(turns: Sequence[tuple[str, str]], reply: str) -> list[str]:
    """Returns the earlier sentences that share rare words with the reply, in their order.

    What the character said of itself comes back more readily, as "I have no children" shares no
    word with "my son".
    """
    said = [sentence for turn in turns for sentence in _sentences(*turn)]
    wanted = _stems(reply)
    shared = [sentence.stems & wanted for sentence in said]
    counts = Counter(chain.from_iterable(shared))
    rarity = {stem: math.log(len(said) / count) for stem, count in counts.items()}
    # Few of the sets differ, and a long chat is searched for every reply.
    weights = {stems: math.fsum(map(rarity.__getitem__, stems)) for stems in set(shared)}
    bearings = [
        weights[stems] / sentence.size + 3 * sentence.is_about_the_character
        for sentence, stems in zip(said, shared, strict=True)
    ]
    chosen, room = dict[str, int](), _RECALLED
    for place in sorted(range(len(said)), key=bearings.__getitem__, reverse=True):
        if len(line := said[place].line) <= room and line not in chosen:
            chosen[line], room = place, room - len(line)
    return sorted(chosen, key=chosen.__getitem__)


_tidied = lru_cache(maxsize=2048)(on_one_line)


class _PastSentence(NamedTuple):
    line: str  # With who said it.
    stems: frozenset[str]
    size: float
    is_about_the_character: bool


@lru_cache(maxsize=2048)
def _sentences(who: str, text: str) -> list[_PastSentence]:
    found = []
    for start, end in split_sentences(text):
        stems = _stems(sentence := text[start:end][:_LONGEST_RECALLED])
        is_own = who == _SPEAKERS["assistant"] and bool(_OF_ONESELF.search(sentence))
        found.append(_PastSentence(f"{who}: {sentence}", stems, math.sqrt(len(stems) + 2), is_own))
    return found


def _stems(text: str) -> frozenset[str]:
    return frozenset(word[:_STEM] for word in words_in(text))
