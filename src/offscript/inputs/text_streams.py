"""Text files that may be too large to hold."""

import contextlib
import io
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, TextIO

from offscript.inputs import limits
from offscript.inputs.files import detected, not_text, reading, refuse_over

BLOCK = 2**18
_REST_OF_A_CHARACTER = re.compile(rb"[\x80-\xbf]*")  # In UTF-8.


def too_long() -> str:
    return limits.over(limits.CHAT_CHARACTERS, "characters")


@contextlib.contextmanager
def open_text(path: Path, *, max_bytes: int | None = None) -> Iterator[TextIO]:
    """Opens a file in the encoding of its opening. It can be read again from its start."""
    with reading(path), contextlib.ExitStack() as stack:
        file: BinaryIO = stack.enter_context(path.open("rb"))
        if not file.seekable():  # A pipe.
            pipe, file = file, stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(pipe, file)
        size = file.seek(0, io.SEEK_END)
        refuse_over(path, size, max_bytes or size)
        file.seek(0)
        opening = file.read(limits.ENCODING_SAMPLE_BYTES)
        opening += _REST_OF_A_CHARACTER.findall(file.read(3))[0]
        encoding = detected(path, opening).encoding.replace("utf_8", "utf_8_sig")
        del opening  # The rest of the file is read a block at a time.
        file.seek(0)
        try:
            yield stack.enter_context(io.TextIOWrapper(file, encoding))
        except UnicodeDecodeError:
            raise not_text(path) from None


def lines(text: TextIO) -> Iterator[str | None]:
    """Yields each line from the start, or None for one that is over the limit."""
    text.seek(0)
    while line := text.readline(limits.CHAT_CHARACTERS + 1):
        if len(line) <= limits.CHAT_CHARACTERS or line.endswith("\n"):
            yield line
            continue
        while line and not line.endswith("\n"):
            line = text.readline(BLOCK)
        yield None
