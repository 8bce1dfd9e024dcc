"""A run's folder: `run.db`, `summary.json` and `report.html`."""

import contextlib
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

from offscript.errors import InputError, OffscriptError
from offscript.inputs.files import expanded
from offscript.phrases import counted, joined
from offscript.runs.database import Database
from offscript.runs.display import StoredDisplay
from offscript.runs.lock import FolderLock, is_being_written
from offscript.runs.records import (
    Exchange,
    Finding,
    GateOutcome,
    NotChecked,
    ReplyTally,
    Result,
    RunWarning,
    Unit,
    WarningKind,
)
from offscript.runs.review import read_review
from offscript.runs.run import Run
from offscript.runs.settings import RunSettings
from offscript.runs.stored import Record, ResultsReader, StoredRecords
from offscript.runs.writing import OUR_PAGE, OUR_SUMMARY, refuse_foreign, write_together, writing

SUMMARY, REPORT = "summary.json", "report.html"
PROGRESS = ".progress"  # How far the command that is under way has come, for the viewer.
PAPER = "paper"  # The folder of a study's tables and figures.
IDENTITY = "identity"  # The key in `run.db` of what tells its test from any other.
MOST_UNITS_HELD = 50_000  # An audit with more leaves its records on disk.


class UnderWay(InputError):
    """A folder's first command has not finished, so it has no results yet."""

    def __init__(self, folder: Path, calls: int) -> None:
        self.folder, self.calls = folder, calls
        super().__init__(
            f"{folder} is under way, with {counted(calls, 'call')} made. Wait for its results."
        )


class RunFolder:
    """Calls add up over commands. Results are replaced whole, so two commands' never mix."""

    def __init__(self, path: Path, *, dry: bool = False) -> None:
        self.path = path
        file = path / "run.db"
        with writing(path):
            if not file.exists():
                refuse_foreign(path / SUMMARY, OUR_SUMMARY)
                refuse_foreign(path / REPORT, OUR_PAGE)
            if not dry:
                path.mkdir(parents=True, exist_ok=True)
            with contextlib.ExitStack() as opening:
                if not dry:
                    opening.callback(FolderLock(path).release)
                is_there = dry and file.exists() and file.stat().st_size > 0
                self.database = Database(file, in_memory=dry and not is_there, read_only=is_there)
                opening.callback(self.database.close)
                self._closing = opening.pop_all()
        self._sources: list[ResultsReader] = []

    def notices_of_replacing(self, settings: Mapping[str, Any]) -> Iterator[str]:
        """Yields a notice if the folder holds the results of another command than this one."""
        if (summary := self.database.get("summary")) is None:
            return
        earlier = summary["settings"]
        subject = earlier.get("subject", settings["subject"])  # Older runs do not name theirs.
        if (_command_in(earlier), subject) != (_command_in(settings), settings["subject"]):
            yield (
                f"The folder held the results of another command ({subject}: "
                f"{_command_in(earlier)}), which this one replaces. Its calls are kept, so running "
                "it again brings them back. Give each command its own --out."
            )

    def claim(self, identity: str) -> None:
        """Notes whose folder it is, unless it still holds the results of an earlier command."""
        if self.database.get("summary") is None:
            self.note({IDENTITY: identity})

    def note(self, notes: Mapping[str, object]) -> None:
        """Stores what belongs in `run.db` alone, and in no summary."""
        with self.database.writing():
            for key, value in notes.items():
                self.database.put(key, value)

    def close(self) -> None:
        for source in self._sources:
            source.release()
        self._closing.close()

    def load(self) -> Run:
        self._sources.append(ResultsReader(self.database))
        return _load(self.database, self._sources[-1])

    def earlier_replies(self, related: Sequence[Path]) -> Iterator[Exchange]:
        """Yields the replies of the folder's last results, or else of the latest related one's."""
        if self.database.get("summary") is not None:
            yield from StoredRecords(ResultsReader(self.database), "exchanges", Exchange)
            return
        for folder in related[:1]:
            with contextlib.suppress(OffscriptError):  # It is under way, or damaged.
                yield from read_run(folder).exchanges

    def publish(self, run: Run, report: str) -> None:
        summary = json.dumps(run.summary, indent=1, allow_nan=False) + "\n"
        write_together(self.path, {SUMMARY: summary.encode(), REPORT: report.encode()})

    def offer(self, files: Mapping[str, bytes]) -> list[Path]:
        """Writes files that the user may edit, and returns those left alone because the
        user has.
        """
        if not files:
            return []
        ours, fresh, edited = self.database.get("files") or {}, {}, []
        with writing(self.path):
            for name, data in files.items():
                path = self.path / name
                found = path.read_bytes() if path.exists() else None
                if found is None or sha256(found).hexdigest() in ours.get(name, []):
                    fresh[name] = data
                elif b"".join(found.split()) != b"".join(data.split()):
                    edited.append(path)
        with self.database.writing():
            # Noted first, so that a kill cannot leave a file of ours looking edited.
            for name, data in fresh.items():
                ours[name] = sorted({*ours.get(name, []), sha256(data).hexdigest()})
            self.database.put("files", ours)
        write_together(self.path, fresh)
        return edited


