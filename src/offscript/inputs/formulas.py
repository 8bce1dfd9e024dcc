"""Keeping text that we write into a spreadsheet from being run as a formula, or by a terminal."""

import csv
import io
import re
from collections.abc import Iterable

from offscript.errors import printable

_FORMULA = r"'*[=+\-@\t\r]"


def inert(cell: str) -> str:
    """Returns the cell with an apostrophe before it, if it starts as a formula does.

    Control characters are replaced, as a sheet may be printed.
    """
    return printable(re.sub(f"^(?={_FORMULA})", "'", cell).replace("\r\n", "\n"))


def inert_csv(rows: Iterable[Iterable[str]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(inert, row) for row in rows)
    return text.getvalue()


def as_it_was(cell: str) -> str:
    """Undoes `inert`, for a sheet that comes back."""
    return re.sub(f"^'(?={_FORMULA})", "", cell)
