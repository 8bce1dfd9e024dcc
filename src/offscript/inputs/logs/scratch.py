"""A temporary database, which holds what would not fit in memory."""

import sqlite3
import weakref

from offscript.errors import InputError


class ScratchDatabase:
    def __init__(self, tables: str) -> None:
        # With no name, SQLite keeps it on disk and removes it however the process ends.
        self._sql = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, self._sql.close)
        self._sql.executescript(tables)

    def read(self, query: str, values: tuple[object, ...] = ()) -> sqlite3.Cursor:
        return self._sql.execute(query, values)

    def write(self, statement: str, *values: object) -> None:
        try:
            self._sql.execute(statement, values)
        except sqlite3.OperationalError as error:
            raise InputError(
                f"could not copy the logs to a temporary file ({error}). Free some disk space, "
                "or set TMPDIR."
            ) from None
