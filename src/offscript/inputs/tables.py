"""CSV files and workbooks as rows of text, each with the number that a spreadsheet shows for it."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from offscript.errors import InputError, one_line
from offscript.inputs.files import decoded, read_bytes

MAX_BYTES = 50_000_000
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 30  # Rows. Above it may stand a title and notes.


class Row(NamedTuple):
    number: int
    cells: list[str]


@dataclass(frozen=True)
class Table:
    path: Path
    header: list[str]
    rows: list[Row]  # None is empty, and each is as wide as the header.
    above: Sequence[Row] = ()

    def problem(self, row: Row, message: str) -> InputError:
        return InputError(f"{self.path}, row {row.number}: {message}")


def plain(text: str) -> str:
    """A heading or a label, without the case, spacing and punctuation that people vary."""
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold()))


def read_table(
    path: Path,
    header_fit: Callable[[list[str]], int],
    *,
    verbatim: bool = False,
    report: Callable[[str, str], None] | None = None,
) -> Table | None:
    """The table under the row that `header_fit` scores highest, on any sheet. 0 is no header.

    `verbatim` keeps the line breaks in cells. With `report`, a broken row is skipped and told.
    """
    data = read_bytes(path, max_bytes=MAX_BYTES)
    if path.suffix.lower() in _WORKBOOKS:
        readings = _sheets(path, data)
    else:
        readings = [_delimited(path, decoded(path, data), header_fit)]
    found = [
        (header_fit(row.cells), rows, place)
        for rows in readings
        for place, row in enumerate(rows[:_HEADER_WITHIN])
    ]
    fit, rows, place = max(found, key=lambda each: each[0], default=(0, [], 0))
    if not fit:
        return None
    header = rows[place].cells
    table = Table(path, header, [], rows[:place])
    for row in rows[place + 1 :]:
        if any(row.cells[len(header) :]):
            message = "more cells than the header has. Put text with a separator in quotes."
            if report is None:
                raise table.problem(row, message)
            report(f"row {row.number}", message)
        elif row.cells != header:  # Files that were pasted together repeat it.
            cells = row.cells if verbatim else [" ".join(cell.split()) for cell in row.cells]
            table.rows.append(Row(row.number, (cells + [""] * len(header))[: len(header)]))
    return table


def repeated(names: Iterable[str]) -> str | None:
    return next((name for name, count in Counter(names).items() if count > 1), None)


def find_column(header: Sequence[str], patterns: Iterable[str]) -> int | None:
    """The first heading that is wholly the first of `patterns` that any is."""
    headings = list(map(plain, header))
    found = (n for each in patterns for n, text in enumerate(headings) if re.fullmatch(each, text))
    return next(found, None)


def cell_text(cell: object) -> str:
    whole = isinstance(cell, float) and cell.is_integer()
    return f"{cell:.0f}" if whole else str(cell).strip()


def _rows(lines: Iterable[Sequence[object]]) -> list[Row]:
    rows = (Row(number, list(map(cell_text, cells))) for number, cells in enumerate(lines, start=1))
    return [row for row in rows if any(row.cells) and not re.fullmatch(r"```\w*", row.cells[0])]


def _delimited(path: Path, text: str, header_fit: Callable[[list[str]], int]) -> list[Row]:
    """The separator is the one under which a header appears."""

    def split(part: str, separator: str) -> list[Row]:
        return _rows(csv.reader(io.StringIO(part), delimiter=separator, skipinitialspace=True))

    def fit(separator: str) -> int:
        rows = split(text[:100_000], separator)[:_HEADER_WITHIN]
        return max((header_fit(row.cells) for row in rows), default=0)

    try:
        return split(text, max(_SEPARATORS, key=fit))
    except csv.Error as error:
        raise InputError(f"{path}: {one_line(error)}. Is a quote left open?") from None


def _sheets(path: Path, data: bytes) -> list[list[Row]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = map(book.get_sheet_by_name, book.sheet_names)
        return [_rows(sheet.to_python(skip_empty_area=False)) for sheet in sheets]
    except CalamineError as error:
        problem = f"{path}: not a workbook that can be read ({one_line(error, 80)})."
        raise InputError(f"{problem} Save it again, as .xlsx or CSV.") from None
