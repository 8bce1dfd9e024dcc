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
        if max_bytes is not None:
            refuse_over(path, file.seek(0, io.SEEK_END), max_bytes)
        encoding = detected(path, _telling_bytes(file)).encoding
        file.seek(0)
        text = stack.enter_context(io.TextIOWrapper(file, encoding.replace("utf_8", "utf_8_sig")))
        try:
            while block := text.read(BLOCK):
                if "\0" in block:
                    raise not_text(path)
        except UnicodeDecodeError:
            raise InputError(
                f"{path}: it starts as {encoding.replace('_', '-').upper()}, but near byte "
                f"{file.tell():,} it is something else. Save all of it as UTF-8."
            ) from None
        text.seek(0)
        yield text


def _telling_bytes(file: BinaryIO) -> bytes:
    """From the first block that is not plain ASCII, as that fits more than one encoding."""
    file.seek(0)
    first = block = file.read(BLOCK)
    while block and block.isascii():
        block = file.read(BLOCK)
    block = block + file.read(BLOCK) if block else first
    if not file.read(1):
        return block
    # Cut within a character, UTF-8 would pass for Windows-1252, and UTF-16 for no text at all.
    whole = (
        end
        for end in range(len(block) - 2, 0, -2)
        if block[end] & 0xC0 != 0x80 and all(byte & 0xFC != 0xD8 for byte in block[end - 2 : end])
    )
    return block[: next(whole, None)]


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
