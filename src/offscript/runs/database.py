"""`run.db`: its schema, and opening it without harm to what it holds."""

import contextlib
import json
import sqlite3
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any

from offscript.errors import InputError, Stopped

_APPLICATION_ID = int.from_bytes(b"ofsc")
_WAIT_SECONDS = 10  # For another process, which holds the file only to change its journal's mode.
# A file's format version is the number of these that it has had. Only ever append.
# A run is read without being migrated, so a later table reads as empty and a later column as NULL.
MIGRATIONS = (
    """
    CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE texts (key TEXT PRIMARY KEY, text TEXT NOT NULL);
    CREATE TABLE calls (
        id INTEGER PRIMARY KEY, key TEXT NOT NULL, model TEXT NOT NULL, role TEXT NOT NULL,
        request TEXT NOT NULL, outcome TEXT NOT NULL,
        made_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
    );
    CREATE INDEX calls_by_key ON calls (key);
    CREATE TABLE exchanges (
        id TEXT PRIMARY KEY, suite TEXT NOT NULL, labels TEXT NOT NULL, system TEXT NOT NULL,
        prompt TEXT NOT NULL, text TEXT NOT NULL, reasoning TEXT NOT NULL, cut INTEGER NOT NULL
    );
    CREATE TABLE units (
        id TEXT PRIMARY KEY, suite TEXT NOT NULL, exchange TEXT NOT NULL, labels TEXT NOT NULL,
        item TEXT NOT NULL, cluster TEXT NOT NULL, run INTEGER NOT NULL,
        start INTEGER, "end" INTEGER, value REAL, reason TEXT, detail TEXT NOT NULL,
        CHECK ((value IS NULL) <> (reason IS NULL))
    );
    CREATE TABLE findings (
        kind TEXT NOT NULL, suite TEXT NOT NULL, labels TEXT NOT NULL, unit TEXT NOT NULL,
        message TEXT NOT NULL, text TEXT, evidence TEXT, severity REAL NOT NULL
    );
    CREATE TABLE draft_exchanges AS SELECT * FROM exchanges;
    CREATE TABLE draft_units AS SELECT * FROM units;
    CREATE TABLE draft_findings AS SELECT * FROM findings;
    """,
    """
    ALTER TABLE findings ADD COLUMN chat TEXT;
    ALTER TABLE draft_findings ADD COLUMN chat TEXT;
    CREATE TABLE doubts AS SELECT * FROM findings WHERE 0;
    CREATE TABLE draft_doubts AS SELECT * FROM doubts;
    """,
    """
    CREATE TABLE lines (id INTEGER PRIMARY KEY, checksum INTEGER NOT NULL, text TEXT NOT NULL);
    CREATE INDEX lines_by_checksum ON lines (checksum);
    """,
    """
    ALTER TABLE exchanges ADD COLUMN tools TEXT;
    ALTER TABLE draft_exchanges ADD COLUMN tools TEXT;
    ALTER TABLE findings ADD COLUMN critical_rule TEXT;
    ALTER TABLE draft_findings ADD COLUMN critical_rule TEXT;
    ALTER TABLE doubts ADD COLUMN critical_rule TEXT;
    ALTER TABLE draft_doubts ADD COLUMN critical_rule TEXT;
    """,
)


class Database:
    """One process writes it, under the folder's lock. Others can read it meanwhile."""

    def __init__(self, path: Path, *, in_memory: bool = False, read_only: bool = False) -> None:
        self.path, self._read_only = path, read_only
        address = f"{path.resolve().as_uri()}?mode={'ro' if read_only else 'rwc'}"
        with self.guarded():
            self.sql = sqlite3.connect(
                ":memory:" if in_memory else address, uri=True, timeout=_WAIT_SECONDS
            )
            try:
                if read_only:
                    self._look_in()
                else:
                    self._take_over()
            except BaseException:
                self.sql.close()
                raise

    def _look_in(self) -> None:
        self.sql.execute("BEGIN")  # All that is read is then of one moment.
        if self._version() == 0:
            raise InputError(f"{self.path.parent} holds no finished run. Run its command again.")

    def _version(self) -> int:
        version, owner = self._pragma("user_version"), self._pragma("application_id")
        if owner != _APPLICATION_ID and self.sql.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise InputError(f"{self.path} is another program's database. Use another --out.")
        if version > len(MIGRATIONS):
            raise InputError(
                f"{self.path} has format {version}, from a newer offscript. Upgrade offscript."
            )
        return int(version)

    def check_pages(self) -> None:
        with self.guarded():
            if self._pragma("quick_check(1)") != "ok":
                raise sqlite3.DatabaseError("its pages are inconsistent")

    def _take_over(self) -> None:
        # Nothing is written until the file is known to be ours, sound and of a format we read.
        version = self._version()
        self.check_pages()
        if version == 0:  # A draft's pages then go back to the disk.
            self.sql.execute("PRAGMA auto_vacuum = FULL")
        for number, script in enumerate(MIGRATIONS[version:], start=version + 1):
            self.sql.executescript(
                f"BEGIN; {script}; PRAGMA user_version = {number};"
                f"PRAGMA application_id = {_APPLICATION_ID}; COMMIT;"
            )
        # A commit then survives a killed process without waiting for the disk.
        self.sql.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")

    def _pragma(self, name: str) -> Any:
        return self.sql.execute(f"PRAGMA {name}").fetchone()[0]

    def close(self) -> None:
        # Back to a single file, which can be copied, or read from a read-only place.
        if not self._read_only:
            with contextlib.suppress(sqlite3.Error):
                # A reader can prevent that, and `run.db` must hold everything even so.
                self.sql.execute("PRAGMA wal_checkpoint(TRUNCATE)")
                self.sql.execute("PRAGMA journal_mode = DELETE")
        self.sql.close()

    def columns(self, table: str) -> list[str]:
        """Returns a table's columns, or none if the file's format has no such table."""
        with self.guarded():
            return [row[1] for row in self.sql.execute(f"PRAGMA table_info({table})")]

    def get(self, key: str) -> Any:
        with self.guarded():
            row = self.sql.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
            return json.loads(row[0]) if row else None

    def put(self, key: str, value: object) -> None:
        """Stores a value under its key. Call it within `writing`."""
        self.sql.execute("REPLACE INTO meta VALUES (?, ?)", (key, json.dumps(value)))

    def keep(self, text: str) -> str:
        """Stores a text that many rows share, and returns its key. Call it within `writing`."""
        key = sha256(text.encode()).hexdigest()[:24]
        self.sql.execute("INSERT OR IGNORE INTO texts VALUES (?, ?)", (key, text))
        return key

    def text(self, key: str) -> str:
        return str(self.sql.execute("SELECT text FROM texts WHERE key = ?", (key,)).fetchone()[0])

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        with self.guarded(), self.sql:
            yield

    @contextlib.contextmanager
    def guarded(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise  # Our mistake, and no fault of the file.
        except (sqlite3.DatabaseError, json.JSONDecodeError) as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
                raise InputError(
                    f"{self.path} is in use by another process. Wait for it to end, or use "
                    "another --out."
                ) from None
            if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
                raise Stopped(
                    f"could not write {self.path} ({error}). Free some disk space."
                ) from None
            if code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PERM):
                raise InputError(f"{self.path} cannot be written. Use another --out.") from None
            raise InputError(
                f"{self.path} is damaged ({error}), and was left as it is. Restore a copy, or "
                "use another --out."
            ) from None
