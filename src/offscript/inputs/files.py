"""Files to text, with errors that name the file."""

import contextlib
import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path

import charset_normalizer

from offscript.errors import InputError
from offscript.inputs import limits

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def expanded(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib's raises for an unknown user)


def read_text(path: Path, *, max_bytes: int) -> str:
    return decoded(path, read_bytes(path, max_bytes=max_bytes))


def read_bytes(path: Path, *, max_bytes: int) -> bytes:
    with reading(path), path.open("rb") as file:
        data = file.read(max_bytes + 1)
    refuse_over(path, len(data), max_bytes)
    return data


@contextlib.contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{path}: no such file. Check the path.") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Name a file that can be read.") from None


def refuse_over(path: Path, size: int, max_bytes: int) -> None:
    if size > max_bytes:
        problem = limits.over(max_bytes, "bytes")
        raise InputError(f"{path}: {problem}. Check that it is the right file, or shorten it.")


def decoded(path: Path, data: bytes) -> str:
    return str(detected(path, data)).replace("\r\n", "\n").replace("\r", "\n")


def detected(path: Path, data: bytes) -> charset_normalizer.CharsetMatch:
    # Left to choose among all encodings, it takes short UTF-8 for Cyrillic or Chinese.
    found = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=1)
    # What is valid UTF-8 is that, though its ticks and crosses may look neater as Windows-1252.
    fitting = [one for one in found if "utf_8" in one.could_be_from_charset or one.chaos < 0.1]
    best = min(fitting, key=lambda one: "utf_8" not in one.could_be_from_charset, default=None)
    if best is None:
        raise not_text(path)
    return best


def composed(text: str) -> str:
    """Returns the text with each accent joined to its letter.

    macOS may store an accent apart from its letter. An id must be the same either way.
    """
    return unicodedata.normalize("NFC", text)


def not_text(path: Path) -> InputError:
    return InputError(f"{path}: not text, or in an unusual encoding. Save it as UTF-8.")
