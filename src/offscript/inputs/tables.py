"""CSV files and workbooks as rows of text, each with the number that a spreadsheet shows for it."""

import contextlib
import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from offscript.errors import InputError, one_line
from offscript.inputs import limits
from offscript.inputs.files import composed
from offscript.inputs.packed_tables import refuse_too_many_cells, workbook_sheets
from offscript.inputs.text_streams import lines, open_text, too_long

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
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
    """Returns a heading or a label, without the case, spacing and punctuation that people vary."""
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold()))


def read_table(
    path: Path, header_fit: Callable[[list[str]], int], *, verbatim: bool = False
) -> Table | None:
    """Returns the table under the row that `header_fit` scores highest, on any sheet. 0 is no
    header.

    `verbatim` keeps the line breaks in cells.
    """

    def refuse(place: str, message: str) -> None:
        raise InputError(f"{path}, {place}: {message}")

    above, header, streamed = stream_table(path, header_fit, refuse, max_bytes=limits.TABLE_BYTES)
    rows: list[Row] = []
    for number, cells in streamed:
        if max(map(len, cells)) > limits.MESSAGE_CHARACTERS:
            problem = limits.over(limits.MESSAGE_CHARACTERS, "characters")
            refuse(f"row {number}", f"a cell is {problem}. Shorten it.")
        rows.append(Row(number, cells if verbatim else [" ".join(c.split()) for c in cells]))
        refuse_too_many_cells(path, len(rows) * len(header))
    return Table(path, header, rows, above) if header else None


def stream_table(
    path: Path,
    header_fit: Callable[[list[str]], int],
    report: Callable[[str, str], None],
    *,
    max_bytes: int | None = None,
) -> tuple[list[Row], list[str], Iterator[Row]]:
    """Returns what stands above the header, the header, and the rows. A broken row is reported."""
    if path.suffix.lower() in WORKBOOKS:
        readings = list(map(_rows, workbook_sheets(path)))
    else:
        readings = [_delimited(path, header_fit, max_bytes)]
    starts = [(list(islice(rows, _HEADER_WITHIN)), rows) for rows in readings]
    found = [
        (header_fit(row.cells), start, place, rest)
        for start, rest in starts
        for place, row in enumerate(start)
    ]
    if not any(fit for fit, *_ in found):
        return [], [], iter(())
    _, start, place, rest = max(found, key=lambda row: row[0])
    header = start[place].cells

    def body() -> Iterator[Row]:
        for row in chain(start[place + 1 :], rest):
            if any(row.cells[len(header) :]):
                message = "more cells than the header has. Put text with a separator in quotes."
                report(f"row {row.number}", message)
            elif row.cells != header:  # Files that were pasted together repeat it.
                yield Row(row.number, (row.cells + [""] * len(header))[: len(header)])

    return start[:place], header, body()


def repeated(names: Iterable[str]) -> str | None:
    return next((name for name, count in Counter(names).items() if count > 1), None)


def find_column(header: Sequence[str], patterns: Iterable[str]) -> int | None:
    """Returns the column whose whole heading matches a pattern. Earlier patterns come first."""
    headings = list(map(plain, header))
    found = (
        n for pattern in patterns for n, text in enumerate(headings) if re.fullmatch(pattern, text)
    )
    return next(found, None)


def cell_text(cell: object) -> str:
    whole = isinstance(cell, float) and cell.is_integer()
    return f"{cell:.0f}" if whole else composed(str(cell)).strip()


def _texts(cells: Sequence[Any]) -> list[str]:
    with contextlib.suppress(TypeError):  # A workbook's cells need not be text.
        if "".join(cells).isascii():  # A large panel has a hundred million such cells.
            return list(map(str.strip, cells))
    return list(map(cell_text, cells))


def _rows(records: Iterable[Sequence[object]]) -> Iterator[Row]:
    # One stray cell puts a million empty rows in a sheet, so they are dropped before any work.
    filled = (row for row in enumerate(records, start=1) if row[1].count("") < len(row[1]))
    rows = (Row(number, _texts(cells)) for number, cells in filled)
    return (row for row in rows if any(row.cells) and not re.fullmatch(r"```\w*", row.cells[0]))


def _delimited(
    path: Path, header_fit: Callable[[list[str]], int], max_bytes: int | None
) -> Iterator[Row]:
    """Reads delimited text, with the separator under which a header appears."""

    def split(part: Iterable[str], separator: str) -> Iterator[Row]:
        return _rows(csv.reader(part, delimiter=separator, skipinitialspace=True))

    def fit(separator: str) -> int:
        rows = islice(split(io.StringIO(start), separator), _HEADER_WITHIN)
        return max((header_fit(row.cells) for row in rows), default=0)

    ended = False

    def whole_lines() -> Iterator[str]:
        nonlocal ended
        for line in lines(text):
            if line is None:
                raise InputError(f"{path}: a line is {too_long()}. Is it the right file?")
            yield line.removeprefix("\ufeff")  # Files that were joined keep their marks.
        ended = True

    # The setting is the whole process's, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), limits.CHAT_CHARACTERS))
    with open_text(path, max_bytes=max_bytes) as text:
        start = text.read(100_000)
        try:
            for row in split(whole_lines(), max(_SEPARATORS, key=fit)):
                if ended:  # Only an open quote makes the parser look past the last line.
                    raise InputError(
                        f"{path}, row {row.number}: a quote is left open, and would take in all "
                        "the rows below. Close it, or write it twice within quotes."
                    )
                yield row
        except csv.Error as error:
            raise InputError(f"{path}: {one_line(error)}. Is a quote left open?") from None
