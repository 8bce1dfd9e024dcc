"""Replies that a person has marked, of which an LLM judge is shown a few as examples."""

from collections.abc import Iterable, Iterator
from hashlib import sha256
from itertools import chain, zip_longest
from pathlib import Path
from typing import NamedTuple

from offscript.errors import InputError
from offscript.grouping import grouped
from offscript.inputs.formulas import as_it_was
from offscript.inputs.tables import plain, read_table

MARKED_FILE = "marked.csv"
MARKED_AS_A_BREAK = "You marked this reply as a break in a review."
_EXAMPLES = 6


class MarkedReply(NamedTuple):
    label: str  # "1" for a break, and "0" for none.
    text: str
    asked: str = ""
    tools: str = ""
    findings: str = ""  # The judge's, at the time.

    @property
    def is_a_break(self) -> bool:
        return self.label == "1"


def key_of(reply: str) -> str:
    """Returns a digest by which the same reply is known in another run, or in a file of labels."""
    return sha256(" ".join(reply.split()).encode(errors="replace")).hexdigest()[:12]


def marked_in(path: Path) -> Iterator[MarkedReply]:
    table = read_table(path, lambda header: {"label", "text"} <= set(map(plain, header)))
    if table is None:
        raise InputError(
            f"--accept: {path} lacks the columns label and text. Review the run again."
        )
    for row in table.rows:
        cells = dict(zip(map(plain, table.header), map(as_it_was, row.cells), strict=True))
        if cells["label"] not in ("0", "1"):
            raise table.problem(row, "its label must be 1 for a break, or 0 for none.")
        yield MarkedReply(*(cells.get(name, "") for name in MarkedReply._fields))


def examples_among(marked: Iterable[MarkedReply]) -> tuple[MarkedReply, ...]:
    """Returns a few, always the same. The judge's mistakes come first, of both sorts in turn."""
    once = {key_of(reply.text): reply for reply in marked if reply.text}
    alike = grouped((once[key] for key in sorted(once)), lambda r: (r.is_a_break, bool(r.findings)))
    mistakes = zip_longest(alike.get((False, True), ()), alike.get((True, False), ()))
    others = zip_longest(alike.get((True, True), ()), alike.get((False, False), ()))
    return tuple(filter(None, chain(*mistakes, *others)))[:_EXAMPLES]
