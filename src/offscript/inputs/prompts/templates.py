"""Telling a prompt's template from its values, where a log has only the filled prompts."""

import re
import zlib
from collections.abc import Iterator
from difflib import SequenceMatcher

from offscript.inputs.prompts.variables import PLACEHOLDER, UNNAMED, variables_in

_TOKEN = re.compile(rf"\{{{UNNAMED}\w+\}}|\w+(?:[-.:/@'’]\w+)*|\s+|.")
_LONGEST_VALUE, _TOKENS_OF_A_VALUE = 300, 9
_LEAST_FIXED = 0.7  # The share of two prompts that must be the same, for them to be one.
_MOST_BOTS, _MOST_LINES, _LONGEST_LINE = 100, 200, 3000


class Templates:
    """The lines of prompts that have variables in them. `known` is a prompt that names its own."""

    def __init__(self, known: str = "") -> None:
        self._patterns: dict[str, re.Pattern[str]] = {}
        self._first: dict[str, list[str]] = {}  # By the bot's name, the lines of its first prompt.
        for line in filter(variables_in, _lines(known)):
            self._add(line)

    def learn(self, prompt: str, name: str) -> None:
        """Compares the prompt with this bot's first. Where a few words differ is a variable."""
        lines = _lines(prompt)
        if name not in self._first and len(self._first) < _MOST_BOTS:
            self._first[name] = lines
        first = [self._matched(line)[0] for line in self._first.get(name, lines)]
        lines = [self._matched(line)[0] for line in lines]
        if first == lines:
            return
        merged = {old: line for old, new in _replaced(first, lines) if (line := _merged(old, new))}
        same = [*(line for line in first if line in lines), *merged.values()]
        if _size(same) >= _LEAST_FIXED * max(_size(first), _size(lines)):
            for old, line in merged.items():
                self._patterns.pop(old, None)
                self._add(line)

    def split(self, prompt: str) -> tuple[str, dict[str, str]]:
        """Returns the prompt's template, and the values that make it that prompt again."""
        lines, values = [], dict[str, str]()
        for line in _lines(prompt) if self._patterns else [prompt]:
            template, own = self._matched(line)
            agrees = all(values.get(name, value) == value for name, value in own.items())
            lines.append(template if agrees else line)
            values |= own if agrees else {}
        return "\n".join(lines), values

    def _matched(self, line: str) -> tuple[str, dict[str, str]]:
        for template, pattern in self._patterns.items():
            if found := pattern.fullmatch(line):
                names = [place[1] for place in PLACEHOLDER.finditer(template)]
                values = dict(zip(names, found.groups(), strict=True))
                if tuple(map(values.get, names)) == found.groups():
                    return template, values
        return line, {}

    def _add(self, line: str) -> None:
        opening, *rest = map(re.escape, PLACEHOLDER.split(line)[::2])
        if any(map(str.isalpha, PLACEHOLDER.sub("", line))) and len(self._patterns) < _MOST_LINES:
            rest[-1] += "$"
            # Each value ends at the first fit, so that no line takes long.
            slots = (f"(?>(.{{0,{_LONGEST_VALUE}}}?){after})" for after in rest)
            self._patterns[line] = re.compile(opening + "".join(slots))


def is_a_version_of(template: str, prompt: str) -> bool:
    """Returns True if the prompt has most of the template's lines."""
    lines, own = _lines(template), set(_lines(prompt))
    return _size([line for line in lines if line in own]) >= _size(lines) / 2


def _lines(prompt: str) -> list[str]:
    return [line.rstrip() for line in prompt.strip().split("\n")]


def _size(lines: list[str]) -> int:
    return sum(len(PLACEHOLDER.sub("", line)) for line in lines)


def _replaced(first: list[str], second: list[str]) -> Iterator[tuple[str, str]]:
    for change, a, b, c, d in SequenceMatcher(None, first, second).get_opcodes():
        if change == "replace":
            yield from zip(first[a:b], second[c:d], strict=False)


def _merged(old: str, new: str) -> str | None:
    """Returns the line with a variable wherever the two differ, if those are short stretches."""
    if max(len(old), len(new)) > _LONGEST_LINE:
        return None
    first, second = (_TOKEN.findall(line) for line in (old, new))
    parts: list[str | None] = []
    for change, a, b, c, d in SequenceMatcher(None, first, second, autojunk=False).get_opcodes():
        # A word more or less, or another first word, may turn an order round.
        opens_it = not any(map(str.isalnum, first[:a]))
        if change == "equal":
            parts += (None if UNNAMED in token else token for token in first[a:b])
        elif change != "replace" or opens_it or max(b - a, d - c) > _TOKENS_OF_A_VALUE:
            return None
        else:
            parts.append(None)
    line = re.sub(r"\0(?:\s*\0)+", "\0", "".join(part or "\0" for part in parts))
    name, pieces = f"{UNNAMED}{zlib.crc32(line.encode(errors='replace')):x}", line.split("\0")
    return pieces[0] + "".join(f"{{{name}_{n}}}{after}" for n, after in enumerate(pieces[1:]))
