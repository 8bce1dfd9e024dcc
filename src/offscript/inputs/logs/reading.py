"""Going through log files, and telling what could not be read."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from offscript.errors import InputError
from offscript.inputs.logs.chat import Chat, UnreadableRecord
from offscript.inputs.logs.fields import as_data
from offscript.inputs.logs.formats import parts_in
from offscript.inputs.logs.picking import FieldPicker
from offscript.inputs.logs.records import Report, json_records
from offscript.inputs.logs.sorting import Sorter
from offscript.inputs.logs.spool import ChatSpool
from offscript.inputs.logs.tables import table_records
from offscript.inputs.tables import WORKBOOKS
from offscript.phrases import counted

IN_MEMORY = "chats"  # What stands for the name of a file.
_TABLES = (".csv", ".tsv", *WORKBOOKS)
_LOGS = (".json", ".jsonl", ".ndjson", *_TABLES)
# How a summary, a review, an export, a review's sheet and one of accepted findings begin.
_OUR_OPENING = re.compile(
    rb'\W*(?:format": \d+,\s+"(?:results|improvement|of_results)"|suite\W|case":'
    rb"|id\W+label\W+text\W+asked|kind\W+text\W+evidence|label\W+text\W+asked)"
)
_MOST_PROBLEMS_LISTED = 20
_FORMATS = (
    "Give chats or requests as JSON, a trace, a front end's export, or a CSV with the columns role "
    "and content."
)


@dataclass
class Logs:
    chats: ChatSpool = field(default_factory=ChatSpool)
    read: int = 0  # The number of lines, rows or entries that gave messages.
    skipped: int = 0  # And of those that could not be read.
    unread: Counter[str] = field(default_factory=Counter)  # By role: messages with no text found.
    unread_note: str = ""
    fields: FieldPicker = field(default_factory=FieldPicker)
    problems: int = 0
    _listed: list[str] = field(default_factory=list)

    @property
    def notes(self) -> list[str]:
        """What could not be read, or was read in a way that the user should know of."""
        more = self.problems - len(self._listed)
        rest = [f"{more:,} more lines could not be read."] if more else []
        return list(filter(None, [self.unread_note, *self._listed, *rest, *self.chats.notes]))

    def note(self, problem: str) -> None:
        self.problems += 1
        if self.problems <= _MOST_PROBLEMS_LISTED:
            self._listed.append(problem)


def read_chats(paths: Iterable[Path], by: Sequence[str] = ()) -> Logs:
    """Reads log files, and keeps the fields `by`. A folder stands for its logs."""
    logs = Logs(fields=FieldPicker(by))
    files = list(dict.fromkeys(file for path in paths for file in _files(path)))
    namesakes = Counter(file.name for file in files)
    for file in files:
        name = file.name if namesakes[file.name] == 1 else str(file)
        before = len(logs.chats), logs.problems
        records = table_records if file.suffix.lower() in _TABLES else json_records
        _read_records(partial(records, file), name, logs)
        if (len(logs.chats), logs.problems) == before:
            logs.note(f"{name} has no messages.")
    if not files:
        raise InputError("no chat logs found. Name JSON, JSONL or CSV files.")
    if not _count_unread(logs):
        raise InputError(f"{logs.notes[0]} {_FORMATS}")
    return logs


def chats_in_memory(given: Iterable[object], by: Sequence[str] = ()) -> Logs:
    """Reads what a log would hold: chats as lists of messages, or the messages of one chat."""
    logs = Logs(fields=FieldPicker(by))
    entries = (as_data(list(chat) if isinstance(chat, tuple) else chat) for chat in given)
    _read_records(lambda _: ((f"entry {n}", e) for n, e in enumerate(entries, 1)), IN_MEMORY, logs)
    if not _count_unread(logs):
        problem = logs.notes[0] if logs.notes else "There are no messages."
        raise InputError(f'{problem} Give each chat as a list of {{"role": …, "content": …}}.')
    return logs


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    logs = (file for file in path.rglob("*") if file.suffix.lower() in _LOGS and file.is_file())
    found = (file for file in logs if not file.name.startswith((".", "~$")))  # ~$: Excel's locks.
    return sorted(file for file in found if not _is_of_a_run(file))


def _is_of_a_run(file: Path) -> bool:
    """Returns True for a file that a run wrote. Logs may lie beside it, even under such a name."""
    if file.suffix == ".json" and any(
        folder.name == "questions" and (folder.parent / "run.db").is_file()
        for folder in file.parents[:2]
    ):
        return True
    if not (file.parent / "run.db").is_file():
        return False
    try:
        with file.open("rb") as opened:
            return file.stem.endswith(".improved") or bool(_OUR_OPENING.match(opened.read(100)))
    except OSError:
        return False  # Reading it as a log says what is wrong.


def _read_records(
    records: Callable[[Report], Iterable[tuple[str, object]]], name: str, logs: Logs
) -> None:
    def report(place: str, problem: object) -> None:
        logs.skipped += 1
        logs.note(f"{name}, {place} was skipped: {problem}".rstrip(".") + ".")

    sorter = Sorter(name, logs.chats)
    try:
        for place, record in records(report):
            try:
                if not sorter.takes_as_header(record):
                    for part in (logs.fields.picked(read, record) for read in parts_in(record)):
                        (sorter.add if part.messages else sorter.add_traffic)(place, part, record)
                        logs.read += bool(part.messages)
            except UnreadableRecord as problem:
                report(place, problem)
    except UnreadableRecord as problem:  # Of the whole file.
        logs.note(f"{name}: {problem}.")
    logs.chats.notes.update(dict.fromkeys(sorter.notes()))


def _count_unread(logs: Logs) -> bool:
    """Notes the messages whose text was not found, and says whether any text was."""
    first: Chat | None = None
    has_text = False
    for chat in logs.chats:
        has_text = has_text or bool(chat.messages)
        logs.unread.update(message.role for message in chat.unread)
        first = first or (chat if chat.unread else None)
    if first is not None:
        logs.unread_note = (
            f"No text was found in {counted(logs.unread.total(), 'message')}, first in {first.id} "
            f"(its fields: {first.unread[0].unread}). Put the text under content."
        )
    return has_text
