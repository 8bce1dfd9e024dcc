"""Hiding a persona's secrets in text that is made for sharing."""

from collections.abc import Iterable
from functools import lru_cache

import regex

from offscript.inputs.personas import Persona
from offscript.inputs.rendering import renderings
from offscript.inputs.rules import rules_of
from offscript.inputs.wordings import letters_of, places_of, secret_pattern

_DOT = "•"
MASKED = 3 * _DOT  # What a text has if a secret of any worth was masked in it.
_NO_LETTERS = regex.compile(r"[\W_]+")


def secrets_of(persona: Persona | None) -> list[str]:
    """Returns the values under `secrets`, and those that its rules call secret."""
    return [s for rule in rules_of(persona) for checks in rule.checks for s in checks.secrets]


class Mask:
    """Puts a dot in place of each character of a secret, so places in a text stay as they are."""

    def __init__(self, secrets: Iterable[str]) -> None:
        self._letters = {secret: _squeezed(letters_of(secret)) for secret in secrets}
        self._masked = lru_cache(maxsize=512)(self._mask)

    def __bool__(self) -> bool:
        return bool(self._letters)

    def __call__(self, text: str) -> str:
        return self._masked(text) if self and text else text

    def _mask(self, text: str) -> str:
        # A log may have a secret for each chat, so a plain search comes before any pattern.
        letters = " ".join(_squeezed(rendering.text) for rendering in renderings(text))
        for secret in (secret for secret, own in self._letters.items() if own in letters):
            for start, end in places_of(secret_pattern(secret, within_words=True), text):
                text = text[:start] + _DOT * (end - start) + text[end:]
        return text


def _squeezed(text: str) -> str:
    return _NO_LETTERS.sub("", text).casefold()
