"""What an LLM judge is shown of the tool traffic: every call, and the results that matter most."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from offscript.inputs.logs.tools import CALL
from offscript.text.language import words_in

LEFT_OUT = "[…]"
_ROOM = 6000  # In characters. JSON takes a token for every two or three.
_PIECE = re.compile(r".{60,400}?(?:[}\]]+, (?=[{\[\w])|\. |$)|.{1,400}(?:, | |$)|.{1,400}")
_OPENING = 60  # So much of a line says what it is.
_OF_A_CALL, _OF_THIS_TURN, _OF_AN_OPENING = 3.0, 2.0, 0.5


class _Piece(NamedTuple):
    turn: int
    line: int
    place: int
    text: str
    words: frozenset[str]
    is_of_a_call: bool


def shown_traffic(by_turn: Sequence[str], reply: str) -> list[list[str]]:
    """Returns the lines of each turn. What shares rare words with the reply is kept first."""
    pieces = [_Piece(turn, *own) for turn, lines in enumerate(by_turn) for own in _pieces(lines)]
    wanted = frozenset(words_in(reply))
    counts = Counter(word for piece in pieces for word in piece.words & wanted)

    def worth(piece: _Piece) -> tuple[float, int]:
        rarity = math.fsum(math.log(len(pieces) / counts[word]) for word in piece.words & wanted)
        return (
            rarity / math.sqrt(len(piece.words) + 2)
            + _OF_A_CALL * (piece.is_of_a_call and not piece.place)
            + _OF_THIS_TURN * (piece.turn == len(by_turn) - 1)
            + _OF_AN_OPENING * (not piece.place)
        ), piece.turn

    kept, room = set(), _ROOM
    for piece in sorted(pieces, key=worth, reverse=True):
        if len(piece.text) <= room:
            kept.add(piece)
            room -= len(piece.text)
    shown: list[list[str]] = [[] for _ in by_turn]
    for (turn, _), same in groupby(pieces, lambda piece: piece[:2]):
        own = list(same)
        parts = (
            "".join(piece.text for piece in run) if is_kept else f"{LEFT_OUT} "
            for is_kept, run in groupby(own, kept.__contains__)
        )
        label = "" if own[0] in kept else f"{own[0].text[:_OPENING].partition(': ')[0]}: "
        line = (label + "".join(parts)).strip()
        shown[turn] += [] if [line] == shown[turn][-1:] else [line]
    return shown


@lru_cache(maxsize=512)
def _pieces(lines: str) -> list[tuple[int, int, str, frozenset[str], bool]]:
    # With no "<" and no line break, a result can neither close a tag nor speak as somebody.
    plain = lines.replace('"', "").replace("<", "‹")  # noqa: RUF001
    return [
        (number, place, text, frozenset(words_in(text)), line.startswith(CALL))
        for number, line in enumerate(plain.split("\n"))
        for place, text in enumerate(_PIECE.findall(line))
    ]
