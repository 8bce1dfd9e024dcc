"""JSON and Parquet records as a table. The entries of a list become the lines of its cell."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from offscript.errors import InputError, one_line
from offscript.inputs.files import read_bytes, read_data
from offscript.inputs.tables import MAX_BYTES, Row, Table, cell_text

RECORD_FILES = (".json", ".jsonl", ".parquet")


def read_records(path: Path) -> Table:
    """A list of records, or one for each date."""
    data = _load(path)
    if isinstance(data, Mapping):
        data = [
            {"date": day, **(each if isinstance(each, Mapping) else {"news": each})}
            for day, each in data.items()
        ]
    if not isinstance(data, list) or not all(isinstance(each, Mapping) for each in data):
        raise InputError(f"{path}: expected a list of records, or a record for each date.")
    header = list(dict.fromkeys(name for record in data for name in record))
    cells = ([_cell(record.get(name)) for name in header] for record in data)
    return Table(path, header, [Row(number, each) for number, each in enumerate(cells, start=1)])


def _load(path: Path) -> Any:
    if path.suffix.lower() != ".parquet":
        return read_data(path, path.suffix[1:].upper(), max_bytes=MAX_BYTES)
    import polars

    try:
        return polars.read_parquet(io.BytesIO(read_bytes(path, max_bytes=MAX_BYTES))).to_dicts()
    except (polars.exceptions.PolarsError, polars.exceptions.PanicException, OSError) as error:
        raise InputError(f"{path}: not Parquet ({one_line(error, 80)}). Save it again.") from None


def _cell(value: object) -> str:
    entries = value if isinstance(value, list) else [value]
    return "\n".join(
        filter(None, (" ".join(cell_text(each).split()) for each in entries if each is not None))
    )
