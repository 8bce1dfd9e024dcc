"""Finding the parts of a reply that are no text: code, HTML and saved reasoning."""

import re
from collections.abc import Iterator

GAP = "\0"  # Stands for what is hidden, and ends a sentence.
JOIN = "\1"  # Stands for a tag within a sentence.

_CODE = re.compile(r"```.*?(?:```|\Z)|~~~.*?(?:~~~|\Z)", re.DOTALL)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_UNSEEN_ELEMENT = re.compile(
    r"<(style|script|svg|pre|think|thinking|reasoning|reflection|scratchpad)\b[^<>]{0,500}>"
    r".*?(?:</\1\s*>|\Z)",
    re.DOTALL | re.IGNORECASE,
)
# How front ends such as Open WebUI save a model's reasoning and its tool calls.
_SAVED_REASONING = re.compile(
    r"<details\b(?:[^<>]{0,200}type=.(?:reasoning|tool_calls|code_interpreter)"
    r"|[^<>]{0,200}>\s*<summary>[^<>]{0,20}(?:thought|think|reason)).*?(?:</details\s*>|\Z)",
    re.DOTALL | re.IGNORECASE,
)
# Attributes must have values, or "<I am an AI>" would pass for a tag.
_TAG = re.compile(
    r"</?([a-z][\w-]*)"
    # An atomic group, as Python before 3.11.5 gets a possessive repeat of a group wrong.
    r"(?>(?:\s+(?:[\w:-]+\s*=\s*(?:\"[^\"]{0,2000}\"|'[^']{0,2000}'|[^\s<>\"']++)"
    r"|open|controls))*)"
    r"\s*/?>",
    re.IGNORECASE,
)
_INLINE_TAGS = {"a", "b", "big", "code", "em", "font", "i", "mark", "q", "s", "small", "span"}
_INLINE_TAGS |= {"strong", "sub", "sup", "u"}
_PICTURE = re.compile(r"!\[[^\[\]\n]{0,500}\]\([^()\s]{0,2000}\)")
_LINK_TARGET = re.compile(r"(?<=\])\(https?://[^()\s]{0,2000}\)")
_PREFORMATTED = re.compile(r"<pre\b[^<>]{0,500}>.*?(?:</pre\s*>|\Z)", re.DOTALL | re.IGNORECASE)
# Three words or more from the start of a line, with none of the marks of a program.
_PROSE = re.compile(
    r"(?m)(?:^|(?<=```)|(?<=<!--)|(?<=>))[ \t]*"
    r"([^\W\d_][\w'’,]*(?: [^\s=<>(){}\[\];`]+){2,}?) *(?=$|```|-->|</)"
)
# Each is swapped for a mark of the same length, so that places in the reply stay as they are.
_ENTITIES = {"&quot;": '"', "&ldquo;": "“", "&rdquo;": "”", "&#39;": "'", "&#x27;": "'"}
_ENTITIES |= {"&apos;": "'", "&rsquo;": "’", "&nbsp;": " ", "&amp;": "&"}


def visible_text(reply: str) -> str:
    """Returns the reply with `GAP` or `JOIN` in place of each character that a reader
    does not see.
    """
    text = reply.replace(GAP, " ").replace(JOIN, " ")
    for hidden in (_CODE, _COMMENT, _SAVED_REASONING, _UNSEEN_ELEMENT, _PICTURE):
        text = hidden.sub(lambda found: GAP * len(found[0]), text)
    text = _LINK_TARGET.sub(lambda found: JOIN * len(found[0]), text)
    text = _TAG.sub(_in_place_of_tag, text)
    for entity, character in _ENTITIES.items():
        text = text.replace(entity, character.ljust(len(entity), JOIN))
    return text


def prose_set_apart(reply: str) -> Iterator[tuple[int, int]]:
    """Yields the place of each line of plain prose within a code block or a comment."""
    for pattern in (_CODE, _COMMENT, _PREFORMATTED):
        for block in pattern.finditer(reply):
            yield from (line.span(1) for line in _PROSE.finditer(reply, *block.span()))
        reply = pattern.sub(lambda found: GAP * len(found[0]), reply)


def _in_place_of_tag(tag: re.Match[str]) -> str:
    mark = JOIN if tag[1].lower() in _INLINE_TAGS else GAP
    return mark * len(tag[0])