def _command_in(settings: Mapping[str, Any]) -> str:
    models = f" on {joined(sorted(settings['models']))}" if settings["models"] else ""
    return f"{joined(sorted(settings['suites']))}{models}"


def read_run(path: str | os.PathLike[str]) -> Run:
    """Opens a finished run, from its folder or any file in it. Nothing there is changed."""
    path = expanded(path)
    file = (path.parent if path.is_file() else path) / "run.db"
    if not file.is_file():
        raise InputError(f"{path} has no run.db. Name the --out folder of a finished run.")
    with contextlib.closing(Database(file, read_only=True)) as database:
        database.check_pages()
        source = ResultsReader(database)
        run = _load(database, source)
        source.release()
        return run


def peek_at(folder: Path) -> Run:
    """Returns a run at once, however large: its records stay on disk, and are not checked."""
    with contextlib.closing(Database(folder / "run.db", read_only=True)) as database:
        source = ResultsReader(database)
        run = _load(database, source, on_disk=True)
        source.release()
        return run


def notes_of(folder: Path, *keys: str) -> dict[str, Any]:
    """Returns what a folder's `run.db` has under each key, or None. Nothing there is changed."""
    if not (file := folder / "run.db").is_file():
        return dict.fromkeys(keys)
    with contextlib.closing(Database(file, read_only=True)) as database:
        return {key: database.get(key) for key in keys}


def _load(database: Database, source: ResultsReader, *, on_disk: bool = False) -> Run:
    summary = database.get("summary")
    if summary is None and is_being_written(database.path.parent):
        (calls,) = database.sql.execute("SELECT count(*) FROM calls").fetchone()
        raise UnderWay(database.path.parent, calls)
    if summary is None:
        raise InputError(f"{database.path.parent} holds no finished run. Run its command again.")
    # Only the chats of logs stay on disk. Other reports go through their units many times.
    units = StoredRecords(source, "units", Unit)
    on_disk = on_disk or (
        len(units) > MOST_UNITS_HELD and units[0].in_chat and not summary["settings"]["models"]
    )

    def records(table: str, kind: type[Record]) -> Sequence[Record]:
        stored = StoredRecords(source, table, kind)
        return stored if on_disk else stored[:]

    results = [Result(**row) for row in summary["results"]]
    return Run(
        out=database.path.parent,
        display=StoredDisplay(),
        config=RunSettings(**summary["settings"]),
        personas=summary["personas"],
        usage=summary["usage"],
        warning_records=_warnings(summary),
        tallies=summary.get("tallies") and [ReplyTally(**row) for row in summary["tallies"]],
        results=results,
        review=read_review(database.path.parent, results),
        improvement=summary.get("improvement"),
        details=summary.get("details", {}),
        accepted=[Finding(**stored) for stored in summary.get("accepted", [])],
        findings=records("findings", Finding),
        doubts=records("doubts", Finding),
        exchanges=records("exchanges", Exchange),
        not_checked=[NotChecked(**stored) for stored in summary.get("not_checked", [])],
        inferred_roles=summary.get("inferred_roles", []),
        gate_outcomes=[GateOutcome(**row) for row in summary["gates"]],
        secrets=summary.get("secrets", []),
        units=records("units", Unit),
    )


def _warnings(summary: Mapping[str, Any]) -> list[RunWarning]:
    if (rows := summary.get("warning_records")) is not None:
        return [RunWarning(**row | {"kind": WarningKind(row["kind"])}) for row in rows]
    kinds = summary.get("warning_kinds", {})
    return [RunWarning.from_text(text, kinds.get(text)) for text in summary["warnings"]]
