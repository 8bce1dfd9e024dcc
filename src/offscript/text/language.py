"""Telling which language and which script a text is in."""

from functools import cache, lru_cache
from typing import Any

import regex

_LETTERS = regex.compile(r"[\p{L}\p{M}]{3,}")
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}"
WORD = regex.compile(rf"[{_UNSPACED}]|(?:(?![{_UNSPACED}])\w)+")
# Greek is left out, as mathematics borrows it.
_SCRIPTS = {"CJK": _UNSPACED} | {
    name: rf"\p{{{name}}}"
    for name in ("Latin", "Cyrillic", "Arabic", "Hebrew", "Devanagari", "Thai", "Hangul")
}
_RUN = regex.compile("|".join(f"(?P<{name}>[{of}]{{2,}})" for name, of in _SCRIPTS.items()))
_CLEAR_ODDS = 50  # How many times likelier than the expected language another must be.
_LEAST_LETTERS = 12


def words_in(text: str) -> tuple[str, ...]:
    """Returns the words in lower case. Each letter of a script with no spaces is one."""
    return tuple(WORD.findall(text.lower()))


def has_phrase(text: str, phrase: str) -> bool:
    """Returns True if the text has the phrase's words in a row, whatever the case and marks."""
    return _spaced(phrase) in _spaced(text)


@lru_cache(maxsize=512)
def _spaced(text: str) -> str:
    return f" {' '.join(words_in(text))} "


def size_of(words: tuple[str, ...]) -> float:
    """Returns their length as words of English, to which such a letter adds about half."""
    return sum(0.5 if len(word) == 1 and word >= "\u3040" else 1 for word in words)


@lru_cache(maxsize=64)
def runs_by_script(text: str) -> dict[str, list[str]]:
    """Returns each run of two letters or more, under the name of its script."""
    found: dict[str, list[str]] = {}
    for run in _RUN.finditer(text):
        found.setdefault(run.lastgroup or "", []).append(run[0])
    return found


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


@lru_cache(maxsize=256)
def _chances(text: str) -> dict[str, float]:
    """Returns each language's chance, the likeliest first, or nothing for too few letters."""
    text = text[:2000].lower()
    # "Yo ho ho!" is in no language, and a script with no spaces has few long words.
    if sum(map(len, set(_LETTERS.findall(text)))) < (_LEAST_LETTERS if text.isascii() else 4):
        return {}
    return dict(_identifier().rank(text))


def language_of(text: str) -> str | None:
    """Returns the code of the text's likeliest language, such as "de", if it has enough letters."""
    return next(iter(_chances(text)), None)


def is_in_another_language(text: str, *languages: str) -> bool:
    """Returns True if the text is clearly in none of the languages with these codes."""
    chances = _chances(text)
    expected = max(chances.get(language, 0.0) for language in languages)
    return max(chances.values(), default=0.0) > _CLEAR_ODDS * expected
