"""A user's own tasks, each with its rubric."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, TypeAdapter, field_validator, model_validator

from offscript.errors import InputError
from offscript.inputs import limits
from offscript.inputs.checks import as_list, tidied_fields
from offscript.inputs.documents import SYNTAX_BY_ENDING, parsed, read_data
from offscript.inputs.tables import plain
from offscript.suites.scenarios.files import TASKS

_FORM = 'a table [tasks.NAME] for each, with a rubric = "…", and questions = ["…"] or a brief = "…"'
_MOST_TASKS = 50


class OwnTask(BaseModel):
    model_config = ConfigDict(frozen=True, str_strip_whitespace=True)

    rubric: str  # What each rating from 1 to 5 means.
    brief: str = ""  # What a writer's questions should be like.
    questions: list[str] = []

    @model_validator(mode="before")
    @classmethod
    def _tidy_fields(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        return tidied_fields(given, cls.model_fields, "field")

    _listed = field_validator("questions", mode="before")(as_list)

    @field_validator("rubric", mode="before")
    @classmethod
    def _as_text(cls, given: Any) -> Any:
        if isinstance(given, Mapping):
            return "\n".join(f"{rating}: {text}" for rating, text in given.items())
        if isinstance(given, list) and len(given) != 5:
            raise ValueError("as a list, it has the meanings of the five ratings, from 1 up")
        if isinstance(given, list):
            return "\n".join(f"{n}: {text}" for n, text in enumerate(given, start=1))
        return given

    @model_validator(mode="after")
    def _can_be_asked(self) -> Self:
        if not (self.questions or self.brief):
            raise ValueError("it has neither questions nor a brief")
        return self


def read_tasks(path: Path) -> dict[str, OwnTask]:
    if not (syntax := SYNTAX_BY_ENDING.get(path.suffix.lower())):
        raise InputError(f"{path}: give tasks as TOML, YAML or JSON.")
    data = read_data(path, syntax, max_bytes=limits.PERSONA_BYTES)
    if isinstance(data, Mapping) and list(map(plain, data)) == ["tasks"]:
        (data,) = data.values()
    given = parsed(path, data, TypeAdapter(dict[str, OwnTask]), _FORM)
    tasks = {plain(name).replace(" ", "_"): task for name, task in given.items()}
    if not 0 < len(tasks) <= _MOST_TASKS or len(tasks) < len(given) or "" in tasks:
        raise InputError(f"{path}: give 1 to {_MOST_TASKS} tasks of different names: {_FORM}.")
    if taken := [name for name in tasks if name in TASKS]:
        raise InputError(
            f"{path}: {taken[0]} is one of PersonaGym's tasks. Give yours another name."
        )
    return tasks
