"""A JSON document, read a value at a time.

ijson cannot do this job. It refuses what real logs hold (raw line breaks in a string, and NaN),
and it drops one of two equal keys unsaid. So this finds where each value ends, with the standard
library's decoder, and `parse_data` reads it.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from offscript.errors import InputError, one_line
from offscript.inputs import limits, text_streams
from offscript.inputs.documents import json_problem, parse_data

_DECODER = json.JSONDecoder(strict=False)
_NOT_SPACE = re.compile(r"[^ \t\n\r]")
_LONGEST_TOKEN = 16  # This near the buffer's end, a number, word or escape may just be cut off.


class EntryTooLong(InputError):
    pass


class JsonScanner:
    def __init__(self, path: Path, text: TextIO) -> None:
        text.seek(0)
        self._path, self._text = path, text
        self._buffer, self._at = "", 0
        self._line = self._column = 1  # Of the buffer's start.

    def peek(self) -> str:
        """Returns the next character that is no space, or nothing at the end."""
        while not (found := _NOT_SPACE.search(self._buffer, self._at)):
            self._at = len(self._buffer)
            if not self._read_more():
                return ""
        self._at = found.start()
        return found[0]

    def value(self) -> Any:
        self.peek()
        while True:
            problem, open_ended = "", False
            try:
                end = _DECODER.raw_decode(self._buffer, self._at)[1]
            except json.JSONDecodeError as error:
                problem, end = error.msg, error.pos
                open_ended = problem.startswith("Unterminated")
            except (RecursionError, ValueError):
                end = len(self._buffer)  # `parse_data` meets the same trouble, and names it.
                break
            if (len(self._buffer) if open_ended else end) - self._at > limits.CHAT_CHARACTERS:
                line = self._place(self._at)[0]
                raise EntryTooLong(
                    f"{self._path}: the entry at line {line} is {text_streams.too_long()}. "
                    "Split it into chats."
                )
            whole = not open_ended and end + _LONGEST_TOKEN < len(self._buffer)
            if whole or not self._read_more():
                break
        if problem:
            raise self._invalid(problem, end)
        start, self._at = self._at, end
        return parse_data(self._path, self._buffer[start:end], "JSON")

    def entries(self) -> Iterator[Any]:
        """Yields the entries of the array that comes next."""
        return (self.value() for _ in self._parts("]"))

    def members(self) -> Iterator[str]:
        """Yields the keys of the object that comes next. The caller reads each one's value."""
        seen = set()
        for _ in self._parts("}"):
            if self.peek() != '"':
                raise self._invalid("Expecting property name enclosed in double quotes", self._at)
            if (key := self.value()) in seen:
                raise self._invalid(f"{one_line(key, 80)!r} is given twice", self._at)
            seen.add(key)
            self._take(":")
            yield key

    def finish(self) -> None:
        if self.peek():
            raise self._invalid("Extra data", self._at)

    @property
    def on_first_line(self) -> bool:
        return self._place(self._at)[0] == 1

    def _parts(self, closing: str) -> Iterator[None]:
        self.peek()
        self._at += 1
        if self.peek() != closing:
            yield
            while self.peek() != closing:
                self._take(",")
                yield
        self._at += 1

    def _take(self, mark: str) -> None:
        if self.peek() != mark:
            raise self._invalid(f"Expecting {mark!r} delimiter", self._at)
        self._at += 1

    def _read_more(self) -> bool:
        """Reads as much again as is held, so that a long value is not scanned many times."""
        if more := self._text.read(max(text_streams.BLOCK, len(self._buffer) - self._at)):
            self._line, self._column = self._place(self._at)
            self._buffer, self._at = self._buffer[self._at :] + more, 0
        return bool(more)

    def _place(self, at: int) -> tuple[int, int]:
        if breaks := self._buffer.count("\n", 0, at):
            return self._line + breaks, at - self._buffer.rindex("\n", 0, at)
        return self._line, self._column + at

    def _invalid(self, problem: str, at: int) -> InputError:
        line, column = self._place(at)
        problem = json_problem(problem, self._buffer, at)
        return InputError(f"{self._path}: not valid JSON: {problem}: line {line} column {column}")
