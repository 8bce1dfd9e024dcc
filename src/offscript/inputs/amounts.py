"""Amounts of money and ratings, with a decimal point or a decimal comma."""

import math
import re
import unicodedata
from collections.abc import Iterable

_WRITTEN = {
    mark: re.compile(
        rf"[-+]?(?:\d*|[1-9]\d{{0,2}}(?:[{other} ']\d{{2,3}})*[{other} ']\d{{3}})"
        rf"(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?"
    )
    for mark, other in (".,", ",.")
}
_AROUND = re.compile(r"^(?:[A-Z]{0,3}[$€£¥₹₩]|[A-Z]{3}) ?| ?(?:[$€£¥₹₩]|[A-Z]{3}|zł|kr)$")


def amount(cell: str, mark: str) -> float | None:
    """Returns the number in the cell, or None if it holds none with this decimal `mark`."""
    text = unicodedata.normalize("NFKC", cell).replace("−", "-").replace("’", "'")
    if negative := re.fullmatch(r"\((.*)\)|-(\D.*)", text):  # (5.00) and -$5.00
        text = negative[1] or negative[2] or ""
    text = _AROUND.sub("", text.removeprefix("'"))
    if not (re.match(r"[-+]?[.,]?\d", text) and _WRITTEN[mark].fullmatch(text)):
        return None
    value = float(re.sub(rf"[^\d{mark}eE+-]", "", text).replace(",", "."))
    return (-value if negative else value) if math.isfinite(value) else None


def bare_number(cell: str) -> str:
    """Returns a small number without what spreadsheets and keyboards add: "4,00E+00" is "4"."""
    text = unicodedata.normalize("NFKC", cell).casefold().replace(",", ".")
    return re.sub(r"(?<=\d)(\.0+)?(e\+0+)?$", "", text)


def decimal_mark(cells: Iterable[str]) -> str | None:
    """Returns the decimal mark of the first cell that shows one. "1,234" and "1234" show none."""
    for cell in cells:
        marks = [mark for mark in ".," if amount(cell.rstrip("%KMB"), mark) is not None]
        if len(marks) == 1:
            return marks[0]
    return None
