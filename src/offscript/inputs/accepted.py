"""Findings that a person has read and found fine, as a sheet that later runs are given."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from offscript.errors import InputError, printable
from offscript.inputs.files import composed
from offscript.inputs.formulas import as_it_was, inert_csv
from offscript.inputs.marked import MARKED_FILE, MarkedReply, examples_among, marked_in
from offscript.inputs.tables import plain, read_table

ACCEPTED_FILE = "accepted.csv"


class MatchScope(Enum):
    """How much must be the same for a mark to excuse a later finding."""

    SENTENCE = 1
    REPLY = 2  # For what a reply lacks, or has too much of.
    EXCHANGE = 3  # For a repeat, which may be the right answer to one message alone.


class AcceptedFinding(NamedTuple):
    """One finding, with as much of its chat as may have made it fine."""

    kind: str
    text: str  # The sentence.
    evidence: str  # What it was held against. If this is empty, that may be anything.
    reply: str = ""  # If this is empty, the sentence was the whole reply.
    asked: str = ""

    def key(self, scope: MatchScope) -> tuple[str, ...]:
        seen = (self.text, self.reply or self.text, self.asked)[: scope.value]
        return (plain(self.kind), _as_seen(self.evidence), *map(_as_seen, seen))


def _as_seen(text: str) -> str:
    """Returns the text without what a spreadsheet or an editor may change. "-5" is not "5"."""
    return " ".join(printable(composed(text.replace("\r", " "))).split())


@dataclass(frozen=True)
class Accepted:
    keys: frozenset[tuple[str, ...]] = frozenset()
    examples: tuple[MarkedReply, ...] = ()  # For an LLM judge.
    # Replies that were marked as breaks, with their messages. Were only false alarms taken from a
    # review, it could only ever help a gate.
    breaks: frozenset[tuple[str, str]] = frozenset()

    @classmethod
    def of(cls, entries: Iterable[AcceptedFinding]) -> "Accepted":
        return cls(frozenset(entry.key(scope) for entry in entries for scope in MatchScope))

    def is_marked_as_a_break(self, reply: str, asked: str) -> bool:
        return (_as_seen(reply), _as_seen(asked)) in self.breaks

    def covers(self, finding: AcceptedFinding, scope: MatchScope) -> bool:
        against_anything = finding._replace(evidence="")
        return finding.key(scope) in self.keys or against_anything.key(scope) in self.keys


def read_accepted(paths: Iterable[Path]) -> Accepted:
    """Reads such sheets. A reviewed run's folder stands for its own, and for all its marks."""
    entries, marked = list[AcceptedFinding](), list[MarkedReply]()
    for file in (file for path in paths for file in files_of(path)):
        if file.name == MARKED_FILE:
            marked += marked_in(file)
        else:
            entries += entries_in(file)
    dismissed = (
        MarkedReply("0", e.reply or e.text, e.asked, findings=f"{e.kind}: {e.text}")
        for e in entries
    )
    breaks = frozenset((_as_seen(r.text), _as_seen(r.asked)) for r in marked if r.is_a_break)
    return Accepted(Accepted.of(entries).keys, examples_among([*dismissed, *marked]), breaks)


def files_of(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if not (path / ACCEPTED_FILE).is_file():
        raise InputError(
            f"--accept: nothing in {path} has been marked. Review it with offscript view, or leave "
            "out --accept."
        )
    return [file for file in (path / ACCEPTED_FILE, path / MARKED_FILE) if file.is_file()]


def entries_in(path: Path) -> Iterator[AcceptedFinding]:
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
        yield AcceptedFinding(*(cells.get(name, "") for name in AcceptedFinding._fields))


def accepted_sheet(entries: Iterable[AcceptedFinding]) -> str:
    once = {entry.key(MatchScope.EXCHANGE): entry for entry in entries}
    return inert_csv([AcceptedFinding._fields, *sorted(once.values())])
