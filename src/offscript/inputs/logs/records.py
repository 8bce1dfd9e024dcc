"""The records of a JSON or JSONL file, one at a time."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from offscript.errors import InputError
from offscript.inputs.documents import parse_data
from offscript.inputs.json_scanner import EntryTooLong, JsonScanner
from offscript.inputs.logs.calls import LISTS
from offscript.inputs.logs.fields import bare
from offscript.inputs.logs.formats import holds_a_chat
from offscript.inputs.text_streams import lines, open_text, too_long

Report = Callable[[str, object], None]  # It is given a place, and why that was skipped.
_WRAPPERS = (*LISTS, "data", "chats", "runs", "traces", "items", "logs", "results")


def json_records(path: Path, report: Report) -> Iterator[tuple[str, Any]]:
    """Yields the records of a file that is one JSON document, or else of each of its lines."""
    with open_text(path) as text:
        scanner = JsonScanner(path, text)
        try:
            wrapped = _wrapping_key(scanner)
        except InputError as error:
            if (isinstance(error, EntryTooLong) and not scanner.on_first_line) or not any(
                line.startswith(("{", "[")) and line.rstrip().endswith(("}", "]"))
                for line in filter(None, lines(text))
            ):
                raise
            yield from _line_records(lines(text), report)
        else:
            for number, record in enumerate(_entries(JsonScanner(path, text), wrapped), start=1):
                yield f"entry {number}", record


def _wrapping_key(scanner: JsonScanner) -> str | None:
    """Checks a whole document. If it is a wrapper around many chats, says where they are."""
    holds_chats: dict[str, bool] = {}
    if scanner.peek() == "{":
        for key in scanner.members():
            if scanner.peek() == "[":
                holds_chats[key] = sum(map(holds_a_chat, scanner.entries())) > 0
            else:
                scanner.value()
    else:
        deque(_entries(scanner), maxlen=0)
    scanner.finish()
    if "observations" in holds_chats:  # Langfuse's, which belong to the traces beside them.
        return None
    return next((key for key in holds_chats if holds_chats[key] and bare(key) in _WRAPPERS), None)


def _entries(scanner: JsonScanner, wrapped: str | None = None) -> Iterator[Any]:
    if wrapped is not None:
        for key in scanner.members():
            if key == wrapped:
                break
            deque(_entries(scanner), maxlen=0)
    if scanner.peek() == "[":
        yield from scanner.entries()
    else:
        yield scanner.value()


def _line_records(text: Iterable[str | None], report: Report) -> Iterator[tuple[str, Any]]:
    for number, line in enumerate(text, start=1):
        if line is None:
            report(f"line {number}", f"it is {too_long()}")
        elif line.strip():
            try:
                yield f"line {number}", parse_data(Path(), line.strip("\ufeff\n"), "JSON")
            except InputError as error:
                report(f"line {number}", str(error).removeprefix(".: ").partition(": line 1")[0])
