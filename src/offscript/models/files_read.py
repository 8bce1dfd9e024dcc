"""The files that the user's code reads from its own folder, such as a prompt."""

import contextlib
import functools
import hashlib
import importlib.util
import os
import sys
import threading
import traceback
from collections.abc import Collection, Iterator, Mapping
from contextvars import ContextVar
from pathlib import Path
from typing import Any

# Each file's SHA-256, by its path from the folder. That of a missing file is "".
Snapshot = Mapping[str, str]

INSTALLED = ("site-packages", "dist-packages")
_OUR_CODE = Path(__file__).parents[1]
_EDITED = "edited during the run"  # It matches no file, as a reply may rest on either text.
_WRITES, _DISCARDS = os.O_WRONLY | os.O_RDWR, os.O_WRONLY | os.O_TRUNC | os.O_APPEND | os.O_EXCL

_WATCHER: ContextVar["FilesRead | None"] = ContextVar("watcher", default=None)
_watchers: list["FilesRead"] = []  # One entry for each call under way.
_modules: set[Path] = set()  # Those that watched code imported, beyond its known source.
_thread = threading.local()


class FilesRead:
    """What a bot or a judge has read so far. It may remember that, so each reply rests on all.

    A file that the code itself changes is its log or its memory, and does not count.
    """

    def __init__(self, folder: Path, source: Collection[str]) -> None:
        self._folder, self._source = folder, set(map(Path, source))
        environments = (Path(sys.prefix), Path(sys.base_prefix), _OUR_CODE)
        self._foreign = [path for path in environments if not folder.is_relative_to(path)]
        self._read: dict[str, str] = {}
        self._replayed: dict[str, str] = {}
        self._written: set[str] = set()
        self._own_state: set[str] = set()
        self._checksums: dict[tuple[str, int, int, int], str] = {}
        self._lock = threading.RLock()

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        _install_hook()
        token = _WATCHER.set(self)
        _watchers.append(self)
        try:
            yield
        finally:
            _watchers.remove(self)
            _WATCHER.reset(token)

    def snapshot(self) -> dict[str, str]:
        with self._lock:
            for name in self._written & self._read.keys():
                if self._checksum(name) != self._read[name]:
                    self._own_state.add(name)
            self._read = {n: read for n, read in self._read.items() if n not in self._own_state}
            return dict(sorted(self._read.items()))

    def is_unchanged(self, snapshot: Snapshot) -> bool:
        """Returns True if the files that a stored reply rests on are as they were."""
        with self._lock:
            if any(self._checksum(name) != checksum for name, checksum in snapshot.items()):
                return False
            self._replayed |= snapshot
            return True

    def used(self) -> dict[str, str]:
        """Returns the files that the replies rest on, whether new or replayed."""
        return self._replayed | self.snapshot()

    def modules_loaded_before(self) -> list[str]:
        """Returns the files of modules that would not be read again while they stay loaded."""
        return [str(path) for path in list(_modules) if path.is_relative_to(self._folder)]

    def note(self, path: Path, flags: int) -> None:
        """Notes that the file is about to be opened with these flags."""
        if path.parent.name == "__pycache__":
            path, flags = Path(importlib.util.source_from_cache(str(path))), os.O_RDONLY
        if (name := self._name_of(path)) is None:
            return
        if path.suffix == ".py":
            _modules.add(self._folder / name)
        with self._lock:
            if flags & _WRITES:
                self._written.add(name)
            if flags & os.O_APPEND:
                self._own_state.add(name)
            if not flags & _DISCARDS and name not in self._own_state:
                checksum = self._checksum(name)
                if self._read.setdefault(name, checksum) != checksum:
                    self._read[name] = _EDITED

    def _name_of(self, path: Path) -> str | None:
        """Returns a file's path from the folder, or None if it is no input of the user's own."""
        path = Path(os.path.abspath(path))  # noqa: PTH100 (a link in the folder may lead out of it)
        path = path if path.is_relative_to(self._folder) else path.resolve()
        if not path.is_relative_to(self._folder) or path in self._source or path.is_dir():
            return None
        name = path.relative_to(self._folder)
        is_installed = set(INSTALLED) & {*name.parts} or any(
            map(path.is_relative_to, self._foreign)
        )
        is_in_a_run = any((self._folder / part / "run.db").exists() for part in name.parents[:-1])
        return None if is_installed or is_in_a_run else name.as_posix()

    def _checksum(self, name: str) -> str:
        path = self._folder / name
        try:
            if not path.is_file():
                return ""
            status = path.stat()
            version = (name, status.st_ino, status.st_size, status.st_mtime_ns)
            if version not in self._checksums:
                with _unwatched(), path.open("rb") as file:
                    self._checksums[version] = hashlib.file_digest(file, "sha256").hexdigest()
        except OSError:
            return ""
        return self._checksums[version]


@functools.cache
def _install_hook() -> None:
    sys.addaudithook(_on_event)  # Python tells it of every `open`, whichever library calls that.


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if not _watchers or event not in ("open", "os.rename", "os.remove"):
        return
    path = arguments[1 if event == "os.rename" else 0]
    if isinstance(path, int) or getattr(_thread, "is_unwatched", False):
        return
    # An error here would become that of the user's own call.
    with _unwatched(), contextlib.suppress(OSError, ValueError, TypeError, RuntimeError):
        for watcher in _watchers_of_this_thread():
            watcher.note(Path(os.fsdecode(path)), arguments[2] if event == "open" else os.O_WRONLY)


def _watchers_of_this_thread() -> set[FilesRead]:
    """A thread that the user's code started has no context, and may serve any call under way."""
    if (watcher := _WATCHER.get()) is not None:
        return {watcher}
    frames = traceback.walk_stack(sys._getframe())
    files = {frame.f_code.co_filename for frame, _ in frames} - {__file__}
    return set() if any(Path(file).is_relative_to(_OUR_CODE) for file in files) else set(_watchers)


@contextlib.contextmanager
def _unwatched() -> Iterator[None]:
    before, _thread.is_unwatched = getattr(_thread, "is_unwatched", False), True
    try:
        yield
    finally:
        _thread.is_unwatched = before
