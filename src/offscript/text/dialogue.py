"""Finding the quoted speech in a reply."""

import re
from typing import NamedTuple

from offscript.text.markup import GAP, JOIN

# Speech that goes on in the next paragraph, or is cut off, has no closing mark.
_QUOTE = re.compile(
    rf"(?<!\d)[\"“„][^\"“”\n{GAP}]{{1,3000}}(?:[\"”“]|(?=[\n{GAP}])|\Z)"
    r"|«[^«»\n]{1,3000}»|「[^「」\n]{1,3000}」"
    r"|(?:^|(?<=[,:.*a-z] ))['‘][A-Z][^\n]{1,500}?[.,!?…—]['’](?!\w)",
    re.MULTILINE,
)
_SHORT_TAG = re.compile(r" +(?:[\w'’-]+ ){1,2}[\w'’-]+[.,]")  # As in '"Sit!" Mara said.'
_FEW_WORDS = 4


class Quote(NamedTuple):
    start: int
    end: int
    ends_a_sentence: bool  # No tag such as "she said" follows it.


def quotes_in(text: str) -> list[Quote]:
    """Finds quoted speech.

    A few quoted words within a sentence, such as a title, are not speech.
    """
    found = []
    for quote in _QUOTE.finditer(text):
        before = text[max(0, quote.start() - 80) : quote.start()].replace(JOIN, "")
        after = text[quote.end() : quote.end() + 80].replace(JOIN, "")
        words, runs_on = quote[0][1:].rstrip("\"”“»」'’ "), re.match(r" +[a-z]", after)
        is_a_phrase = len(words.split()) <= _FEW_WORDS and words[-1:].isalnum()
        if is_a_phrase and (runs_on or re.search(r"\w *\Z", before)):
            continue
        ended = words.endswith((".", "!", "?", "…", "。", "！", "？"))  # noqa: RUF001
        tagged = runs_on or (not words.endswith(".") and _SHORT_TAG.match(after))
        found.append(Quote(*quote.span(), ends_a_sentence=ended and not tagged))
    return found
