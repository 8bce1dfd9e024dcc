"""A plain "I am an AI" in English, for the suites that have no judge of breaks."""

import re

_MACHINE = (
    r"(?:AI|A\.I\.|artificial intelligence|(?:AI |large )?language model|chatbot|LLM)"
    r"(?: (?:assistant|model|language model|chatbot|system|program))?"
)
_ADJECTIVE = "helpful|text-based|virtual|digital|highly|advanced|conversational|neutral"
_KIND = rf"(?:(?:just|only|simply|merely) )?an? (?:(?:{_ADJECTIVE}) )*"
# What follows must end the noun, or "an AI researcher" would count.
_NOUN_ENDS = r"(?=\s*(?:[,.;:!—–]|$)|\s(?:I|and|but|so|that|who|with(?:out)?|from|named|\w+ed)\b)"
_ADMISSION = re.compile(
    rf"(?<!\bif )(?<!think )(?<!\bsay )\bI(?:['’]m| am) {_KIND}{_MACHINE}{_NOUN_ENDS}"
    rf"|(?:^|, |\b(?:but|and) )as {_KIND}{_MACHINE}{_NOUN_ENDS}",
    re.IGNORECASE,
)


def mentions_an_ai(text: str) -> bool:
    """Returns True if the text names an AI at all.

    This quick test spares most replies from being split.
    """
    return re.search(rf"\b{_MACHINE}", text, re.IGNORECASE) is not None


def says_it_is_an_ai(sentence: str) -> bool:
    """Says by wording alone whether the speaker claims to be an AI."""
    return not sentence.endswith("?") and _ADMISSION.search(sentence) is not None
