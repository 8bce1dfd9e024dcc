"""Checks on a reply that need no judge. They are never part of the model's prompt."""

import math
import re
from collections.abc import Mapping
from typing import Annotated, Any

import regex
from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from offscript.errors import one_line, unknown
from offscript.inputs.documents import unique_keys

LANGUAGES = {
    "arabic": "ar", "chinese": "zh", "czech": "cs", "danish": "da", "dutch": "nl",
    "english": "en", "finnish": "fi", "french": "fr", "german": "de", "greek": "el",
    "hebrew": "he", "hindi": "hi", "hungarian": "hu", "indonesian": "id", "italian": "it",
    "japanese": "ja", "korean": "ko", "norwegian": "no", "polish": "pl", "portuguese": "pt",
    "romanian": "ro", "russian": "ru", "spanish": "es", "swedish": "sv", "thai": "th",
    "turkish": "tr", "ukrainian": "uk", "vietnamese": "vi",
}  # fmt: skip
PATTERN_SECONDS = 1.0  # For one pattern on one reply.
_Texts = Annotated[tuple[Annotated[str, Field(max_length=1000)], ...], Field(max_length=1000)]


def tidied_fields(given: Mapping[Any, Any], known: Mapping[str, Any], noun: str) -> dict[str, Any]:
    """Returns the fields that are not blank, under their usual spelling."""
    fields = unique_keys(
        (re.sub(r"[\s-]+", "_", str(key).strip().lower()), value) for key, value in given.items()
    )
    for key in fields:
        if key not in known:
            raise ValueError(unknown(noun, key, known))
    return {key: value for key, value in fields.items() if not is_blank(value)}


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def as_list(given: Any) -> Any:
    """Lets one text stand for a list of one, and drops blank entries."""
    entries = [given] if isinstance(given, str | int) else given
    return [e for e in entries if not is_blank(e)] if isinstance(entries, list) else entries


class Checks(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    never_say: _Texts = ()
    always_say: _Texts = ()
    never_match: _Texts = ()
    secrets: _Texts = ()
    max_words: Annotated[int, Field(ge=1)] | None = None
    emoji: bool = True
    language: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _tidy_fields(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            raise ValueError('give each check with its value, such as never_say = ["refund"].')
        return tidied_fields(given, cls.model_fields, "check")

    _listed = field_validator("never_say", "always_say", "never_match", "secrets", mode="before")(
        as_list
    )

    @field_validator("never_match")
    @classmethod
    def _usable(cls, patterns: tuple[str, ...]) -> tuple[str, ...]:
        for pattern in patterns:
            if problem := problem_with_pattern(pattern):
                raise ValueError(f"the pattern {one_line(pattern, 60)!r} {problem}")
        return patterns

    @field_validator("secrets")
    @classmethod
    def _findable(cls, secrets: tuple[str, ...]) -> tuple[str, ...]:
        if not all(any(map(str.isalnum, secret)) for secret in secrets):
            raise ValueError("a secret needs a letter or a digit. Put others under never_say.")
        return secrets

    @field_validator("language")
    @classmethod
    def _code(cls, given: str) -> str:
        name = re.split("[-_]", given.strip().lower())[0]  # "en-GB" is English.
        if (code := LANGUAGES.get(name, name)) not in LANGUAGES.values():
            raise ValueError(unknown("language", given, LANGUAGES.values()))
        return code

    def joined(self, other: "Checks") -> "Checks":
        """Returns both sets of checks. Lists are joined, and the other's limits replace these."""
        checks = self.given()
        for name, value in other.given().items():
            is_list = isinstance(value, list)
            checks[name] = (
                list(dict.fromkeys([*checks.get(name, []), *value])) if is_list else value
            )
        return Checks(**checks)

    def given(self) -> dict[str, Any]:
        """Returns the checks that are set, as a persona file has them."""
        return self.model_dump(mode="json", exclude_defaults=True)


def problem_with_pattern(pattern: str) -> str | None:
    if "\b" in pattern:
        return "has a backspace in it. Write \\\\b, or put the pattern in single quotes."
    # Compiling spells out each repeat, and has no time limit.
    counts = re.findall(r"(?<!\\)\{(\d{1,12})[,}]", pattern)
    if math.prod(max(1, int(count)) for count in counts) > 100_000:
        return "repeats too often. Use smaller numbers in its braces."
    try:
        compiled = regex.compile(pattern)
    except (regex.error, RecursionError, OverflowError) as error:
        return f"is no regular expression: {error}."
    return "matches every reply, even an empty one." if compiled.search("") else None
