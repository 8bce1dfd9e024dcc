"""JSON and Parquet records as a table. The entries of a list become the lines of its cell."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from offscript.errors import InputError
from offscript.inputs import limits
from offscript.inputs.documents import json_entries, read_data
from offscript.inputs.packed_tables import parquet_records, refuse_too_many_cells
from offscript.inputs.tables import Row, Table, cell_text

RECORD_FILES = (".json", ".jsonl", ".parquet")


def read_records(path: Path) -> Table:
    """Reads a table from a list of records, or from an object with a record for each date."""
    data = _load(path)
    if isinstance(data, Mapping):
        data = [
            {"date": day, **(news if isinstance(news, Mapping) else {"news": news})}
            for day, news in data.items()
        ]
    if not isinstance(data, list) or not all(isinstance(row, Mapping) for row in data):
        raise InputError(f"{path}: expected a list of records, or a record for each date.")
    header = list(dict.fromkeys(name for record in data for name in record))
    refuse_too_many_cells(path, len(data) * len(header))
    cells = ([_cell(record.get(name)) for name in header] for record in data)
    rows = [Row(number, filled) for number, filled in enumerate(cells, start=1) if any(filled)]
    return Table(path, header, rows)


def _load(path: Path) -> Any:
    if path.suffix.lower() == ".parquet":
        return parquet_records(path)
    if path.suffix.lower() == ".jsonl":
        return [entry for _, entry in json_entries(path)]
    return read_data(path, "JSON", max_bytes=limits.TABLE_BYTES)


def _cell(value: object) -> str:
    entries = value if isinstance(value, list) else [value]
    return "\n".join(
        filter(None, (" ".join(cell_text(entry).split()) for entry in entries if entry is not None))
    )
