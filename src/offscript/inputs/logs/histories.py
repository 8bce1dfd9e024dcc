"""Joining lines that repeat a growing history, so that each reply is read once."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from offscript.inputs.logs.chat import LoggedMessage, Part, Shape

Key = tuple[str, str]
_MOST_BRANCHES_TRIED = 50


def key_of(said: LoggedMessage) -> Key:
    """Returns what stays the same when a message comes again as history, without its reasoning."""
    return said.role, re.sub(r"(?s)\A.*</think>", "", said.content).strip().strip('"')


@dataclass
class _Branch:
    system: list[LoggedMessage]
    turns: list[LoggedMessage]
    keys: list[Key]
    own_from: int = 0  # The turns before it belong to the branch that it left.

    def extend(self, line: "_Branch", known: int) -> None:
        self.turns += line.turns[known:]
        self.keys += line.keys[known:]
        self.system = self.system or line.system


def joined(parts: Sequence[Part]) -> Iterator[list[LoggedMessage]]:
    """Yields the chat that the parts add up to.

    Where one goes another way, as when a reply was asked for again, that is a further chat.
    """
    if len(parts) == 1 or all(part.shape is Shape.TURNS for part in parts):
        yield [said for part in parts for said in part.messages]
        return
    branches: list[_Branch] = []
    for part in parts:
        turns = [message for message in part.messages if message.role != "system"]
        system = [message for message in part.messages if message.role == "system"]
        line = _Branch(system, turns, list(map(key_of, turns)))
        if not _is_taken_in(line, part.shape, branches[-_MOST_BRANCHES_TRIED:][::-1]):
            branches.append(line)
    for branch in branches:
        yield [*branch.system, *branch.turns[branch.own_from :]]


def _is_taken_in(line: _Branch, shape: Shape, latest_first: Sequence[_Branch]) -> bool:
    """Adds the line to the branch that it goes on from. Otherwise, notes where it left one."""
    if not latest_first:
        return False
    nearest = max(latest_first, key=lambda branch: _shared_start(branch.keys, line.keys))
    shared = _shared_start(nearest.keys, line.keys)
    if line.keys and shared in (len(nearest.keys), len(line.keys)):
        nearest.extend(line, shared)
        return True
    for branch in latest_first:  # Its oldest turns may have been left out, to fit a context.
        if known := _overlap(branch.keys, line.keys):
            branch.extend(line, known)
            return True
    for branch in latest_first:  # Its last question may have been sent within a template.
        if branch.keys and branch.keys[-1][0] == "assistant" and branch.keys[-1] in line.keys[:-1]:
            branch.extend(line, len(line.keys) - 1 - line.keys[-2::-1].index(branch.keys[-1]))
            return True
    asked = [place for place, (role, _) in enumerate(line.keys[:shared]) if role == "user"]
    if asked and (shape is Shape.CALL or shared > 1):
        line.own_from = shared - 1 if asked[-1] == shared - 1 else shared
        return False
    alike = (e for e in latest_first if e.system == line.system or not (e.system and line.system))
    if shape is not Shape.CHAT and (same := next(alike, None)):  # The server kept the history.
        same.extend(line, 0)
        return True
    return False


def _shared_start(first: Sequence[Key], second: Sequence[Key]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((place for place, (a, b) in pairs if a != b), min(len(first), len(second)))


def _overlap(earlier: list[Key], later: list[Key]) -> int:
    """Returns how many of the later line's first turns are the last ones of the earlier."""
    sizes = range(min(len(earlier), len(later)), 0, -1)
    return next((n for n in sizes if earlier[-n] == later[0] and earlier[-n:] == later[:n]), 0)
