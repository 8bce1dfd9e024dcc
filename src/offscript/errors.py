"""The two ways a command ends early. Each message is one line that says the fix."""

import difflib
import keyword
import re
from collections.abc import Iterable

_FLAG = re.compile(r"(?<![^\s(])--([a-z][a-z-]*[a-z])")


class OffscriptError(Exception):
    """A message is written with the command line's flags. In Python it names their keywords."""

    exit_status: int

    @property
    def with_flags(self) -> str:
        return super().__str__()

    def __str__(self) -> str:
        return _FLAG.sub(lambda flag: f"`{keyword_of(flag[1])}`", self.with_flags)


def keyword_of(flag: str) -> str:
    name = flag.replace("-", "_")
    return f"{name}_" if keyword.iskeyword(name) else name


def flag_of(name: str) -> str:
    return f"--{name.strip('_').replace('_', '-')}"


class InputError(OffscriptError):
    """The input or the set-up is wrong, and running again will not help."""

    exit_status = 2


class Stopped(OffscriptError):
    """The run ended early with its work saved. The same command resumes it."""

    exit_status = 3


def unknown(kind: str, given: object, choices: Iterable[str]) -> str:
    """Returns a message for a name that is not one of `choices`, with the nearest one if any is
    near.
    """
    known = list(choices)
    given = one_line(given, 80) if isinstance(given, str) else given
    near = difflib.get_close_matches(str(given).lower(), known, n=1)
    fix = f"did you mean {near[0]!r}?" if near else f"use one of {', '.join(known)}."
    return f"unknown {kind} {given!r}: {fix}"


def one_line(text: object, limit: int = 300) -> str:
    """Returns someone else's text on one short line, fit to quote in a message of ours."""
    line = " ".join(str(text).split()).encode(errors="replace").decode()
    return line if len(line) <= limit else line[: limit - 1] + "…"


def printable(text: object) -> str:
    """Replaces control characters, which could move the cursor or retitle the window."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", str(text))
