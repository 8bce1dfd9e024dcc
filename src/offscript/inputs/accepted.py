"""Findings that a person has read and found fine, as a sheet that later runs are given."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from offscript.errors import InputError, printable
from offscript.inputs.formulas import as_it_was, inert_csv
from offscript.inputs.tables import plain, read_table

ACCEPTED_FILE = "accepted.csv"


class Entry(NamedTuple):
    kind: str
    text: str  # The sentence.
    evidence: str  # What it was held against. If this is empty, that may be anything.

    @property
    def key(self) -> tuple[str, ...]:
        # A sentence may have no letters at all, as where a rule forbids emoji.
        return tuple(plain(printable(each)) or each.strip() for each in self)


@dataclass(frozen=True)
class Accepted:
    keys: frozenset[tuple[str, ...]] = frozenset()

    def covers(self, kind: str, text: str, evidence: str) -> bool:
        if not self.keys:
            return False
        return any(Entry(kind, text, each).key in self.keys for each in (evidence, ""))


def read_accepted(paths: Iterable[Path]) -> Accepted:
    """Reads such sheets. A reviewed run's folder stands for its own."""
    keys = set()
    for path in paths:
        if path.is_dir() and not (path := path / ACCEPTED_FILE).is_file():
            raise InputError(f"--accept: {path.parent} has no review. Run offscript review on it.")
        table = read_table(path, lambda header: {"kind", "text"} <= set(map(plain, header)))
        if table is None:
            raise InputError(
                f"--accept: {path} lacks the columns kind and text. Name the {ACCEPTED_FILE} that "
                "offscript review writes into the run's folder."
            )
        for row in table.rows:
            cells = dict(zip(map(plain, table.header), map(as_it_was, row.cells), strict=True))
            if not (cells["kind"] and cells["text"]):
                raise table.problem(row, "it needs a kind and a text. Fill them in, or remove it.")
            keys.add(Entry(cells["kind"], cells["text"], cells.get("evidence", "")).key)
    return Accepted(frozenset(keys))


def accepted_sheet(entries: Iterable[Entry]) -> str:
    return inert_csv([Entry._fields, *dict.fromkeys(entries)])
