"""Text files that may be too large to hold."""

import contextlib
import io
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, TextIO

from offscript.errors import InputError
from offscript.inputs import limits
from offscript.inputs.files import detected, not_text, reading, refuse_over

BLOCK = 2**18


def too_long() -> str:
    return limits.over(limits.CHAT_CHARACTERS, "characters")


@contextlib.contextmanager
def open_text(path: Path, *, max_bytes: int | None = None) -> Iterator[TextIO]:
    """A file that is known to be text to its end, and can be read again from its start."""
    with reading(path), contextlib.ExitStack() as stack:
        file: BinaryIO = stack.enter_context(path.open("rb"))
        if not file.seekable():  # A pipe.
            pipe, file = file, stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(pipe, file)
        size = file.seek(0, io.SEEK_END)
        refuse_over(path, size, max_bytes or size)
        file.seek(0)
        large = size > limits.ANY_ENCODING_BYTES  # Telling an encoding takes all of a file at once.
        encoding = "utf_8" if large else detected(path, file.read()).encoding
        file.seek(0)
        text = stack.enter_context(io.TextIOWrapper(file, encoding.replace("utf_8", "utf_8_sig")))
        try:
            while block := text.read(BLOCK):
                if "\0" in block:
                    raise not_text(path)
        except UnicodeDecodeError:
            problem = limits.over(limits.ANY_ENCODING_BYTES, "bytes")
            raise InputError(f"{path}: not UTF-8, and {problem}. Save it as UTF-8.") from None
        text.seek(0)
        yield text


def lines(text: TextIO) -> Iterator[str | None]:
    """From the start. None stands for a line that is over the limit."""
    text.seek(0)
    while line := text.readline(limits.CHAT_CHARACTERS + 1):
        if len(line) <= limits.CHAT_CHARACTERS or line.endswith("\n"):
            yield line
            continue
        while line and not line.endswith("\n"):
            line = text.readline(BLOCK)
        yield None
