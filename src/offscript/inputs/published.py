"""The authors' own files: downloaded on first use from a pinned commit, checked and cached."""

import hashlib
import os
import unicodedata
import zipfile
from pathlib import Path
from typing import Any

from offscript import content
from offscript.errors import InputError, one_line
from offscript.inputs.files import expanded

_FILE_ADDRESS = "https://raw.githubusercontent.com/{repository}/{commit}/"
_ARCHIVE_ADDRESS = "https://github.com/{repository}/archive/{commit}.zip"


def checksum(path: Path) -> str:
    """Of a file, or of the names and checksums of a folder's files."""
    if path.is_dir():
        files = (file for file in path.iterdir() if not file.name.startswith("."))
        lines = (f"{unicodedata.normalize('NFC', file.name)} {checksum(file)}\n" for file in files)
        return hashlib.sha256("".join(sorted(lines)).encode()).hexdigest()
    data = path.read_bytes()
    # Git on Windows checks text out with CRLF.
    return hashlib.sha256(data if b"\0" in data else data.replace(b"\r\n", b"\n")).hexdigest()


def published_text(data_set: str, name: str) -> str:
    return published_file(data_set, name).read_text(encoding="utf-8")


def published_file(data_set: str, name: str) -> Path:
    return _published(data_set, name, folder=False)


def published_folder(data_set: str, name: str) -> Path:
    return _published(data_set, name, folder=True)


def published_or_stand_in(data_set: str, name: str) -> tuple[Path, list[str]]:
    """Another file in `OFFSCRIPT_DATA` is used too, with a warning."""
    path = _published(data_set, name, folder=False, checked=False)
    same = checksum(path) == content.load("published")[data_set]["sha256"][name]
    return path, [] if same else [f"{path.name} is NOT the published file: its checksum differs."]


def _published(data_set: str, name: str, *, folder: bool, checked: bool = True) -> Path:
    """An entry of `content/published.toml`, from `OFFSCRIPT_DATA` where that is set."""
    source = content.load("published")[data_set]
    origin = f"{source['repository']} at commit {source['commit'][:7]}"
    if copy := os.environ.get("OFFSCRIPT_DATA"):
        path = expanded(copy) / data_set / name
        if not path.exists():
            raise InputError(f"{path} is missing: copy it from {origin}, or unset OFFSCRIPT_DATA.")
    else:
        try:
            path = (_download_folder if folder else _download_file)(source, data_set, name)
        except (OSError, ValueError, zipfile.BadZipFile) as error:
            raise InputError(
                f"could not download {name} ({one_line(error, 100)}). Check the connection, or set "
                f"OFFSCRIPT_DATA to a folder whose {data_set}/ is a copy of {origin}."
            ) from None
    if checked and checksum(path) != source["sha256"][name]:
        raise InputError(f"{path} differs from what was published: copy it from {origin}.")
    return path


def _pooch() -> Any:
    import pooch

    pooch.get_logger().setLevel("WARNING")
    return pooch


def _download_file(source: dict[str, Any], data_set: str, name: str) -> Path:
    pooch = _pooch()
    cached = pooch.os_cache("offscript") / data_set / name
    address = _FILE_ADDRESS.format(**source) + name
    return Path(pooch.retrieve(address, source["sha256"][name], cached.name, cached.parent))


def _download_folder(source: dict[str, Any], data_set: str, name: str) -> Path:
    """From the commit's archive. Its bytes may change, so it is the folder that is checked."""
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
