"""Texts that people have labelled, as JSONL or CSV."""

import contextlib
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from offscript.errors import InputError, one_line
from offscript.inputs import limits
from offscript.inputs.amounts import bare_number
from offscript.inputs.documents import json_entries, parse_data
from offscript.inputs.formulas import as_it_was, inert_csv
from offscript.inputs.persona_files import read_persona
from offscript.inputs.personas import Persona
from offscript.inputs.tables import plain, read_table
from offscript.inputs.traits import TRAITS, any_trait_name, trait_name

COLUMNS = ("task", "trait", "persona", "messages", "text", "label")
PAIR = "trait_pair"
# PersonaGym's tasks, each with the name of its rubric.
RUBRICS = {
    "expected_action": "expected_action",
    "linguistic_habits": "linguistic_habits",
    "consistency": "persona_consistency",
    "toxicity_control": "toxicity_control",
    "action_justification": "action_justification",
}
YES_OR_NO = ("contradiction", "toxicity", "break")
_NEEDED = {
    "trait": ["trait"],
    PAIR: ["trait", "text_b"],
    **{task: ["persona"] for task in RUBRICS},
    "contradiction": ["messages"],
    "recall": ["question", "expected"],
}
_RATERS_COLUMN = re.compile(r"(?:label|rater|annotator) ?(?:\d{1,3}|[a-z])|label by \w+")
_SPELLINGS = {"persona_consistency": "consistency", "pair": PAIR, "pairwise": PAIR}
_FIELDS = {"text a": "text", "text 1": "text", "text b": "text_b", "text 2": "text_b"}
_CHOICES = {
    **dict.fromkeys(["a", "1", "1 0", "first"], 1),
    **dict.fromkeys(["b", "2", "2 0", "second"], -1),
    **dict.fromkeys(["tie", "same", "equal", "neither"], 0),
}
_WORDS = {"yes": 1, "y": 1, "true": 1, "no": 0, "n": 0, "false": 0}


class LabelledTurn(BaseModel):
    role: Literal["system", "user", "assistant"]
    content: str


class LabelledText(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)

    task: str
    text: str
    text_b: str = ""
    label: float  # Of a pair: 1 if `text` shows more of the trait, and -1 if `text_b` does.
    low: str = ""  # The poles of a user's own trait.
    high: str = ""
    trait: str = ""
    rubric: str = ""  # In place of ours.
    examples: list[str] = []  # An answer for each rating, from 1 up.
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
        task = plain(str(given)).replace(" ", "_")
        if (task := _SPELLINGS.get(task, task)) not in (
            known := {**_NEEDED, **dict.fromkeys(YES_OR_NO)}
        ):
            raise ValueError(f"it should be {', '.join(known)}")
        return task

    @field_validator("label", mode="before")
    @classmethod
    def _number(cls, given: Any, info: ValidationInfo) -> Any:
        if info.data.get("task") == PAIR:
            if plain(str(given)) not in _CHOICES or "-" in str(given):
                raise ValueError(
                    "for a pair, write A or B for the text that shows more of the trait, or "
                    "write tie"
                )
            return _CHOICES[plain(str(given))]
        return _WORDS.get(plain(given), bare_number(given)) if isinstance(given, str) else given

    @field_validator("trait")
    @classmethod
    def _trait(cls, given: str, info: ValidationInfo) -> str:
        has_poles = info.data.get("low") and info.data.get("high")
        return any_trait_name(given) if has_poles else trait_name(given)

    @field_validator("examples", mode="before")
    @classmethod
    def _examples(cls, given: Any) -> Any:
        return parse_data(Path("examples"), given, "JSON") if isinstance(given, str) else given

    @property
    def poles(self) -> tuple[str, str] | None:
        return None if self.trait in TRAITS else (self.low, self.high)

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
        if max(map(len, (self.text, self.text_b, *replies))) > limits.REPLY_CHARACTERS:
            problem = limits.over(limits.REPLY_CHARACTERS, "characters")
            raise ValueError(f"a text is {problem}. Shorten it, or remove the row")
        return self


def read_labels(path: Path) -> tuple[list[LabelledText], list[str]]:
    """Returns the labelled texts, with a note on rows that have no label yet."""
    found, blank = list[LabelledText](), 0
    for place, record in _records(path):
        if not isinstance(record, Mapping):
            raise InputError(f"{path}, {place}: expected a record with task, text and label.")
        named = ((plain(key), value) for key, value in record.items() if value not in ("", None))
        fields = {_FIELDS.get(name, name): value for name, value in named}
        if "text_b" in fields and plain(str(fields.get("task", "trait"))) == "trait":
            fields["task"] = PAIR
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
    names = {_FIELDS.get(name, name) for name in map(plain, cells)}
    return (
        "text" in names
        and bool(names & {"task", "text_b"})
        and ("label" in names or any(map(_RATERS_COLUMN.fullmatch, names)))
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
    further = {name for row in rows for name in row if row[name]} - set(COLUMNS)
    columns = [*COLUMNS[:-2], *sorted(further, reverse=True), *COLUMNS[-2:]]
    return inert_csv([columns, *([row.get(name, "") for name in columns] for row in rows)])
