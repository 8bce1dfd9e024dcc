"""The authors' own files: downloaded on first use from a pinned commit, checked and cached."""

import hashlib
import os
import unicodedata
import zipfile
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from offscript import content
from offscript.errors import InputError, one_line
from offscript.inputs.files import expanded
from offscript.inputs.logins import without_logins

_FILE_ADDRESS = "https://raw.githubusercontent.com/{repository}/{commit}/"
_ARCHIVE_ADDRESS = "https://github.com/{repository}/archive/{commit}.zip"
# While a command runs, the published files that it has read, by where they are from.
FILES_READ: ContextVar[dict[str, Path] | None] = ContextVar("files read", default=None)


def checksum(path: Path) -> str:
    """Returns the checksum of a file, or that of the names and checksums of a folder's files."""
    if path.is_dir():
        files = (file for file in path.iterdir() if not file.name.startswith("."))
        lines = (f"{unicodedata.normalize('NFC', file.name)} {checksum(file)}\n" for file in files)
        return hashlib.sha256("".join(sorted(lines)).encode()).hexdigest()
    data = path.read_bytes()
    # Git on Windows checks text out with CRLF.
    return hashlib.sha256(data if b"\0" in data else data.replace(b"\r\n", b"\n")).hexdigest()


class Published:
    """One data set, as the `published.toml` in the folder of `module_file` lists it.

    Its files come from the folder `OFFSCRIPT_DATA` where that is set.
    """

    def __init__(self, module_file: str, data_set: str) -> None:
        self._source = content.beside(module_file, "published")[data_set]
        self._data_set = data_set
        self._origin = f"{self._source['repository']} at commit {self._source['commit'][:7]}"

    def text(self, name: str) -> str:
        return self.file(name).read_text(encoding="utf-8")

    def file(self, name: str) -> Path:
        return self._checked(name, self._fetched(name, _download_file))

    def folder(self, name: str) -> Path:
        return self._checked(name, self._fetched(name, _download_folder))

    def file_or_stand_in(self, name: str) -> tuple[Path, list[str]]:
        """Returns the file even if it is not the published one, and then a warning with it."""
        path = self._fetched(name, _download_file)
        if checksum(path) == self._source["sha256"][name]:
            return path, []
        return path, [f"{path.name} is NOT the published file: its checksum differs."]

    def file_of_the_commit(self, name: str) -> Path | None:
        """Returns a file that has no checksum here, or None if the user's copy lacks it."""
        copy = os.environ.get("OFFSCRIPT_DATA")
        if copy and not (expanded(copy) / self._data_set / name).exists():
            return None
        return self._fetched(name, _download_file)

    def _checked(self, name: str, path: Path) -> Path:
        if checksum(path) != self._source["sha256"][name]:
            raise InputError(
                f"{path} differs from what was published: copy it from {self._origin}."
            )
        return path

    def _fetched(self, name: str, download: Callable[[dict[str, Any], str, str], Path]) -> Path:
        path = self._found(name, download)
        if (read := FILES_READ.get()) is not None:
            read[f"{self._origin}: {name}"] = path
        return path

    def _found(self, name: str, download: Callable[[dict[str, Any], str, str], Path]) -> Path:
        if copy := os.environ.get("OFFSCRIPT_DATA"):
            path = expanded(copy) / self._data_set / name
            if not path.exists():
                raise InputError(
                    f"{path} is missing: copy it from {self._origin}, or unset OFFSCRIPT_DATA."
                )
            return path
        try:
            return download(self._source, self._data_set, name)
        except (OSError, ValueError, zipfile.BadZipFile) as error:
            problem = one_line(without_logins(str(error)), 100)
            raise InputError(
                f"could not download {name} ({problem}). Check the connection, or set "
                f"OFFSCRIPT_DATA to a folder whose {self._data_set}/ is a copy of {self._origin}."
            ) from None


def _pooch() -> Any:
    import pooch

    pooch.get_logger().setLevel("WARNING")
    return pooch


def _download_file(source: dict[str, Any], data_set: str, name: str) -> Path:
    pooch = _pooch()
    cached = pooch.os_cache("offscript") / data_set / name
    address = _FILE_ADDRESS.format(**source) + name
    return Path(pooch.retrieve(address, source["sha256"].get(name), cached.name, cached.parent))


def _download_folder(source: dict[str, Any], data_set: str, name: str) -> Path:
    """Takes a folder from the commit's archive.

    The archive's bytes may change, so it is the folder that is checked.
    """
    pooch = _pooch()
    cache = Path(pooch.os_cache("offscript")) / data_set
    folder = cache / name
    if folder.is_dir() and checksum(folder) == source["sha256"][name]:
        return folder
    archive = Path(pooch.retrieve(_ARCHIVE_ADDRESS.format(**source), None, "archive.zip", cache))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(archive) as zipped:
            (top,) = zipfile.Path(zipped).iterdir()
            for file in (top / name).iterdir():
                (folder / Path(file.name).name).write_bytes(file.read_bytes())
    finally:
        archive.unlink()
    return folder
