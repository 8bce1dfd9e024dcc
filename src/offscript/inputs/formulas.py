"""Keeping text that we write into a spreadsheet from being run as a formula, or by a terminal."""

import re

from offscript.errors import printable

_FORMULA = r"'*[=+\-@\t\r]"


def inert(cell: str) -> str:
    """Returns the cell with an apostrophe before it, if it starts as a formula does.

    Control characters are replaced, as a sheet may be printed.
    """
    return printable(re.sub(f"^(?={_FORMULA})", "'", cell).replace("\r\n", "\n"))


def as_it_was(cell: str) -> str:
    """Undoes `inert`, for a sheet that comes back."""
    return re.sub(f"^'(?={_FORMULA})", "", cell)
