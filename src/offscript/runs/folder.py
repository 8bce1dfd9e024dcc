"""A run's folder: `run.db`, `summary.json` and `report.html`."""

import contextlib
import errno
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

from offscript.errors import InputError, Stopped
from offscript.runs.database import Database
from offscript.runs.records import Exchange, Finding, Result, Run, Unit, as_dict

SUMMARY, REPORT = "summary.json", "report.html"
_OUR_OPENINGS = {SUMMARY: b'"format":', REPORT: b'content="offscript"'}
_JSON_COLUMNS = ("labels", "detail")

Record = TypeVar("Record", Exchange, Unit)
_Codec = Callable[[Any], Any]


class RunFolder:
    """Calls add up over commands. Results are replaced whole, so two commands' never mix."""

    def __init__(self, path: Path, *, dry: bool = False) -> None:
        self.path = path
        file = path / "run.db"
        with self._writing(path):
            for name, opening in _OUR_OPENINGS.items():
                other = path / name
                if not file.exists() and other.exists() and opening not in other.read_bytes()[:400]:
                    raise InputError(f"{other} is not offscript's to replace. Use another --out.")
            if not dry:
                path.mkdir(parents=True, exist_ok=True)
        self.database = Database(file, in_memory=dry and not file.exists())

    def close(self) -> None:
        self.database.close()

    def save(self, run: Run) -> None:
        with self.database.writing():
            keys = {text: self.database.keep(text) for text in {e.system for e in run.exchanges}}
            self._replace("exchanges", run.exchanges, system=keys.__getitem__)
            self._replace("units", run.units)
            self.database.put("summary", run.summary)

    def load(self) -> Run:
        return _load(self.database)

    def publish(self, run: Run, report: str) -> None:
        summary = json.dumps(run.summary, indent=1, allow_nan=False) + "\n"
        self._write({SUMMARY: summary.encode(), REPORT: report.encode()})

    def offer(self, files: Mapping[str, bytes]) -> list[Path]:
        """Write files that the user may edit. Returns those left alone, because the user has."""
        if not files:
            return []
        ours, fresh, edited = self.database.get("files") or {}, {}, []
        with self._writing(self.path):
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
        self._write(fresh)
        return edited

    def _write(self, files: Mapping[str, bytes]) -> None:
        """All are written in full before any replaces the one before it."""
        drafts = {name: self.path / f".draft-{number}" for number, name in enumerate(files)}
        try:
            with self._writing(self.path):
                for name, draft in drafts.items():
                    draft.write_bytes(files[name])
                for name, draft in drafts.items():
                    (self.path / name).parent.mkdir(parents=True, exist_ok=True)
                    draft.replace(self.path / name)
        finally:
            for draft in drafts.values():
                draft.unlink(missing_ok=True)

    def _replace(self, table: str, records: Sequence[Record], **encoders: _Codec) -> None:
        self.database.sql.execute(f"DELETE FROM {table}")
        if not records:
            return
        names = records[0].__slots__
        encoders |= dict.fromkeys(_JSON_COLUMNS, json.dumps)
        columns, marks = ", ".join(f'"{name}"' for name in names), ", ".join("?" * len(names))
        self.database.sql.executemany(
            f"INSERT INTO {table} ({columns}) VALUES ({marks})",
            (list(_coded(as_dict(record).items(), encoders).values()) for record in records),
        )

    @staticmethod
    @contextlib.contextmanager
    def _writing(path: Path) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            problem = f"could not write to {path} ({error.strerror})."
            if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise Stopped(f"{problem} Free some disk space.") from None
            raise InputError(f"{problem} Name a folder that can be written as --out.") from None


def _coded(fields: Iterable[tuple[str, Any]], codecs: Mapping[str, _Codec]) -> dict[str, Any]:
    return {name: codecs[name](value) if name in codecs else value for name, value in fields}


def read_run(path: Path) -> Run:
    """A finished run, from its folder or any file in it. Nothing there is changed."""
    file = (path.parent if path.is_file() else path) / "run.db"
    if not file.is_file():
        raise InputError(f"{path} has no run.db. Name the --out folder of a finished run.")
    with contextlib.closing(Database(file, read_only=True)) as database:
        return _load(database)


def _load(database: Database) -> Run:
    summary = database.get("summary")
    if summary is None:
        raise InputError(f"{database.path.parent} holds no finished run. Run its command again.")
    return Run(
        out=database.path.parent,
        settings=summary["settings"],
        personas=summary["personas"],
        usage=summary["usage"],
        warnings=summary["warnings"],
        results=[Result(**row) for row in summary["results"]],
        findings=[Finding(**row) for row in summary["findings"]],
        exchanges=_read(database, "exchanges", Exchange),
        gates=summary["gates"],
        units=_read(database, "units", Unit),
    )


def _read(database: Database, table: str, kind: type[Record]) -> list[Record]:
    with database.guarded():
        texts = database.sql.execute(
            "SELECT key, text FROM texts WHERE key IN (SELECT system FROM exchanges)"
        )
        decoders: dict[str, _Codec] = {"cut": bool, "system": dict(texts).__getitem__}
        # Most rows have their labels in common, and then hold them once.
        decoders |= dict.fromkeys(_JSON_COLUMNS, cache(json.loads))
        rows = database.sql.execute(f"SELECT * FROM {table} ORDER BY rowid")
        names = [column[0] for column in rows.description]
        return [kind(**_coded(zip(names, row, strict=True), decoders)) for row in rows]
