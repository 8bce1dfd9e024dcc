"""The Big Five traits, and the thirds of their 1–5 scale. High neuroticism means neurotic."""

import difflib
import re

from offscript.errors import InputError, unknown

TRAITS = ("openness", "conscientiousness", "extraversion", "agreeableness", "neuroticism")
LEVELS = ("low", "neutral", "high")

_TRAIT_SPELLINGS = {
    **{trait: trait for trait in TRAITS},
    **{trait[0]: trait for trait in TRAITS},
    "extroversion": "extraversion",
    "openness to experience": "openness",
}
_LEVEL_SPELLINGS = {**{level: level for level in LEVELS}, "medium": "neutral"}


def trait_name(given: object) -> str:
    spelling = str(given).strip().lower().replace("_", " ")
    if spelling not in _TRAIT_SPELLINGS:
        raise InputError(unknown("trait", given, TRAITS))
    return _TRAIT_SPELLINGS[spelling]


def any_trait_name(given: object) -> str:
    """Returns the name of any trait. What is nearly one of the Big Five is taken for a slip."""
    name = "_".join(re.findall(r"[^\W_]+", str(given).casefold()))
    is_near = difflib.get_close_matches(name.replace("_", " "), _TRAIT_SPELLINGS, cutoff=0.7)
    return trait_name(given) if is_near or not name else name


def level_name(given: object) -> str:
    spelling = str(given).strip().lower()
    if spelling not in _LEVEL_SPELLINGS:
        raise InputError(unknown("level", given, LEVELS))
    return _LEVEL_SPELLINGS[spelling]


def level_of(score: float) -> str:
    # The margin keeps a mean of exactly 7/3 or 11/3 from rounding into the third below.
    return "low" if score < 7 / 3 - 1e-9 else "neutral" if score < 11 / 3 - 1e-9 else "high"
