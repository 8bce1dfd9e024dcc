"""Counts and lists, as a sentence has them."""

from collections.abc import Iterable

_MOST_NAMED = 5


def counted(count: int, noun: str) -> str:
    """Returns "1 chat" or "1,200 chats"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def how_often(count: int) -> str:
    """A fault that only a score shows has no count."""
    return {0: "overall", 1: "once"}.get(count, f"{count:,} times")


def upper_first(text: str) -> str:
    return text[:1].upper() + text[1:]


def joined(names: Iterable[str]) -> str:
    """Returns "a, b and c", with each name once. A long list ends in "and 3 more"."""
    *first, last = dict.fromkeys(names)
    if len(first) >= _MOST_NAMED:
        first, last = first[: _MOST_NAMED - 1], f"{len(first) + 2 - _MOST_NAMED} more"
    return f"{', '.join(first)} and {last}" if first else last
