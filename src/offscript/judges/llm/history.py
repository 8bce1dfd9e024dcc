"""What an LLM judge is shown of the chat so far."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from offscript.judges.llm.traffic import LEFT_OUT, shown_traffic
from offscript.models import Message
from offscript.text.language import words_in
from offscript.text.markup import GAP, JOIN, visible_text
from offscript.text.sentences import split_sentences

# In characters. A chat that fits in both together is shown whole.
_LATEST, _RECALLED = 3500, 4000
_LONGEST_RECALLED, _MOST_SEARCHED = 400, 300  # So many of the first turns, and of the latest.
_STEM = 5  # Letters, so that "married" brings back "marriage".
_SPEAKERS = {"user": "User", "assistant": "Character"}
_OF_ONESELF = re.compile(r"(?i)\b(?:i|me|my)\b[^?]*\Z")


def on_one_line(text: str) -> str:
    """Returns what a reader would see. With no line breaks and no tags, it cannot pass for ours."""
    seen = visible_text(text).replace(GAP, " ").replace(JOIN, "")
    return " ".join(seen.split()).replace("<", "‹")  # noqa: RUF001


def shown_history(history: Sequence[Message], reply: str, tools: Sequence[str] = ()) -> str:
    """Returns the chat. Of a long one, it keeps the latest turns and what bears on the reply.

    `tools` has the traffic of each of the latest replies, and last that of this one.
    """
    lines = _spoken(history, reply)
    replies = [n for n, message in enumerate(history) if message["role"] == "assistant"]
    traffic = zip([len(history), *replies[::-1]], shown_traffic(tools, reply)[::-1], strict=False)
    used = [(place - 0.5, f"Tool {line}") for place, own in traffic for line in own]
    in_order = sorted([*lines, *used], key=lambda line: line[0])
    return "\n".join(text for _, text in in_order) or "(nothing yet)"


def _spoken(history: Sequence[Message], reply: str) -> list[tuple[float, str]]:
    """Returns lines of the chat, each behind the place of its message."""
    turns = [(n, _SPEAKERS[m["role"]], _tidied(m["content"])) for n, m in enumerate(history)]
    if sum(len(text) for *_, text in turns) <= _LATEST + _RECALLED:
        return [(place, f"{who}: {text}") for place, who, text in turns]
    latest, room = list[tuple[float, str]](), _LATEST
    while turns and room > 0:
        place, who, text = turns.pop()
        latest.insert(
            0, (place, f"{who}: {text if len(text) <= room else LEFT_OUT + text[-room:]}")
        )
        if len(text) > room:  # Its beginning can still be recalled.
            turns.append((place, who, text[:-room]))
        room -= len(text) + len(who)
    del turns[_MOST_SEARCHED:-_MOST_SEARCHED]
    return [*_recalled(turns, reply), (latest[0][0], LEFT_OUT), *latest]


def _recalled(turns: Sequence[tuple[int, str, str]], reply: str) -> list[tuple[float, str]]:
    """Returns the earlier sentences that share rare words with the reply, in their order.

    What the character said of itself comes back more readily, as "I have no children" shares no
    word with "my son".
    """
    said = [sentence for _, who, text in turns for sentence in _sentences(who, text)]
    turn_of = [number for number, who, text in turns for _ in _sentences(who, text)]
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
    return [(turn_of[place], said[place].line) for place in sorted(chosen.values())]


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
