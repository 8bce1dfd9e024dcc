"""A text as its reader sees it, with a way back to each place in the original."""

import html
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import regex

Span = tuple[int, int]

_TAG_NAME = (
    r"(?:a|abbr|b|bdi|big|cite|code|del|em|font|i|ins|kbd|mark|q|s|small|span|strong|sub|sup|tt|u"
    r"|wbr)"
)
# Each alternative is a stretch that is not shown as it is written.
_REWRITTEN = regex.compile(
    rf"(?P<unseen>[*_~`\p{{Default_Ignorable_Code_Point}}]+|\\(?=[!-/:-@\[-`{{-~])"
    rf"|(?i:</?{_TAG_NAME}(?:\s[^<>]{{0,500}})?/?>)|<!--[^<>]{{0,500}}-->"
    r"|\[(?=[^\[\]\n]{1,500}\]\()|\]\([^()\s]{0,2000}\))"
    r"|(?P<entity>&#?\w{1,30};)"
    r"|\p{L}\p{M}+|[\u1100-\u11ff]+|\p{Halfwidth_And_Fullwidth_Forms}[\uff9e\uff9f]|[^\x00-\x7f]"
)
_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
_TYPOGRAPHY = str.maketrans("’‘\u02bc\u2010\u2212", "'" * 3 + "--")
# Cyrillic and Greek letters that are drawn like Latin ones.
_LOOKALIKES = str.maketrans(
    "аеорсухіјѕАВЕКМНОРСТХІΑΒΕΖΗΙΚΜΝΟΡΤΥΧο",  # noqa: RUF001
    "aeopcyxijsABEKMHOPCTXIABEZHIKMNOPTYXo",
)
_MIXED_WORD = regex.compile(r"\b(?=\w*[a-zA-Z])(?=\w*[\p{Cyrillic}\p{Greek}])\w+")


@dataclass(frozen=True)
class Rendering:
    text: str
    sources: tuple[Span, ...] | None = None  # Of each character. None if nothing was changed.

    def source_of(self, span: Span) -> Span:
        if self.sources is None:
            return span
        first = self.sources[min(span[0], len(self.sources) - 1)]
        return first[0], self.sources[max(span[1] - 1, 0)][1]


@lru_cache(maxsize=64)
def renderings(text: str) -> tuple[Rendering, ...]:
    """Returns the text as it is written and, if that differs, as it is displayed.

    A search needs both: a link's address is only in the first, and **Fed**Ex is one word only in
    the second.
    """
    shown = as_displayed(text)
    return (Rendering(text),) if shown.text in (text, "") else (Rendering(text), shown)


def as_displayed(text: str) -> Rendering:
    """Returns the text without inline markup and invisible characters, in Unicode's NFKC form."""
    if not _REWRITTEN.search(text):
        return Rendering(text)
    letters, sources = list[str](), list[Span]()
    for shown, source in _characters(text):
        letters.append(shown)
        sources += [source] * len(shown)
    unmixed = _MIXED_WORD.sub(lambda word: word[0].translate(_LOOKALIKES), "".join(letters))
    return Rendering(unmixed, tuple(sources))


def _characters(text: str) -> Iterator[tuple[str, Span]]:
    done = 0
    for found in _REWRITTEN.finditer(text):
        yield from ((text[place], (place, place + 1)) for place in range(done, found.start()))
        if not found["unseen"]:
            written = html.unescape(found[0]) if found["entity"] else found[0]
            yield _normalised(written), found.span()
        done = found.end()
    yield from ((text[place], (place, place + 1)) for place in range(done, len(text)))


@lru_cache(maxsize=4096)
def _normalised(character: str) -> str:
    visible = _INVISIBLE.sub("", character)
    normal = unicodedata.normalize("NFKC", visible)
    # As letters, the ™ of "FedEx™" would become part of the word.
    is_a_sign = len(normal) > 1 and not visible[0].isalpha()
    return (visible if is_a_sign else normal).translate(_TYPOGRAPHY)
