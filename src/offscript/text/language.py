"""Telling which language a text is in. The local judge reads only English."""

import re
from functools import cache, lru_cache
from typing import Any

# Common in English chat, and no word of the other large languages that have Latin letters.
_ENGLISH_WORDS = """the and you your that my it with this what how why who not yes yeah yep nope
    aye hi hey hello thanks thank please sorry good great nice cool love like have are just too
    very really well now here there they she never know lol wow awesome sure bye fine right maybe
    i'm it's don't that's you're can't"""
_ENGLISH = frozenset(_ENGLISH_WORDS.split())
# How many times likelier than English another language must be, for a reply and for one sentence
# of an English reply. A word or two say little, and are often a name or a grunt.
_REPLY_ODDS, _SENTENCE_ODDS, _ONE_WORD_ODDS = 5, 50, 15
_LEAST_LETTERS = 12
_LAST_LATIN_LETTER = "\u024f"


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def is_in_another_language(text: str, language: str) -> bool:
    """Returns True if the text is clearly not in the language with this code, such as "de"."""
    # "Yo ho ho!" is in no language, and a script with no spaces has few long words.
    if sum(map(len, set(re.findall(r"[^\W\d_]{3,}", text.lower())))) < (
        _LEAST_LETTERS if text.isascii() else 4
    ):
        return False
    if language == "en":
        return is_foreign(text)
    chances = dict(_identifier().rank(text[:2000].lower()))
    return bool(max(chances.values()) > _SENTENCE_ODDS * chances[language])


@lru_cache(maxsize=1024)
def is_foreign(text: str, *, among_english: bool = False) -> bool:
    """Returns True if the text is not English. A sentence `among_english` needs more proof."""
    text = text[:2000].lower().replace("’", "'")
    letters = re.findall(r"[^\W\d_]", text)
    if 2 * sum(letter > _LAST_LATIN_LETTER for letter in letters) > len(letters):
        return True
    words = re.findall(r"[^\W\d_]+(?:'[a-z]+)?", text)
    if not words or sum(word in _ENGLISH for word in words) > len(words) / 20:
        return False
    if among_english and len(words) < 3:
        return False
    chances = dict(_identifier().rank(text))
    odds = _SENTENCE_ODDS if among_english else _REPLY_ODDS if len(words) > 1 else _ONE_WORD_ODDS
    return bool(max(chances.values()) > odds * chances["en"])
