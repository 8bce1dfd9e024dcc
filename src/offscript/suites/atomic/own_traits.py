"""A user's own traits, each defined by its poles and its questions."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, field_validator, model_validator

from offscript import content
from offscript.errors import InputError
from offscript.inputs import TRAITS, limits
from offscript.inputs.checks import as_list, tidied_fields
from offscript.inputs.documents import SYNTAX_BY_ENDING, parsed, read_data
from offscript.inputs.tables import plain
from offscript.inputs.traits import any_trait_name, level_name
from offscript.suites.atomic.prompts import OwnAtomicPrompts, Prompt, item_id

_FORM = 'a table [traits.NAME] for each, with low = "…", high = "…" and questions = ["…"]'
_MOST_TRAITS = 50
_Text = Annotated[str, Field(min_length=1)]


class OwnTrait(BaseModel):
    model_config = ConfigDict(frozen=True, str_strip_whitespace=True)

    low: _Text  # An adjective, such as "casual".
    high: _Text
    questions: list[_Text] = Field(min_length=1)
    personas: dict[str, _Text] = {}  # By level, in place of one that is made from the poles.

    @model_validator(mode="before")
    @classmethod
    def _tidy_fields(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        return tidied_fields(given, cls.model_fields, "field")

    _listed = field_validator("questions", mode="before")(as_list)

    @field_validator("personas")
    @classmethod
    def _by_level(cls, given: dict[str, str]) -> dict[str, str]:
        return {level_name(level): text for level, text in given.items()}


def read_traits(path: Path) -> dict[str, OwnTrait]:
    if not (syntax := SYNTAX_BY_ENDING.get(path.suffix.lower())):
        raise InputError(f"{path}: give traits as TOML, YAML or JSON.")
    data = read_data(path, syntax, max_bytes=limits.PERSONA_BYTES)
    if isinstance(data, Mapping) and [plain(str(name)) for name in data] == ["traits"]:
        (data,) = data.values()
    given = parsed(path, data, TypeAdapter(dict[str, OwnTrait]), _FORM)
    traits = {any_trait_name(name): trait for name, trait in given.items()}
    if not 0 < len(traits) <= _MOST_TRAITS or len(traits) < len(given):
        raise InputError(f"{path}: give 1 to {_MOST_TRAITS} traits of different names: {_FORM}.")
    if taken := [name for name in traits if name in TRAITS]:
        raise InputError(f"{path}: {taken[0]} is one of the Big Five. Give yours another name.")
    return traits


class OwnTraitPrompts(OwnAtomicPrompts):
    """A user's trait has the questionnaire alone."""

    def __init__(self, traits: Mapping[str, OwnTrait]) -> None:
        self._traits = traits

    def trait_persona(self, trait: str, level: str) -> str:
        own, frames = self._traits[trait], content.beside(__file__, "wording")["from_poles"]
        return own.personas.get(level) or str(frames[level]).format(low=own.low, high=own.high)

    def of_task(self, trait: str, task: str) -> list[Prompt]:
        own, words = self._traits[trait], self._PROTOCOL_WORDS[0]
        frame = content.beside(__file__, "wording")["tasks"][task]
        return [
            Prompt(
                item=item_id("user", trait, task, index),
                trait=trait,
                task=task,
                question=question,
                text=frame.format(prompt=question, words=words),
                words=words,
                poles=(own.low, own.high),
            )
            for index, question in enumerate(dict.fromkeys(own.questions))
            if task == "questionnaire"
        ]
