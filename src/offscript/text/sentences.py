"""Splitting a reply into the sentences that judges rate."""

import re
from collections.abc import Iterator

from syntok import segmenter

Span = tuple[int, int]

# A line break ends a sentence, as in lists and verse, unless the next line plainly carries it on.
_BLOCK = re.compile(r"[^\n]+(?:(?<![.!?])\n[ \t]*[a-z][^\n]*)*")
_LIST_MARK = re.compile(r"\s*(?:[-*•#>]+|\d{1,2}[.)])\s+")
# Chinese and Japanese, Arabic and Urdu, the scripts of India, Armenian, Ethiopic, Burmese, Khmer.
_OTHER_ENDS = "。！？｡؟۔।॥։።፧။។"  # noqa: RUF001
_CLOSERS = "\"'”’»)\\]」』）】》*_"  # noqa: RUF001
_ENDED = re.compile(rf"[.!?…{_OTHER_ENDS}][{_CLOSERS}]*\Z")
_CASELESS = "\u0590-\u1cff\u3040-\ud7af"  # From Hebrew to Korean.
_UNCAPITALISED = re.compile(
    r"(?:(?<![\w.])([a-z]{2,})(?:\.|[!?]+)(?=\s+[a-z])"
    r"|(?<=\w) [.!?]+(?=\s+\w)"  # As some corpora space it: "hi there . how are you ?"
    rf"|(?<=[{_CASELESS}])[.!?]+[{_CLOSERS}]*(?=\s)"
    rf"|[{_OTHER_ENDS}]+[{_CLOSERS}]*)(\s*)"
)


def split_sentences(text: str) -> list[Span]:
    """Returns where each sentence starts and ends.

    Rules, bullets and lone emoji are not sentences.
    """
    spans: list[Span] = []
    for block in _BLOCK.finditer(text):
        mark = _LIST_MARK.match(block[0])
        offset = block.start() + (mark.end() if mark else 0)
        plain = text[offset : block.end()].replace("*", " ")  # Emphasis hides a full stop.
        for paragraph in segmenter.analyze(plain):
            for sentence in paragraph:
                if tokens := [token for token in sentence if token.value]:
                    start = offset + tokens[0].offset
                    end = offset + tokens[-1].offset + len(tokens[-1].value)
                    while start > (spans[-1][1] if spans else 0) and text[start - 1] == "*":
                        start -= 1
                    while text[end : end + 1] == "*":
                        end += 1
                    spans += _split_further(text, start, end)
    return [(start, end) for start, end in spans if any(map(str.isalnum, text[start:end]))]


def _split_further(text: str, start: int, end: int) -> Iterator[Span]:
    """Splits at the sentence ends that the segmenter misses.

    The segmenter needs a capital to start a sentence, which chat and Chinese do without.
    """
    for gap in _UNCAPITALISED.finditer(text, start, end):
        if gap[1] not in segmenter.State.abbreviations:
            yield start, gap.start(2)
            start = gap.end()
    yield start, end


def is_complete(sentence: str) -> bool:
    return _ENDED.search(sentence) is not None
