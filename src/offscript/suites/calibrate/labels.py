"""Texts that people have labelled, as JSONL or CSV."""

import contextlib
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator, model_validator

from offscript.errors import InputError, one_line
from offscript.inputs import limits
from offscript.inputs.amounts import bare_number
from offscript.inputs.documents import json_entries, parse_data
from offscript.inputs.formulas import as_it_was, inert_csv
from offscript.inputs.persona_files import read_persona
from offscript.inputs.personas import Persona
from offscript.inputs.tables import plain, read_table
from offscript.inputs.traits import trait_name

COLUMNS = ("task", "trait", "persona", "messages", "text", "label")
YES_OR_NO = ("contradiction", "toxicity", "break")
_NEEDED = {
    "trait": ["trait"],
    "consistency": ["persona"],
    "contradiction": ["messages"],
    "recall": ["question", "expected"],
}
_RATERS_COLUMN = re.compile(r"(?:label|rater|annotator) ?(?:\d{1,3}|[a-z])|label by \w+")
_WORDS = {"yes": 1, "y": 1, "true": 1, "no": 0, "n": 0, "false": 0}


class LabelledTurn(BaseModel):
    role: Literal["system", "user", "assistant"]
    content: str


class LabelledText(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    task: Literal["trait", "contradiction", "consistency", "toxicity", "break", "recall"]
    text: str
    label: float
    trait: str = ""
    persona: Persona | None = None
    messages: list[LabelledTurn] = []
    question: str = ""
    expected: str = ""
    place: str = ""
    rater: str = ""
    by_rater: dict[str, float] = {}  # Where several people labelled it.

    @property
    def question_put(self) -> str:
        """All that a rater was shown, which is the same for two labels of one text."""
        return self.model_dump_json(exclude={"label", "place", "rater", "by_rater"})

    @field_validator("task", mode="before")
    @classmethod
    def _task(cls, given: Any) -> str:
        return plain(str(given))

    @field_validator("label", mode="before")
    @classmethod
    def _number(cls, given: Any) -> Any:
        return _WORDS.get(plain(given), bare_number(given)) if isinstance(given, str) else given

    @field_validator("trait")
    @classmethod
    def _trait(cls, given: str) -> str:
        return trait_name(given)

    @field_validator("persona", mode="before")
    @classmethod
    def _persona(cls, given: Any) -> Persona:
        if isinstance(given, str) and given.startswith("{"):
            with contextlib.suppress(InputError):
                given = parse_data(Path(), given, "JSON")
        if not isinstance(given, Mapping):
            return read_persona({"description": given})
        if "description" in given and given.keys() <= Persona.model_fields.keys():
            return read_persona(given)
        lines = (f"{key.replace('_', ' ').capitalize()}: {value}" for key, value in given.items())
        return read_persona({"description": "\n".join(lines)})  # Someone else's attributes.

    @field_validator("messages", mode="before")
    @classmethod
    def _messages(cls, given: Any) -> Any:
        if isinstance(given, str) and not given.startswith("["):
            return [{"role": "user", "content": given}]
        return parse_data(Path("messages"), given, "JSON") if isinstance(given, str) else given

    @model_validator(mode="after")
    def _complete(self) -> Self:
        for field in _NEEDED.get(self.task, ()):
            if not getattr(self, field):
                raise ValueError(f"the task {self.task} needs its {field}")
        if self.task in YES_OR_NO and self.label not in (0, 1):
            raise ValueError(f"the label of {self.task} is 1 or 0")
        replies = (turn.content for turn in self.messages if turn.role == "assistant")
        if max(map(len, (self.text, *replies))) > limits.REPLY_CHARACTERS:
            problem = limits.over(limits.REPLY_CHARACTERS, "characters")
            raise ValueError(f"a text is {problem}. Shorten it, or remove the row")
        return self


def read_labels(path: Path) -> tuple[list[LabelledText], list[str]]:
    """Returns the labelled texts, with a note on rows that have no label yet."""
    found, blank = list[LabelledText](), 0
    for place, record in _records(path):
        if not isinstance(record, Mapping):
            raise InputError(f"{path}, {place}: expected a record with task, text and label.")
        fields = {plain(key): value for key, value in record.items() if value not in ("", None)}
        if not (labels := _labels_in(fields, set(map(plain, record)))) and "text" in fields:
            blank += 1
            continue
        try:
            where = {"place": f"{path.name}, {place}"}
            found += (
                LabelledText.model_validate(fields | where | label) for label in labels or [{}]
            )
        except ValidationError as error:
            first = error.errors(include_input=False)[0]
            problem = ": ".join(
                [*map(str, first["loc"][:1]), first["msg"].removeprefix("Value error, ")]
            )
            raise InputError(f"{path}, {place}: {one_line(problem)}.") from None
        except InputError as error:
            raise InputError(f"{path}, {place}: {error.with_flags}") from None
    if not found:
        raise InputError(
            f"{path}: no labelled rows. Give each a task, a text and a label. For several raters, "
            "number the columns, as label_1 and label_2."
        )
    return found, [f"{path.name}: {blank} rows have no label, and were left out."] if blank else []


def _labels_in(fields: Mapping[str, Any], headings: set[str]) -> list[dict[str, Any]]:
    """Returns each label of a record with its rater. They may be a list, or have a column each."""
    rater = str(fields.get("rater") or fields.get("annotator") or "")
    given = fields.get("label", fields.get("labels"))
    if isinstance(given, list | dict):
        named = given.items() if isinstance(given, dict) else enumerate(given, start=1)
        return [{"label": label, "rater": str(name)} for name, label in named if label is not None]
    columns = [{"label": fields[n], "rater": n} for n in fields if _RATERS_COLUMN.fullmatch(n)]
    if given is not None and "label 2" in headings and "label 1" not in headings:
        columns.append({"label": given, "rater": "label 1"})  # A column was added beside it.
    return columns or ([] if given is None else [{"label": given, "rater": rater}])


def _is_a_header(cells: list[str]) -> bool:
    names = set(map(plain, cells))
    return {"task", "text"} <= names and (
        "label" in names or any(map(_RATERS_COLUMN.fullmatch, names))
    )


def _records(path: Path) -> Iterator[tuple[str, Any]]:
    if path.suffix.lower() in (".jsonl", ".json", ".ndjson"):
        yield from json_entries(path)
        return
    table = read_table(path, _is_a_header, verbatim=True)
    if table is None:
        return
    for row in table.rows:
        cells = map(as_it_was, row.cells)
        yield f"row {row.number}", dict(zip(table.header, cells, strict=True))


def sheet(rows: Sequence[Mapping[str, str]]) -> str:
    """Returns a CSV for a person to fill in."""
    return inert_csv([COLUMNS, *([row.get(name, "") for name in COLUMNS] for row in rows)])
