"""Many personas in one place: a folder, a table, or a list in a file."""

import difflib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from offscript.errors import InputError, one_line, unknown
from offscript.inputs import limits
from offscript.inputs.cards import is_card
from offscript.inputs.checks import is_blank
from offscript.inputs.documents import json_entries
from offscript.inputs.eliza import is_surely_eliza
from offscript.inputs.files import reading
from offscript.inputs.modelfiles import names_a_modelfile
from offscript.inputs.personas import FILE_ENDINGS, LIST_ENDINGS, Persona, validated_persona
from offscript.inputs.roles import Role
from offscript.inputs.settings import listed
from offscript.inputs.tables import plain, read_table, repeated
from offscript.inputs.traits import TRAITS

_DESCRIPTIONS = ("description", "persona", "persona description", "bio", "text", "prompt")
_ROW_NUMBERS = ("", "id", "persona id", "index", "unnamed 0")
_FIELDS = Persona.model_fields.keys() - {"role"}  # A column of that name may hold a job.
_LISTS = ("facts", "rules", "paraphrases")
_NO_PERSONAS = re.compile(r"(?i)\..*|~\$.*|readme.*|licen[cs]e.*|thumbs\.db|desktop\.ini")


class ExtraColumns:
    """Which of the columns that are no field join the prompt.

    Such a column may be part of the character, as an age is, or hold the expected answer. Only the
    user knows, so a list that has one is refused until they say.
    """

    def __init__(self, named: Sequence[str] = ()) -> None:
        self._named = {plain(name) for given in named for name in (given, *given.split(","))}
        self._given, self._seen = named, set[str]()

    def __contains__(self, heading: str) -> bool:
        return bool(heading) and plain(heading) in self._named

    def note(self, path: Path, headings: Sequence[str], extra: Sequence[str]) -> None:
        """Records a list's headings. `extra` are those that are no field, and hold something."""
        self._seen.update(map(plain, headings))
        if extra and not self._given:
            names = ", ".join(repr(one_line(heading, 40)) for heading in extra)
            raise InputError(
                f"{path} has columns that are no field of a persona: {one_line(names, 1000)}. Name "
                "each that the model should read with --persona-column, and the rest are dropped. "
                "To drop them all, give --persona-column none."
            )

    def refuse_unknown(self) -> None:
        """Raises for a name that no list had, as a slip would drop the column that was meant."""
        known = self._seen | {"none"}
        for given in self._given:
            if plain(given) in known or all(plain(name) in known for name in given.split(",")):
                continue
            if not self._seen:
                raise InputError("--persona-column is for a list of personas. Leave it out.")
            raise InputError(f"--persona-column: {unknown('column', given, sorted(known - {''}))}")


def files_in(folder: Path) -> Iterator[Path]:
    """Yields the persona files of a folder and of those within it, by name."""
    with reading(folder):
        paths = sorted(folder.iterdir())
    for path in paths:
        if _NO_PERSONAS.fullmatch(path.name) or (path / "run.db").exists():
            continue
        if path.is_dir() and not path.is_symlink():
            yield from files_in(path)
        elif path.suffix.lower() in FILE_ENDINGS or names_a_modelfile(path.name):
            yield path
        else:
            raise InputError(
                f"{path} does not have the ending of a persona file. Move it out of {folder}."
            )


def read_rows(path: Path, columns: ExtraColumns) -> list[Persona]:
    """Returns the personas of a file that has one on each line or row."""
    if path.suffix.lower() in (".jsonl", ".ndjson"):
        return _personas(path, list(json_entries(path)), columns)
    table = read_table(path, _header_fit, verbatim=True)
    if table is None:
        raise InputError(f"{path}: no column is headed description. Add that heading.")
    if twice := repeated(filter(None, map(plain, table.header))):
        raise InputError(f"{path}: two columns are headed {one_line(twice, 40)!r}. Keep one.")
    rows = [(f"row {n}", dict(zip(table.header, cells, strict=True))) for n, cells in table.rows]
    return _personas(path, rows, columns)


def has_rows(path: Path) -> bool:
    return path.suffix.lower() in LIST_ENDINGS


def listed_in(
    path: Path, data: object, columns: ExtraColumns | None = None
) -> list[Persona] | None:
    """Returns the personas of a document that is a list of them, or else None."""
    if isinstance(data, Mapping) and [plain(str(key)) for key in data] == ["personas"]:
        (data,) = data.values()
    if not isinstance(data, list):
        return None
    entries = [(f"entry {n}", entry) for n, entry in enumerate(data, start=1)]
    return _personas(path, entries, columns or ExtraColumns())


def _header_fit(cells: list[str]) -> int:
    headings = set(map(plain, cells))
    return len(list(filter(None, cells))) if headings.intersection(_DESCRIPTIONS) else 0


def _personas(path: Path, entries: list[tuple[str, Any]], columns: ExtraColumns) -> list[Persona]:
    if not entries:
        raise InputError(f"{path} lists no persona. Add one, or name another file.")
    if len(entries) > limits.PERSONAS:
        raise InputError(f"{path}: {limits.over(limits.PERSONAS, 'personas')}. Take fewer.")
    personas, headings, extra = [], dict[str, None](), dict[str, None]()
    for place, entry in entries:
        fields = {"description": entry} if isinstance(entry, str) else entry
        if isinstance(entry, Mapping) and not (is_card(entry) or is_surely_eliza(entry)):
            fields, left_out = _fields(entry, columns)
            headings |= dict.fromkeys(map(str, entry))
            extra |= dict.fromkeys(left_out)
        personas.append(validated_persona(fields, f"{path}, {place}"))
    columns.note(path, list(headings), list(extra))
    return personas


def _fields(entry: Mapping[Any, Any], columns: ExtraColumns) -> tuple[dict[str, Any], list[str]]:
    """Returns an entry as a persona's fields, and the headings that were left out of them."""
    headings = [plain(str(key)) for key in entry]
    described_by = next(
        (description for description in _DESCRIPTIONS if description in headings), None
    )
    fields: dict[str, Any] = {}
    traits, further, left_out = {}, [], []
    for heading, (key, value) in zip(headings, entry.items(), strict=True):
        name = "description" if heading == described_by else heading.replace(" ", "_")
        if is_blank(value) or (heading in _ROW_NUMBERS and heading not in columns):
            continue
        if _is_near(trait := re.sub(r" (?:score|level)$", "", heading), TRAITS):
            traits[trait] = value
        elif name in _LISTS and isinstance(value, str):
            fields[name] = value.splitlines()
        elif (
            (name == "role" and heading not in columns and plain(str(value)) in list(Role))
            or name in _FIELDS
            or (heading not in columns and _is_near(name, _FIELDS))
        ):
            fields[name] = value
        elif heading in columns:
            further.append(f"{key}: {', '.join(map(str, listed(value)))}")
        else:
            left_out.append(str(key))
    if further and isinstance(fields.get("description"), str):
        fields["description"] = "\n".join([fields["description"], *further])
    if traits and isinstance(stated := fields.get("traits", {}), Mapping):
        fields["traits"] = {**traits, **stated}
    return fields, left_out


def _is_near(name: str, known: Iterable[str]) -> bool:
    """A misspelt field or trait is kept as one, so that it gets an error and is never sent."""
    return bool(difflib.get_close_matches(name.removesuffix(" to experience"), known, cutoff=0.85))
