"""Many personas in one place: a folder, a table, or a list in a file."""

import difflib
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from offscript.errors import InputError, one_line
from offscript.inputs import limits
from offscript.inputs.cards import is_card
from offscript.inputs.checks import is_blank
from offscript.inputs.documents import json_entries
from offscript.inputs.files import reading
from offscript.inputs.personas import FILE_ENDINGS, LIST_ENDINGS, Persona, validated_persona
from offscript.inputs.settings import listed
from offscript.inputs.tables import plain, read_table, repeated
from offscript.inputs.traits import TRAITS

_DESCRIPTIONS = ("description", "persona", "persona description", "bio", "text", "prompt")
_ROW_NUMBERS = ("", "id", "persona id", "index", "unnamed 0")
_LISTS = ("facts", "rules", "paraphrases")
_NO_PERSONAS = re.compile(r"(?i)\..*|~\$.*|readme.*|licen[cs]e.*|thumbs\.db|desktop\.ini")


def files_in(folder: Path) -> Iterator[Path]:
    """Yields the persona files of a folder and of those within it, by name."""
    with reading(folder):
        paths = sorted(folder.iterdir())
    for path in paths:
        if _NO_PERSONAS.fullmatch(path.name) or (path / "run.db").exists():
            continue
        if path.is_dir() and not path.is_symlink():
            yield from files_in(path)
        elif path.suffix.lower() in FILE_ENDINGS:
            yield path
        else:
            raise InputError(f"{path} is no persona file, by its ending. Move it out of {folder}.")


def read_rows(path: Path) -> list[Persona]:
    """Returns the personas of a file that has one on each line or row."""
    if path.suffix.lower() in (".jsonl", ".ndjson"):
        return _personas(path, list(json_entries(path)))
    table = read_table(path, _header_fit, verbatim=True)
    if table is None:
        raise InputError(f"{path}: no column is headed description. Add that heading.")
    if twice := repeated(filter(None, map(plain, table.header))):
        raise InputError(f"{path}: two columns are headed {one_line(twice, 40)!r}. Keep one.")
    rows = [(f"row {n}", dict(zip(table.header, cells, strict=True))) for n, cells in table.rows]
    return _personas(path, rows)


def has_rows(path: Path) -> bool:
    return path.suffix.lower() in LIST_ENDINGS


def listed_in(path: Path, data: object) -> list[Persona] | None:
    """Returns the personas of a document that is a list of them, or else None."""
    if isinstance(data, Mapping) and [plain(str(key)) for key in data] == ["personas"]:
        (data,) = data.values()
    if not isinstance(data, list):
        return None
    return _personas(path, [(f"entry {n}", each) for n, each in enumerate(data, start=1)])


def _header_fit(cells: list[str]) -> int:
    headings = set(map(plain, cells))
    return len(list(filter(None, cells))) if headings.intersection(_DESCRIPTIONS) else 0


def _personas(path: Path, entries: list[tuple[str, Any]]) -> list[Persona]:
    if not entries:
        raise InputError(f"{path} lists no persona. Add one, or name another file.")
    if len(entries) > limits.PERSONAS:
        raise InputError(f"{path}: {limits.over(limits.PERSONAS, 'personas')}. Take fewer.")
    return [validated_persona(_fields(each), f"{path}, {place}") for place, each in entries]


def _fields(entry: object) -> object:
    """Returns an entry as a persona's fields. Columns such as Age join its description."""
    if isinstance(entry, str):
        return {"description": entry}
    if not isinstance(entry, Mapping) or is_card(entry):
        return entry
    headings = [plain(str(key)) for key in entry]
    described_by = next((each for each in _DESCRIPTIONS if each in headings), None)
    fields: dict[str, Any] = {}
    traits, further = {}, []
    for heading, (key, value) in zip(headings, entry.items(), strict=True):
        name = "description" if heading == described_by else heading.replace(" ", "_")
        if is_blank(value) or heading in _ROW_NUMBERS:
            continue
        if _is_near(trait := re.sub(r" (?:score|level)$", "", heading), TRAITS):
            traits[trait] = value
        elif name in _LISTS and isinstance(value, str):
            fields[name] = value.splitlines()
        elif isinstance(value, Mapping) or _is_near(name, Persona.model_fields):
            fields[name] = value
        else:
            further.append(f"{key}: {', '.join(map(str, listed(value)))}")
    if further and isinstance(fields.get("description"), str):
        fields["description"] = "\n".join([fields["description"], *further])
    if traits and isinstance(stated := fields.get("traits", {}), Mapping):
        fields["traits"] = {**traits, **stated}
    return fields


def _is_near(name: str, known: Iterable[str]) -> bool:
    """A misspelt field or trait is kept as one, so that it gets an error and is never sent."""
    return bool(difflib.get_close_matches(name.removesuffix(" to experience"), known, cutoff=0.85))
