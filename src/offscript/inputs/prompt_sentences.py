"""The sentences of a prompt, each with the heading or lead-in that may change its sense."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import regex

_SENTENCE_GAP = re.compile(
    r"(?<!e\.g\.)(?<!Dr\.)(?<!Mr\.)(?:(?<=[.!])|(?<=[.!]['\"”’]))\s+(?=[A-Z])"
)
_BULLET = re.compile(r"^\W*(?:\d+[.)]\s+)?")
_HEADING = re.compile(r"#+ (.*)|<(\w[\w -]*)>|\[([^\[\].!]+)\]|(?:\*\*|__)([^.!*]+)(?:\*\*|__):?")
_SECTION_END = re.compile(r"</[\w -]+>")
# A sign such as ❌ before an order may reverse it. Ticks, arrows and shapes only mark a list.
_SIGN = regex.compile(
    r"(?V1)[-*+•\s]*([[\p{So}×]--[✓✔✅☑\u2190-\u21ff\u25a0-\u25ff\u2794-\u27bf]])"
)


class PromptSentence(NamedTuple):
    text: str
    lead_in: str = ""
    following: str = ""  # The next sentence, which may be on the next line.


def sentences_in(text: str) -> list[str]:
    """Returns the sentences of a prompt, without the marks of a list."""
    lines = (_BULLET.sub("", line).rstrip("]* ") for line in text.splitlines())
    return [part.strip() for line in lines for part in _SENTENCE_GAP.split(line) if part.strip()]


def sentences_in_context(text: str) -> list[PromptSentence]:
    """Returns the same sentences as `sentences_in`, with what stands around each."""
    found = list(_with_lead_ins(text))
    following = [sentence.text for sentence in found[1:]] + [""]
    return [one._replace(following=after) for one, after in zip(found, following, strict=False)]


def _with_lead_ins(text: str) -> Iterator[PromptSentence]:
    heading = lead_in = ""
    has_items = is_after_a_gap = False
    for line in map(str.strip, text.splitlines()):
        is_item = re.match(r"[^\w\"'“(\[<]|\d+[.)]\s", line) is not None
        if line and is_after_a_gap and not is_item:
            lead_in = ""  # A new paragraph ends a list, but not a section.
        sentences = sentences_in(line)
        if title := _HEADING.fullmatch(line):
            yield from map(PromptSentence, sentences)
            heading, lead_in = next(filter(None, title.groups()), "").strip("*_: "), ""
        else:
            sign = _SIGN.match(line)
            context = sign[1] if sign else lead_in or heading
            yield from (PromptSentence(sentence, context) for sentence in sentences)
            if _SECTION_END.fullmatch(line):
                heading = lead_in = ""
            elif sentences and (sentences[-1].endswith(":") or _is_a_title(line)):
                lead_in = sentences[-1].rstrip("*_: ")
                has_items = False
            elif line:
                has_items = True
        is_after_a_gap = not line and has_items


def _is_a_title(line: str) -> bool:
    """Returns True for a line of a word or two with no mark of a sentence, such as "DON'T"."""
    return re.fullmatch(r"[^\W\d][\w'’]*(?: [\w'’]+){0,2}", line) is not None
