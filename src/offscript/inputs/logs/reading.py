"""Going through log files, and telling what could not be read."""

import re
import shlex
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path

from offscript.errors import InputError
from offscript.inputs.logs.chat import (
    NOT_RECORDED,
    Chat,
    Part,
    UnknownSpeakers,
    UnreadableRecord,
    by_choice,
)
from offscript.inputs.logs.fields import as_data
from offscript.inputs.logs.formats import is_known, parts_in
from offscript.inputs.logs.gathering import Gatherer
from offscript.inputs.logs.guessing import guessed_bot, guessed_layout
from offscript.inputs.logs.layouts import Layout, Rewriter
from offscript.inputs.logs.picking import FieldPicker
from offscript.inputs.logs.records import Report, json_records
from offscript.inputs.logs.sorting import Sorter
from offscript.inputs.logs.speakers import Speakers, listed
from offscript.inputs.logs.spool import ChatSpool
from offscript.inputs.logs.tables import rows_as_they_are, table_records
from offscript.inputs.logs.tools import folded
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
    "and content. For any other log, name its fields with --text-field and --role-field."
)
_NOT_RECORDED = (
    ". Its trace holds none. Have the tracer record inputs and outputs, as with "
    "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT, and export its log events with its spans."
)
_RECORDS_GUESSED_FROM = 200


class UnreadableLog(InputError):
    """It shows a whole command, whose flags must stay flags in Python too."""

    def __str__(self) -> str:
        return self.with_flags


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


def read_chats(paths: Iterable[Path], by: Sequence[str] = (), layout: Layout | None = None) -> Logs:
    """Reads log files, and keeps the fields `by`. A folder stands for its logs."""
    paths, reader = list(paths), _Reader(by, layout or Layout())
    logs, files = reader.logs, list(dict.fromkeys(file for path in paths for file in _files(path)))
    namesakes = Counter(file.name for file in files)
    for file in files:
        name = file.name if namesakes[file.name] == 1 else str(file)
        before = len(logs.chats), logs.problems
        reader.read(partial(_records, file, reader.layout), name)
        if (len(logs.chats), logs.problems) == before:
            logs.note(f"{name} has no messages.")
    if not files:
        raise InputError("no chat logs found. Name JSON, JSONL or CSV files.")
    command = f"offscript audit {shlex.join(map(str, paths))}"
    if not (roles := reader.finish(command)):
        raise UnreadableLog(f"{logs.notes[0]} {_advice(files[0], reader.layout, command)}")
    if "assistant" not in roles and logs.unread["assistant"]:
        logs.unread_note += f" {_advice(files[0], reader.layout, command, otherwise='')}".rstrip()
    return logs


def chats_in_memory(
    given: Iterable[object], by: Sequence[str] = (), layout: Layout | None = None
) -> Logs:
    """Reads what a log would hold: chats as lists of messages, or the messages of one chat."""
    reader = _Reader(by, layout or Layout())
    entries = (as_data(list(chat) if isinstance(chat, tuple) else chat) for chat in given)
    reader.read(lambda _: ((f"entry {n}", e) for n, e in enumerate(entries, 1)), IN_MEMORY)
    if not reader.finish():
        problem = reader.logs.notes[0] if reader.logs.notes else "There are no messages."
        raise InputError(f'{problem} Give each chat as a list of {{"role": …, "content": …}}.')
    return reader.logs


def _records(file: Path, layout: Layout, report: Report) -> Iterable[tuple[str, object]]:
    if file.suffix.lower() not in _TABLES:
        return json_records(file, report)
    if layout.names_messages:
        return rows_as_they_are(file, report, list(layout.paths.values()))
    return table_records(file, report)


def _advice(file: Path, layout: Layout, command: str, otherwise: str = _FORMATS) -> str:
    """Returns the command that may read a file that we could not, or else what we can read."""
    records = rows_as_they_are if file.suffix.lower() in _TABLES else json_records
    # A pipe cannot be read again.
    opening = (
        islice(records(file, lambda *_: None), _RECORDS_GUESSED_FROM) if file.is_file() else ()
    )
    sample = [record for _, record in opening]
    if any(map(is_known, sample)) or not (guess := guessed_layout(sample, layout)):
        return otherwise
    return f"Name its fields, and correct this guess where it is wrong: {command} {guess.flags}"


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


class _Reader:
    def __init__(self, by: Sequence[str], layout: Layout) -> None:
        self.layout, self.logs = layout, Logs(fields=FieldPicker(by))
        self._speakers = Speakers(layout.bot)
        self._rewriter = Rewriter(layout, self._speakers)

    def read(self, records: Callable[[Report], Iterable[tuple[str, object]]], name: str) -> None:
        logs = self.logs
        sorter, gatherer = Sorter(name, logs.chats), Gatherer(logs.chats.note)

        def report(place: str, problem: object) -> None:
            if isinstance(problem, UnknownSpeakers):
                self._speakers.note_unknown(problem.speakers)
                problem = f"{problem}. To name the bot, give --bot"
            logs.skipped += 1
            logs.note(f"{name}, {place} was skipped: {problem}".rstrip(".") + ".")

        def add(place: str, part: Part, record: object = None) -> None:
            for messages, after in map(folded, by_choice(part.messages)):
                sorter.add(place, part._replace(messages=messages, tools=after), record)
                logs.read += bool(messages)

        def take(place: str, record: object) -> None:
            for part in parts_in(record):
                with _reported(place, report):  # One record may hold many chats.
                    picked = logs.fields.picked(self._speakers.cast(part), record)
                    if not gatherer.takes(place, picked):
                        add(place, picked, record)

        try:
            for place, record in records(report):
                with _reported(place, report):
                    if not sorter.takes_as_header(record):
                        for rewritten in self._rewriter.records_in(record):
                            with _reported(place, report):
                                take(place, rewritten)
        except UnreadableRecord as problem:  # Of the whole file.
            logs.note(f"{name}: {problem}.")
        for place, call in gatherer:
            add(place, call)
        logs.chats.notes.update(dict.fromkeys([*sorter.notes(), *gatherer.notes(name)]))

    def finish(self, command: str = "") -> set[str]:
        """Returns the roles whose text was found. Raises if the user must first say more."""
        self._rewriter.check()
        roles = _count_unread(self.logs)
        if roles or self.logs.read:
            self._speakers.check()
        if (unknown := self._speakers.unknown) and "assistant" not in roles:
            guess = replace(self.layout, bot=(guessed_bot(unknown),))
            fix = f"{command} {guess.flags}" if command else f"bot={guess.bot[0]!r}"
            raise UnreadableLog(
                f"it is not clear which speaker is the bot: {listed(unknown)}. Name it, as in: "
                f"{fix}"
            )
        return roles


@contextmanager
def _reported(place: str, report: Report) -> Iterator[None]:
    try:
        yield
    except UnreadableRecord as problem:
        report(place, problem)


def _count_unread(logs: Logs) -> set[str]:
    """Notes the messages whose text was not found, and returns the roles of the others."""
    first: Chat | None = None
    roles: set[str] = set()
    for chat in logs.chats:
        roles.update(message["role"] for message in chat.messages)
        logs.unread.update(message.role for message in chat.unread)
        first = first or (chat if chat.unread else None)
    if first is not None:
        cause = f" (its fields: {first.unread[0].unread}). Put the text under content."
        logs.unread_note = (
            f"No text was found in {counted(logs.unread.total(), 'message')}, first in {first.id}"
            f"{_NOT_RECORDED if first.unread[0].unread == NOT_RECORDED else cause}"
        )
    return roles
