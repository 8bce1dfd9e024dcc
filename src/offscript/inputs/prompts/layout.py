"""What prompts have and Markdown has not: XML-style sections, odd bullets, a rule on each line."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import regex

_TAG = re.compile(r"<(/?)([^\W\d][\w -]{0,60}?)((?:\s+[\w-]+=[^<>]{0,200})?)>")
_TAGS_TITLE = re.compile(r"\b(?:name|title|type|topic)=[\"']([^\"']+)")
_DEEPEST = 20
_BULLET = regex.compile(
    r"(?V1)(\s*)(?:[•◦‣·・»–—\u2190-\u21ff\u25a0-\u25ff\u2794-\u27bf]\uFE0F?\s*|-(?=\p{L})"
    r"|\[[ x]\] |(?=[\p{So}×]\uFE0F?\s*\*?\*?\p{L}))"
)
_NUMBER = re.compile(
    r"(\s*)(?:\(?(?:\d{1,3}(?:\.\d+)*|[a-zA-Z]|[ivx]{2,4})[.)]|\d+(?:\.\d+)+|\d{1,2} [-–]) +"
)
_ITEM = re.compile(r"\s*(?:[-*+]|1\.) ")
_OF_MARKDOWN = re.compile(r"\s*(?:[-*+] |\d+\. |[#>|])|.*\|.*\|")
_ENDED = re.compile(r"[.!?:。\uff01\uff1a\]][\"'”’)*_]*$|\*\*$|^\s*#")
_WRAPPED_AT, _SHORT = 60, 30  # Characters.


class Section(NamedTuple):
    """A stretch of a prompt that lies between two tags."""

    text: str
    line: int
    tags: tuple[str, ...]
    is_resumed: bool  # It follows an inner section, and is not the start of its own.
    is_an_entry: bool = False  # It fills one line of a larger section, as in <rule>…</rule>.


class SourceLine(NamedTuple):
    text: str
    number: int
    follows_a_gap: bool = False


def sections_of(prompt: str) -> Iterator[Section]:
    """A tag opens a section if it begins its line and is closed later. Any other is text."""
    last_closed = {tag[2]: tag.start() for tag in _TAG.finditer(prompt) if tag[1]}
    opened: list[tuple[str, str]] = []
    done, line, is_resumed = 0, 1, True
    for tag in _TAG.finditer(prompt):
        closes, name, attributes = tag.groups()
        start = max(done, prompt.rfind("\n", max(done, tag.start() - 200), tag.start()))
        begins_a_line = tag.start() - start <= 200 and not prompt[start : tag.start()].strip()
        opens = not closes and begins_a_line and last_closed.get(name, 0) > tag.start()
        if (opens and len(opened) < _DEEPEST) or (closes and opened and opened[-1][0] == name):
            text, tags = prompt[done : tag.start()], tuple(title for _, title in opened)
            is_an_entry = bool(closes) and len(tags) > 1 and "\n" not in text
            yield Section(text, line, tags, is_resumed, is_an_entry)
            line += prompt.count("\n", done, tag.end())
            done, is_resumed = tag.end(), bool(closes)
            title = given[1] if (given := _TAGS_TITLE.search(attributes)) else name
            opened = opened[:-1] if closes else [*opened, (name, re.sub("[_-]", " ", title))]
    yield Section(prompt[done:], line, tuple(title for _, title in opened), is_resumed)


def as_markdown(text: str, first_line: int) -> list[SourceLine]:
    """Returns the lines with Markdown's own bullets, and a blank one where a new thing begins."""
    found: list[SourceLine] = []
    before = ""
    for number, line in enumerate(text.split("\n"), start=first_line):
        line = "" if line.lstrip().startswith(("```", "~~~")) else line.rstrip()
        if marker := _BULLET.match(line) or _NUMBER.match(line):
            line = f"{marker[1]}{'1.' if marker.re is _NUMBER else '-'} {line[marker.end() :]}"
        is_new = _ITEM.match(line) or not (_OF_MARKDOWN.match(line) or _carries_on(before, line))
        if line and before and is_new:
            found.append(SourceLine("", number))
        found.append(SourceLine(line, number, follows_a_gap=not before))
        before = line
    return found


def _carries_on(before: str, line: str) -> bool:
    is_an_item = _OF_MARKDOWN.match(before) is not None
    if is_an_item and _indent(line) > _indent(before):
        return True
    if _ENDED.search(before):
        return False
    if before.endswith(","):
        return True
    if line.lstrip()[:1].islower():
        return is_an_item or len(before) >= _SHORT
    return len(before) >= _WRAPPED_AT and not line.endswith(":") and not line.isupper()


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
