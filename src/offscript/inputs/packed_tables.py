"""Workbooks and Parquet. They are compressed, so a small file may stand for a huge table."""

import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from offscript.errors import InputError, one_line
from offscript.inputs import limits
from offscript.inputs.files import read_bytes

# zipfile has no one error for a damaged archive.
ZIP_ERRORS = (
    zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, OverflowError, RuntimeError,
    ValueError,
)  # fmt: skip
_ERROR_CELL = re.compile(rb'(<(?:\w+:)?c (?:[^<>]{0,100} )?t=)"e"')


def refuse_too_many_cells(path: Path, count: int) -> None:
    if count > limits.CELLS:
        raise _too_many_cells(path)


def _too_many_cells(path: Path) -> InputError:
    return InputError(
        f"{path}: {limits.over(limits.CELLS, 'cells')}, counting empty ones. Keep only the rows "
        "and columns that are needed, and look for a stray cell far from the rest."
    )


def _refuse_unpacked(path: Path, size: float) -> None:
    if size > limits.UNPACKED_BYTES:
        raise InputError(
            f"{path}: unpacked, it is {limits.over(limits.UNPACKED_BYTES, 'bytes')}. Keep only "
            "the rows and columns that are needed."
        )


def _with_errors_as_text(path: Path, data: bytes) -> bytes:
    """Returns the workbook with its error cells as text.

    calamine reads #REF! as an empty cell, which may mean "no". A CSV file would spell it out.
    """
    copy = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as archive, zipfile.ZipFile(copy, "w") as changed:
        _refuse_unpacked(path, sum(part.file_size for part in archive.infolist()))
        for name in dict.fromkeys(archive.namelist()):
            with archive.open(name) as file:  # No further than its stated size.
                part = file.read(archive.getinfo(name).file_size + 1)
            in_a_sheet = name.startswith("xl/worksheets/") and name.endswith(".xml")
            changed.writestr(name, _ERROR_CELL.sub(rb'\1"str"', part) if in_a_sheet else part)
    return copy.getvalue()


def workbook_sheets(path: Path) -> list[Sequence[Sequence[object]]]:
    from python_calamine import CalamineError, CalamineWorkbook

    data = read_bytes(path, max_bytes=limits.TABLE_BYTES)
    sheets: list[Sequence[Sequence[object]]] = []
    try:
        if data.startswith(b"PK"):
            data = _with_errors_as_text(path, data)
        book, cells = CalamineWorkbook.from_filelike(io.BytesIO(data)), 0
        for sheet in map(book.get_sheet_by_name, book.sheet_names):
            last_row, last_column = sheet.end or (0, 0)
            cells += (last_row + 1) * (last_column + 1)
            refuse_too_many_cells(path, cells)
            sheets.append(sheet.to_python(skip_empty_area=False))
    except (CalamineError, *ZIP_ERRORS) as error:
        if "Cell limit exceeded" in str(error):  # calamine's own, which is above ours.
            raise _too_many_cells(path) from None
        problem = f"{path}: not a workbook that can be read ({one_line(error, 80)})."
        raise InputError(f"{problem} Save it again, as .xlsx or CSV.") from None
    return sheets


def parquet_records(path: Path) -> list[dict[str, Any]]:
    import polars
    from polars.exceptions import PanicException, PolarsError

    data = read_bytes(path, max_bytes=limits.TABLE_BYTES)
    try:
        table = polars.scan_parquet(io.BytesIO(data))
        height = table.select(polars.len()).collect().item()
        refuse_too_many_cells(path, height * len(table.collect_schema()))
        # In growing parts, so that a huge table is refused long before all of it is unpacked.
        parts, taken = list[polars.DataFrame](), 0
        while taken < height:
            parts.append(table.slice(taken, count := max(16, 3 * taken)).collect())
            taken += count
            _refuse_unpacked(path, sum(part.estimated_size() for part in parts))
        return [record for part in parts for record in part.to_dicts()]
    except (PolarsError, PanicException, OSError, OverflowError, ValueError) as error:
        problem = f"{path}: not Parquet that can be read ({one_line(error, 80)})."
        raise InputError(f"{problem} Save it again.") from None
