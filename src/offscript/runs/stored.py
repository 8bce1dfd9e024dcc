"""Exchanges, units and findings as rows of `run.db`, and back."""

import contextlib
import json
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, overload

from offscript.errors import InputError
from offscript.runs.database import Database
from offscript.runs.records import Exchange, Finding, Unit

Record = TypeVar("Record", Exchange, Unit, Finding)
TABLES = ("exchanges", "units", "findings", "doubts")
_JSON_COLUMNS = ("labels", "detail")
_PAGE = 1000
_Codecs = dict[str, Callable[[Any], Any]]


def _columns(kind: type[Record]) -> str:
    return ", ".join(f'"{name}"' for name in kind.__slots__)


def _coded(kind: type[Record], rows: Iterable[Any], codecs: _Codecs) -> Iterator[list[Any]]:
    places = [(place, codecs[name]) for place, name in enumerate(kind.__slots__) if name in codecs]
    for row in map(list, rows):
        for place, codec in places:
            row[place] = codec(row[place])
        yield row


def insert(database: Database, table: str, kind: type[Record], records: Iterable[Record]) -> None:
    """Adds records to the table. Call it within `writing`."""
    codecs: _Codecs = {"system": cache(database.keep), **dict.fromkeys(_JSON_COLUMNS, json.dumps)}
    rows = list(_coded(kind, map(operator.attrgetter(*kind.__slots__), records), codecs))
    marks = ", ".join("?" * len(kind.__slots__))
    database.sql.executemany(f"INSERT INTO {table} ({_columns(kind)}) VALUES ({marks})", rows)


class ResultsReader:
    """One command's results in a `run.db`. No lock is held between readings."""

    def __init__(self, database: Database) -> None:
        self._path: Path = database.path.resolve()
        self._edition = database.get("edition")
        self._lent: Database | None = database

    def release(self) -> None:
        """Lets go of the database. From then on, each reading opens the file."""
        self._lent = None

    @contextlib.contextmanager
    def reading(self) -> Iterator[Database]:
        with contextlib.ExitStack() as stack:
            database = self._lent
            if database is None and self._path.is_file():
                database = Database(self._path, read_only=True)
                stack.callback(database.close)
            if database is None or database.get("edition") != self._edition:
                raise InputError(
                    f"{self._path.parent} no longer holds this run, which is too large to keep in "
                    "memory. Give each run its own --out."
                )
            with database.guarded():
                yield database


class StoredRecords(Sequence[Record]):
    """A table's records, read a page at a time. Its rows are numbered from 1, with no gaps."""

    def __init__(self, source: ResultsReader, table: str, kind: type[Record]) -> None:
        self._source, self._table = source, table
        self._kind: type[Record] = kind
        with source.reading() as database:
            present, count = database.columns(table), 0
            if present:
                query = f"SELECT coalesce(max(rowid), 0) FROM {table}"
                (count,) = database.sql.execute(query).fetchone()
        self._places = range(count)
        self._selected = ", ".join(
            f'"{name}"' if name in present else "NULL" for name in kind.__slots__
        )

    def __len__(self) -> int:
        return len(self._places)

    def __iter__(self) -> Iterator[Record]:
        for start in self._places[::_PAGE]:
            yield from self._read(start, start + _PAGE)

    @overload
    def __getitem__(self, index: int) -> Record: ...
    @overload
    def __getitem__(self, index: slice) -> list[Record]: ...
    def __getitem__(self, index: int | slice) -> Record | list[Record]:
        places = self._places[index]
        if isinstance(places, int):
            return self._read(places, places + 1)[0]
        if places.step == 1:
            return self._read(places.start, places.stop)
        return [self[place] for place in places]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, StoredRecords | list):
            return NotImplemented
        return len(self) == len(other) and all(map(operator.eq, self, other))

    def _read(self, start: int, stop: int) -> list[Record]:
        kind = self._kind
        if start >= stop:
            return []
        with self._source.reading() as database:
            # Most rows have their labels in common, and then hold them once.
            codecs: _Codecs = {"cut": bool, "system": cache(database.text)}
            codecs["tools"] = lambda text: text or ""
            codecs |= dict.fromkeys(_JSON_COLUMNS, cache(json.loads))
            rows = database.sql.execute(
                f"SELECT {self._selected} FROM {self._table} WHERE rowid > ? AND rowid <= ? "
                "ORDER BY rowid",
                (start, stop),
            )
            return [
                kind(**dict(zip(kind.__slots__, row, strict=True)))
                for row in _coded(kind, rows, codecs)
            ]
