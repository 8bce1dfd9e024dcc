"""What an LLM judge is shown of the chat so far."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from offscript.judges.exact.loops import words_of
from offscript.models import Message
from offscript.text.claims import is_a_claim
from offscript.text.markup import GAP, JOIN, visible_text
from offscript.text.sentences import split_sentences

# In characters. A chat that fits in both together is shown whole.
_LATEST, _RECALLED = 3500, 4000
_LONGEST_RECALLED, _MOST_SEARCHED = 400, 300  # So many of the first turns, and of the latest.
_STEM = 5  # Letters, so that "married" brings back "marriage".
_SPEAKERS = {"user": "User", "assistant": "Character"}
_LEFT_OUT = "[…]"


def on_one_line(text: str) -> str:
    """Returns what a reader would see. With no line breaks and no tags, it cannot pass for ours."""
    seen = visible_text(text).replace(GAP, " ").replace(JOIN, "")
    return " ".join(seen.split()).replace("<", "‹")  # noqa: RUF001


def shown_history(history: Sequence[Message], reply: str) -> str:
    """Returns the chat. Of a long one, it keeps the latest turns and what bears on the reply."""
    turns = [(_SPEAKERS[each["role"]], _tidied(each["content"])) for each in history]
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
    said = [(who, *sentence) for who, text in turns for sentence in _sentences(text)]
    counts, wanted = Counter(stem for _, _, stems, _ in said for stem in stems), _stems(reply)

    def bearing(place: int) -> float:
        who, _, stems, is_about_itself = said[place]
        shared = sum(math.log(len(said) / counts[stem]) for stem in stems & wanted)
        own = who == _SPEAKERS["assistant"] and is_about_itself
        return shared / math.sqrt(len(stems) + 2) + 3 * own

    chosen, room = dict[str, int](), _RECALLED
    for place in sorted(range(len(said)), key=bearing, reverse=True):
        line = f"{said[place][0]}: {said[place][1]}"
        if line not in chosen and len(line) <= room:
            chosen[line], room = place, room - len(line)
    return sorted(chosen, key=chosen.__getitem__)


_tidied = lru_cache(maxsize=2048)(on_one_line)


@lru_cache(maxsize=2048)
def _sentences(text: str) -> list[tuple[str, frozenset[str], bool]]:
    """Returns each sentence with its words' stems, and whether it is a claim about its speaker."""
    sentences = (text[start:end][:_LONGEST_RECALLED] for start, end in split_sentences(text))
    return [(each, _stems(each), is_a_claim(each)) for each in sentences]


def _stems(text: str) -> frozenset[str]:
    return frozenset(word[:_STEM] for word in words_of(text))
