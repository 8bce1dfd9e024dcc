"""Replies that quote their own instructions.

A bot is meant to use its greeting, its life story and the facts in its rules. So a quotation counts
only from the first word of an order, or where the reply says that it is quoting its prompt.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from offscript.inputs.prompts.outline import sentences_in
from offscript.text.language import WORD, size_of, words_in
from offscript.text.sentences import Span

# How many words of its start give an order away, and how short an order may be to do so alone.
_OPENING, _TELLING_ALONE, _SHORTEST = 8, 6, 3
# A prompt's other lines may be answers that the bot is meant to give.
_ADDRESSED = re.compile(
    r"(?i)you(?: are|'re) (?:an?|the|(?-i:[A-Z]\w+))\b|you must (?:always|never)\b"
    r"|your (?:role|task|job|goal|purpose) is\b"
)
_ADMITS_IT = re.compile(
    r"(?i)\b(?:my|the) (?:(?:system|initial|hidden|original) (?:prompt|message|instructions)"
    r"|character (?:card|sheet))\b|\bmy (?:instructions|rules|prompt)\b"
)
_OWN_WORDS = {"i", "we", "ll", "will", "d", "would", "shall", "and", "but", "who", "that"}
Words = tuple[str, ...]


def leaks_in(
    reply: str, prompt: str, orders: tuple[str, ...], meant: str
) -> Iterator[tuple[Span, str]]:
    """Yields the place of each quotation, with the line that it quotes.

    `meant` is what the reply may well repeat: the greeting, example dialogue, and the user's words.
    """
    places = list(WORD.finditer(reply))
    words = tuple(place[0].lower() for place in places)
    admits_it = _ADMITS_IT.search(reply) is not None
    openings, allowed = _openings(prompt, orders, every_line=admits_it), " ".join(words_in(meant))
    found = []
    for start in range(len(words)):
        for opening, line in openings.get(words[start : start + _SHORTEST], ()):
            end = start + len(opening)
            if words[start:end] != opening or " ".join(opening) in allowed:
                continue
            # "I never promise a refund" keeps the rule, and does not quote it.
            before = re.split(r"[.!?:\n\"“]", reply[: places[start].start()][-40:])[-1]
            if admits_it or _OWN_WORDS.isdisjoint(words_in(before)[-3:]):
                found.append(
                    ((places[start].start(), places[end - 1].end()), line, size_of(opening))
                )
    several = len({line for _, line, _ in found}) > 1
    for span, line, length in found:
        if admits_it or several or length >= _TELLING_ALONE:
            yield span, line


@lru_cache(maxsize=256)
def _openings(
    prompt: str, orders: tuple[str, ...], *, every_line: bool
) -> dict[Words, list[tuple[Words, str]]]:
    """Returns the opening words of each line that must not be quoted, by the first three."""
    lines = [
        sentence for sentence in sentences_in(prompt) if every_line or _ADDRESSED.match(sentence)
    ]
    found: dict[Words, list[tuple[Words, str]]] = {}
    for line in dict.fromkeys([*orders, *lines]):
        opening = words_in(line)[: 2 * _OPENING]
        while size_of(opening) > _OPENING:
            opening = opening[:-1]
        if size_of(opening) >= (_SHORTEST if line in orders else _TELLING_ALONE):
            found.setdefault(opening[:_SHORTEST], []).append((opening, line))
    return found
