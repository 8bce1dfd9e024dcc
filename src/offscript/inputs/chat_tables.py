"""Chat logs as tables. A row is one message, or a user's message with its reply."""

from collections.abc import Callable, Iterator
from pathlib import Path

from offscript.errors import InputError
from offscript.inputs.tables import find_column, plain, stream_table

ALONE_IN_ROW = "alone_in_row"  # In place of an id, where each row is a chat of its own.
_SPEAKERS = ["system", "user", "assistant"]
_PROMPT = "prompt|input|question|user message"
_COLUMNS = {
    "role": ("role|speaker|from|sender|author",),
    "content": ("content|text|message|value|utterance|body",),
    "conversation_id": ("(?:conversation|conv|chat|session|thread|dialog(?:ue)?)(?: ?id)?",),
    "system": ("system(?: prompt)?",),
    "user": ("user", _PROMPT),
    "assistant": ("assistant|response|reply|output|answer|bot|completion",),
}


def table_messages(
    path: Path, report: Callable[[str, str], None]
) -> Iterator[tuple[str, dict[str, str]]]:
    """Yields each message of a table with its place. A row that cannot be used is reported."""
    _, header, rows = stream_table(path, lambda header: len(_columns(header)), report)
    places, last_id = _columns(header), ""
    _refuse_a_doubtful_user(path, header, places)
    for row in rows:
        cells = {name: row.cells[place] for name, place in places.items()}
        last_id = cells.get("conversation_id") or last_id
        if last_id and not cells["conversation_id"]:  # They would all run together as one chat.
            report(f"row {row.number}", "it has no conversation id. Unmerge and fill those cells")
            continue
        turns = [(role, cells[role]) for role in _SPEAKERS if role in cells]
        turns += [(cells["role"], cells["content"])] if "content" in cells else []
        chat = {"conversation_id": cells.get("conversation_id", "")}
        if "content" not in cells and "conversation_id" not in cells:
            chat = {ALONE_IN_ROW: f"of row {row.number}"}
        for role, content in turns:
            yield f"row {row.number}", {"role": role, "content": content, **chat}


def _columns(header: list[str]) -> dict[str, int]:
    places = ((name, find_column(header, each)) for name, each in _COLUMNS.items())
    found = {name: place for name, place in places if place is not None}
    for pair in ({"role", "content"}, {"user", "assistant"}):
        if pair <= found.keys():
            kept = {*pair, "system", "conversation_id"}
            return {name: place for name, place in found.items() if name in kept}
    return {}


def _refuse_a_doubtful_user(path: Path, header: list[str], places: dict[str, int]) -> None:
    """Raises if a column's meaning is unclear.

    Beside "message" and "response", "user" may be who wrote and not what they wrote.
    """
    if "user" not in places or plain(header[places["assistant"]]) in ("assistant", "bot"):
        return
    other = find_column(header, (_PROMPT, *_COLUMNS["content"]))
    if other is not None and plain(header[places["user"]]) == "user":
        raise InputError(
            f"{path}: the user's words could be under {header[places['user']]!r} or "
            f"{header[other]!r}. Head the two columns of messages user and assistant."
        )
