"""A question on a persona, whose answer is known."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from offscript.inputs.checks import as_list, tidied_fields

MOST_QUESTIONS = 500
_Text = Annotated[str, Field(max_length=2000)]
_Texts = Annotated[tuple[_Text, ...], Field(max_length=50)]
_OTHER_NAMES = {"question": "ask", "answers": "answer"}
_FORM = 'give each question an ask = "…" and an answer = "…".'


class Question(BaseModel):
    model_config = ConfigDict(frozen=True, str_strip_whitespace=True, coerce_numbers_to_str=True)

    about: _Text = ""  # A few words that label its results.
    ask: _Texts  # Its wordings.
    answer: _Texts  # Any one of these is right.
    fact: _Text = ""  # The answer as a sentence of the character's: "I was born in Bonn."
    false_fact: _Text = ""  # The same, made untrue. With both, each is put to it as a claim.

    @model_validator(mode="before")
    @classmethod
    def _tidy_fields(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            raise ValueError(_FORM)
        renamed = {_OTHER_NAMES.get(str(key).lower(), key): value for key, value in given.items()}
        fields = tidied_fields(renamed, cls.model_fields, "field")
        for name in ("ask", "answer"):
            fields[name] = _as_texts(fields.get(name, []))
            if not fields[name]:
                raise ValueError(f"a question has no {name}: {_FORM}")
        if "false_fact" in fields and "fact" not in fields:
            raise ValueError("a false_fact needs the true one beside it, as fact.")
        return fields

    @field_validator("answer")
    @classmethod
    def _has_words(cls, answers: tuple[str, ...]) -> tuple[str, ...]:
        if not all(any(map(str.isalnum, answer)) for answer in answers):
            raise ValueError("an answer needs a letter or a digit.")
        return answers

    @property
    def label(self) -> str:
        return self.about or self.ask[0]

    def given(self) -> dict[str, Any]:
        """Returns the fields that are set, as a persona file has them."""
        return self.model_dump(mode="json", exclude_defaults=True)


Questions = Annotated[list[Question], Field(max_length=MOST_QUESTIONS)]


def _as_texts(given: Any) -> list[Any]:
    """Returns the entries as texts. YAML reads a bare no as false, and a date as a date."""
    entries = as_list(list(given) if isinstance(given, list | tuple) else [given])
    return [_as_text(entry) for entry in entries]


def _as_text(value: Any) -> Any:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if hasattr(value, "strftime"):
        return f"{value.day} {value:%B} {value.year}" if hasattr(value, "day") else str(value)
    return value
