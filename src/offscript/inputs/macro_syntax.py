"""Where the macros of a text are. A macro may hold others, and may have a closing tag."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_BRACES = re.compile(r"\{\{(?!\{)|\}\}")
_HEAD = re.compile(
    r"(?s)\s*+(#?)\s*+(/(?=\s*+[a-zA-Z]|//))?\s*+(//|[a-zA-Z]\w*+(?![^\s:+-])|)\s*+(?:::?)?(.*)"
)
# So many arguments leave room for the last one to stand before a closing tag.
_OPEN_WITH = {"if": 1, "setvar": 1, "setglobalvar": 1, "addvar": 1, "addglobalvar": 1}


class Macro(NamedTuple):
    source: str  # All of it, as it is written.
    name: str  # In lower case. It is empty for a shorthand, such as {{.age}}.
    rest: str  # What follows the name.
    body: str | None = None  # What stands between it and its closing tag.
    keeps_spaces: bool = False

    @property
    def arguments(self) -> list[str]:
        given = split_outside_macros(self.rest, "::") if self.rest else []
        return given if self.body is None else [*given, self.body]


def parts_of(text: str) -> Iterator[str | Macro]:
    """Yields the outermost macros, and the text around them."""
    found: list[tuple[int, int, Macro]] = []
    still_open: dict[str, list[int]] = {}
    for start, end in _spans(text):
        head = _HEAD.fullmatch(text, start + 2, end - 2)
        assert head is not None
        macro = Macro(text[start:end], head[3].lower(), head[4].strip(), None, bool(head[1]))
        if not head[2]:
            if len(macro.arguments) <= _OPEN_WITH.get(macro.name, 0):
                still_open.setdefault(macro.name, []).append(len(found))
            found.append((start, end, macro))
        elif still_open.get(macro.name):
            place = still_open[macro.name][-1]
            first, body_start, opening = found[place]
            for number in range(len(found) - 1, place - 1, -1):
                waiting = still_open.get(found.pop()[2].name)
                if waiting and waiting[-1] == number:
                    waiting.pop()
            whole = opening._replace(source=text[first:end], body=text[body_start:start])
            found.append((first, end, whole))
        else:
            found.append((start, end, macro._replace(name=f"/{macro.name}")))
    at = 0
    for start, end, macro in found:
        yield from (text[at:start], macro)
        at = end
    yield text[at:]


def split_outside_macros(text: str, separator: str) -> list[str]:
    """Splits at a pattern, but not within a macro, and strips the pieces."""
    pieces, at = [""], 0
    for start, end in [*_spans(text), (len(text), len(text))]:
        first, *others = re.split(separator, text[at:start])
        pieces[-1] += first
        pieces += others
        pieces[-1] += text[start:end]
        at = end
    return [piece.strip() for piece in pieces]


def _spans(text: str) -> list[tuple[int, int]]:
    opened: list[int] = []
    spans: list[tuple[int, int]] = []
    for braces in _BRACES.finditer(text):
        if braces[0] == "{{":
            opened.append(braces.start())
        elif opened:
            start = opened.pop()
            while spans and spans[-1][0] > start:
                spans.pop()
            spans.append((start, braces.end()))
    return spans
