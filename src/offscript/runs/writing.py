"""Writing a file where the user said, without harm to what is there."""

import contextlib
import errno
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from offscript.errors import InputError, Stopped

OUR_PAGE, OUR_SUMMARY = b'content="offscript"', b'"format":'  # Near the start of each.


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        problem = f"could not write {path} ({error.strerror})."
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise Stopped(f"{problem} Free some disk space.") from None
        raise InputError(f"{problem} Name a place that can be written as --out.") from None


def refuse_foreign(path: Path, mark: bytes) -> None:
    if path.is_file():
        with path.open("rb") as file:
            if (opening := file.read(400)) and mark not in opening:
                raise InputError(f"{path} is not offscript's to replace. Use another --out.")


@contextlib.contextmanager
def drafts_in(folder: Path) -> Iterator[Path]:
    """Gives a temporary folder on the same disk, so that a file can be replaced at once when the
    new one is whole.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=folder) as drafts:
        yield Path(drafts)


def write_together(folder: Path, files: Mapping[str, bytes]) -> None:
    """Writes all the files in full before any replaces the one before it."""
    with writing(folder), drafts_in(folder) as drafts:
        for number, data in enumerate(files.values()):
            (drafts / str(number)).write_bytes(data)
        for number, name in enumerate(files):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (drafts / str(number)).replace(folder / name)
