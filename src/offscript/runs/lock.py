"""Keeping two commands from writing to one folder. Any number may read it meanwhile."""

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from offscript.errors import InputError
from offscript.runs.writing import writing

_FILE, _OF_A_REVIEW = ".lock", ".review-lock"


class FolderLock:
    """SQLite's own lock on an empty file. The system frees it however the process ends."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / _FILE
        self._path.touch()
        inode, held = self._path.stat().st_ino, _taken(self._path, wait=0.5)
        # Its last holder removes the file, so the one that we have locked may be gone.
        if held is None or not self._path.exists() or self._path.stat().st_ino != inode:
            if held is not None:
                held.close()
            raise InputError(
                f"{folder} is in use by another process. Wait for it to end, or use another --out."
            )
        self._held = held

    def release(self) -> None:
        with contextlib.suppress(OSError):  # Windows removes no open file, and leaving it is safe.
            self._path.unlink()
        self._held.close()


@contextlib.contextmanager
def reviewing(folder: Path) -> Iterator[None]:
    """Makes reviews take turns, so that none writes over the marks of another."""
    with writing(folder):
        (folder / _OF_A_REVIEW).touch()
    if (held := _taken(folder / _OF_A_REVIEW, wait=120)) is None:
        raise InputError(f"another review of {folder} has not ended. Wait for it, and try again.")
    with contextlib.closing(held):
        yield


def is_being_written(folder: Path) -> bool:
    if not (folder / _FILE).is_file():
        return False
    if (held := _taken(folder / _FILE, wait=0)) is not None:
        held.close()
    return held is None


def _taken(path: Path, wait: float) -> sqlite3.Connection | None:
    connection = sqlite3.connect(path, timeout=wait, check_same_thread=False)
    try:
        connection.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
    except sqlite3.OperationalError:
        connection.close()
        return None
    return connection
