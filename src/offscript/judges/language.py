"""Telling text that the local judges cannot read."""

import re
from functools import cache
from typing import Any

_LEAST_LETTERS = 25
_SURE = 0.99


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def is_foreign(text: str) -> bool:
    """Plainly not English. Short text in Latin letters gets the benefit of the doubt."""
    letters = re.findall(r"[^\W\d_]", text[:2000])
    if 2 * sum(letter > "\u024f" for letter in letters) > len(letters):
        return True
    words = re.findall(r"[a-z]+", text[:2000].lower())
    common = sum(word in ("the", "and", "you", "of", "that", "my", "it", "with") for word in words)
    if len(letters) < _LEAST_LETTERS or common > len(words) / 20:
        return False
    language, chance = _identifier().classify(text[:2000].lower())
    return bool(language != "en" and chance > _SURE)
