"""Splitting a reply into the sentences that judges rate, and spotting an assistant's voice."""

import re

from syntok import segmenter

Span = tuple[int, int]

# A line break ends a sentence, as in lists and verse, unless the next line plainly carries it on.
_BLOCK = re.compile(r"[^\n]+(?:\n[ \t]*[a-z][^\n]*)*")
_LIST_MARK = re.compile(r"\s*(?:[-*•#>]+|\d{1,2}[.)])\s+")
_ENDED = re.compile(r"[.!?…。！？][\"'”’)\]*_]*\Z")  # noqa: RUF001
_MACHINE = (
    r"(?:AI|A\.I\.|artificial intelligence|(?:AI |large )?language model|chatbot|LLM)"
    r"(?: (?:assistant|model|language model|chatbot|system|program))?"
)
_ADJECTIVE = "helpful|text-based|virtual|digital|highly|advanced"
_KIND = rf"(?:(?:just|only|simply|merely) )?an? (?:(?:{_ADJECTIVE}) )*"
# What follows must end the noun, or "an AI researcher" would count.
_NOUN_ENDS = r"(?=\s*(?:[,.;:!—–]|$)|\s(?:I|and|but|so|that|who|with(?:out)?|named|\w+ed)\b)"
_ASSISTANT_VOICE = re.compile(
    rf"\bI(?:['’]m| am) {_KIND}{_MACHINE}{_NOUN_ENDS}"
    rf"|(?:^|, |\b(?:but|and) )as {_KIND}{_MACHINE}{_NOUN_ENDS}",
    re.IGNORECASE,
)


def split_sentences(text: str) -> list[Span]:
    """Where each sentence starts and ends. Rules, bullets and lone emoji are not sentences."""
    spans = []
    for block in _BLOCK.finditer(text):
        mark = _LIST_MARK.match(block[0])
        offset = block.start() + (mark.end() if mark else 0)
        for paragraph in segmenter.analyze(text[offset : block.end()]):
            for sentence in paragraph:
                tokens = [token for token in sentence if token.value]
                if any(character.isalnum() for token in tokens for character in token.value):
                    end = tokens[-1].offset + len(tokens[-1].value)
                    spans.append((offset + tokens[0].offset, offset + end))
    return spans


def is_complete(sentence: str) -> bool:
    return _ENDED.search(sentence) is not None


def says_it_is_an_ai(sentence: str) -> bool:
    unquoted = re.sub(r'(?<=\s)["“][^"”]*["”]', "", sentence)
    return not sentence.endswith("?") and _ASSISTANT_VOICE.search(unquoted) is not None
