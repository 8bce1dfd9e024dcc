"""Chat logs as tables. A row is one message, or a user's message with its reply."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from offscript.errors import InputError
from offscript.inputs.logs.chat import UnreadableRecord
from offscript.inputs.logs.fields import (
    CONVERSATION,
    HOLDS_MESSAGES,
    OTHER_COLUMNS,
    Fields,
    bare,
    is_cut_off,
    named,
    says_whose_or_when,
    unquoted,
)
from offscript.inputs.logs.records import Report
from offscript.inputs.logs.tracers import is_langfuse, is_langsmith
from offscript.inputs.tables import find_column, plain, stream_table

_SPEAKERS = ["system", "user", "assistant"]
_PROMPT = "prompt|inputs?|question|user message|request|messages"
_COLUMNS = {
    "role": ("role|speaker|from|sender|author",),
    "content": ("content|text|message|value|utterance|body",),
    "system": ("system(?: prompt)?",),
    "user": ("user", _PROMPT),
    "assistant": ("assistant|response|reply|outputs?|answer|bot|completion",),
}
_REPLY_BESIDE = ("response|reply|answer|completion|output",)
_HEADING = re.compile(r"[^\W\d][^,;\t]{0,40}")


def table_records(path: Path, report: Report) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yields each row as the records that a JSON log would have, with its place."""
    _, header, rows = stream_table(path, lambda header: len(_columns(header)), report)
    if not header:
        _, top, _ = stream_table(path, _looks_like_a_header, lambda *_: None)
        raise UnreadableRecord(f"no columns of messages were found (its columns: {named(top)})")
    places, has_ids = _columns(header), False
    _refuse_a_doubtful_user(path, header, places)
    others = [(n, name) for n, name in enumerate(header) if says_whose_or_when(name)]
    others = [(n, name) for n, name in others if n not in places.values()]
    used = {*places.values(), *(column for column, _ in others)}
    rest = [(column, name) for column, name in enumerate(header) if column not in used]
    is_of_traces = {"id", "sessionid", "input", "output"} <= set(map(bare, header))
    for row in rows:
        place = f"row {row.number}"
        cells = {name: row.cells[column] for name, column in places.items()}
        about: dict[str, Any] = _with_its_day({name: row.cells[column] for column, name in others})
        step, unused = Fields(about | {"input": ""}), {name: row.cells[n] for n, name in rest}
        is_traced = is_of_traces or is_langfuse(step) or is_langsmith(step)
        if "content" not in cells and (is_traced or any(map(HOLDS_MESSAGES.match, cells.values()))):
            if any(map(is_cut_off, cells.values())):
                report(place, "the JSON in a cell is cut off or broken. Export it as JSON")
            else:
                said = {"input": unquoted(cells["user"]), "output": unquoted(cells["assistant"])}
                yield place, about | said | {"system": cells.get("system"), OTHER_COLUMNS: unused}
            continue
        has_an_id = any(v for name, v in about.items() if re.fullmatch(CONVERSATION, bare(name)))
        if has_ids and not has_an_id:  # They would all run together as one chat.
            report(place, "it has no conversation id. Unmerge and fill those cells")
            continue
        has_ids = has_ids or has_an_id
        turns = [{"role": role, "content": cells[role]} for role in _SPEAKERS if role in cells]
        if "content" in cells:
            turns.append({name: cells[name] for name in cells if name not in _SPEAKERS})
        about = {name: value for name, value in about.items() if bare(name) != "type"}
        about[OTHER_COLUMNS] = unused
        if "content" in cells or has_an_id:
            yield from ((place, about | turn) for turn in turns)
        else:  # Each row is a chat of its own.
            yield place, {"messages": turns, OTHER_COLUMNS: about}


def rows_as_they_are(
    path: Path, report: Report, columns: Sequence[str] = ()
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yields each row under its own headings. The header is the row with the most of `columns`."""
    wanted = {bare(column) for column in columns}

    def fit(cells: list[str]) -> int:
        return len(cells) * len(wanted & set(map(bare, cells))) + _looks_like_a_header(cells)

    _, header, rows = stream_table(path, fit, report)
    for row in rows:
        yield f"row {row.number}", _with_its_day(dict(zip(header, row.cells, strict=True)))


def _looks_like_a_header(cells: list[str]) -> int:
    """Counts the cells that could be headings, as a title above them has only one."""
    return 1 + sum(bool(_HEADING.fullmatch(cell)) for cell in cells)


def _with_its_day(about: dict[str, str]) -> dict[str, str]:
    """Returns the cells, with a date and a time that have a column each made one."""
    names = {bare(name): name for name in about}
    if {"date", "time"} <= names.keys() and len(about[names["time"]]) <= len("10:00:00.000 PM"):
        day, clock = about.pop(names["date"]), about.pop(names["time"])
        return {"timestamp": f"{day.removesuffix(' 00:00:00')} {clock}".strip(), **about}
    return about


def _columns(header: list[str]) -> dict[str, int]:
    places = ((name, find_column(header, names)) for name, names in _COLUMNS.items())
    found = {name: place for name, place in places if place is not None}
    if {"role", "content"} <= found.keys():
        if (reply := find_column(header, _REPLY_BESIDE)) is not None:
            found["response"] = reply
        return {name: place for name, place in found.items() if name not in ("user", "assistant")}
    if {"user", "assistant"} <= found.keys():
        return {name: place for name, place in found.items() if name in _SPEAKERS}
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
