"""Requests as `run.db` holds them, with each line and each earlier message stored once.

A chat's every request repeats its history, and a judge's its briefing. So a part that is long
stands as a reference to rows of the table `lines`:

    {"$lines": [7, [9, 12]]}      a text: line 7, and then lines 9 to 12
    {"$json": 7}                  a mapping: the JSON in line 7
    {"$after": 7, "$last": …}     a list: the one in line 7, and one entry more
"""

import json
import zlib
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from offscript.models.calls import storable
from offscript.runs.database import Database

_SHORT = 60  # Characters, below which a reference saves little.
_LINES_REMEMBERED = 20_000


class RequestStore:
    def __init__(self, database: Database) -> None:
        self._sql = database.sql
        self._id_of = lru_cache(maxsize=_LINES_REMEMBERED)(self._stored_line)

    def packed(self, request: Mapping[str, Any]) -> dict[str, Any]:
        """Stores the request's long parts, and returns the rest. Call it within `writing`."""
        return {name: self._packed(value) for name, value in request.items()}

    def unpacked(self, value: Any) -> Any:
        """Returns a stored request, or a part of one, as it was sent."""
        if isinstance(value, list):
            return list(map(self.unpacked, value))
        if not isinstance(value, dict):
            return value
        if "$json" in value:
            return self.unpacked(json.loads(self._line(value["$json"])))
        if "$lines" in value:
            runs = (run if isinstance(run, list) else [run, run] for run in value["$lines"])
            return "\n".join(self._line(n) for first, last in runs for n in range(first, last + 1))
        if "$after" not in value:
            return {name: self.unpacked(entry) for name, entry in value.items()}
        entries = []
        while isinstance(value, dict):
            entries.append(value["$last"])
            value = json.loads(self._line(value["$after"]))
        return self.unpacked([*value, *reversed(entries)])

    def _packed(self, value: Any) -> Any:
        if isinstance(value, str) and len(value) > _SHORT:
            return {"$lines": _as_runs(list(map(self._id_of, storable(value).split("\n"))))}
        if isinstance(value, Mapping):
            fields = self.packed(value)
            is_shared = len(text := _as_json(fields)) > _SHORT and "role" not in fields
            return {"$json": self._id_of(text)} if is_shared else fields
        if isinstance(value, list | tuple):
            packed: Any = list(map(self._packed, value[:1]))
            for entry in value[1:]:
                packed = {"$after": self._id_of(_as_json(packed)), "$last": self._packed(entry)}
            return packed
        return value

    def _stored_line(self, text: str) -> int:
        checksum = zlib.crc32(text.encode())
        query = "SELECT id FROM lines WHERE checksum = ? AND text = ?"
        if row := self._sql.execute(query, (checksum, text)).fetchone():
            return int(row[0])
        added = self._sql.execute("INSERT INTO lines VALUES (NULL, ?, ?)", (checksum, text))
        return int(added.lastrowid or 0)

    def _line(self, number: int) -> str:
        return str(
            self._sql.execute("SELECT text FROM lines WHERE id = ?", (number,)).fetchone()[0]
        )


def _as_json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def _as_runs(numbers: list[int]) -> list[int | list[int]]:
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][1] == number - 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    return [first if first == last else [first, last] for first, last in runs]
