"""Keeping text that we write into a spreadsheet from being run as a formula."""

import re

_FORMULA = r"'*[=+\-@\t\r]"


def inert(cell: str) -> str:
    """Returns the cell with an apostrophe before it, if it starts as a formula does."""
    return re.sub(f"^(?={_FORMULA})", "'", cell)


def as_it_was(cell: str) -> str:
    """Undoes `inert`, for a sheet that comes back."""
    return re.sub(f"^'(?={_FORMULA})", "", cell)
