"""A table of a run as CSV, JSONL or Parquet, written a row at a time."""

import csv
import json
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from offscript.errors import InputError, unknown
from offscript.inputs.formulas import inert
from offscript.runs.flat import FlatTable
from offscript.runs.writing import drafts_in, writing


def _csv(table: FlatTable, path: Path) -> None:
    # The mark at the start makes Excel read it as UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(inert, table.columns))
        for row in table.scalar_rows():
            writer.writerow(inert(each) if isinstance(each, str) else each for each in row.values())


def _lines(rows: Iterable[dict[str, Any]], path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)


def _parquet(table: FlatTable, path: Path) -> None:
    import polars

    with tempfile.TemporaryDirectory() as folder:
        _lines(table.scalar_rows(), lines := Path(folder, "rows.jsonl"))
        polars.scan_ndjson(lines, schema=polars.Schema(table.scalar_columns)).sink_parquet(path)


WRITERS: dict[str, Callable[[FlatTable, Path], None]] = {
    "csv": _csv,
    "jsonl": lambda table, path: _lines(table.rows(), path),
    "parquet": _parquet,
}


def write_table(table: FlatTable, form: str, path: Path) -> None:
    """Writes a table to a file. A file of that name is replaced only once the new one is whole."""
    if form not in WRITERS:
        raise InputError(unknown("format", form, WRITERS))
    if path.suffix.lower() != f".{form}":
        raise InputError(f"--out {path} is no .{form} file. Change its ending, or --format.")
    with writing(path), drafts_in(path.parent) as drafts:
        WRITERS[form](table, drafts / path.name)
        (drafts / path.name).replace(path)
