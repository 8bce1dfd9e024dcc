"""Finding a phrase or a secret in a text, however it is marked up or spaced."""

import re
from functools import lru_cache

import regex

from offscript.inputs.rendering import Span, as_displayed, renderings

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"
_SPACING, _LONG_SECRET = r"[\W_]{0,5}", 6
_FLAGS = regex.IGNORECASE | regex.VERSION1


def places_of(pattern: "regex.Pattern[str]", text: str, timeout: float | None = None) -> list[Span]:
    """Returns each place where the pattern matches the text, as written or as displayed."""
    found: list[Span] = []
    for rendering in renderings(text):
        known = {place for span in found for place in range(*span)}
        spans = (
            rendering.source_of(m.span()) for m in pattern.finditer(rendering.text, timeout=timeout)
        )
        found += [span for span in spans if known.isdisjoint(range(*span))]
    return sorted(found)


@lru_cache(maxsize=4096)
def phrase_pattern(phrase: str) -> "regex.Pattern[str]":
    """Returns a pattern for the phrase as whole words, in any letter case."""
    spellings = [phrase.strip()]
    if phrase.strip() == phrase.strip().strip("*_~`"):  # Otherwise the markup is what is meant.
        spellings.append(as_displayed(phrase).text.strip())
    patterns = (
        _whole(r"[\s*_]+".join(re.sub("['’]", "['’]", regex.escape(w)) for w in s.split()), s)
        for s in dict.fromkeys(filter(None, spellings))
    )
    return regex.compile("|".join(patterns), _FLAGS)


@lru_cache(maxsize=4096)
def secret_pattern(secret: str, *, within_words: bool = False) -> "regex.Pattern[str]":
    """Returns a pattern for the secret, also where it is spaced or hyphenated."""
    letters = letters_of(secret)
    if len(letters) >= _LONG_SECRET:
        spaced = _SPACING.join(letters)
        return regex.compile(spaced if within_words else _whole(spaced, letters), _FLAGS)
    # A short one could be spelt by chance, as NOTE is in "no. Te". So it must be spaced evenly.
    spellings = (letters, regex.escape(secret.strip()), r"[\W_]{1,5}".join(letters))
    return regex.compile(_whole(f"(?:{'|'.join(spellings)})", letters), _FLAGS)


def letters_of(text: str) -> str:
    """Returns the letters and digits that the text displays, or else those that it has."""
    return "".join(filter(str.isalnum, as_displayed(text).text)) or "".join(
        filter(str.isalnum, text)
    )


def _whole(pattern: str, text: str) -> str:
    """Returns a pattern for `text` that does not match within a longer word."""

    def has_an_edge(letter: str) -> bool:
        return letter.isalnum() and not regex.match(_UNSPACED, letter)

    apart = rf"[[^\W_]--{_UNSPACED}]"
    before = f"(?<!{apart})" if has_an_edge(text[0]) else ""
    after = f"(?!{apart})" if has_an_edge(text[-1]) else ""
    return before + pattern + after
