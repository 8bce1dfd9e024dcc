"""The stored calls, and which of them may stand for a new one."""

import contextlib
import functools
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from offscript.errors import OffscriptError
from offscript.models import Failure, Reply, Tokens
from offscript.models.calls import REPLAYED
from offscript.models.files_read import FilesRead, Snapshot
from offscript.runs.database import Database
from offscript.runs.requests import RequestStore

_FILES = "json_extract(request, '$.files')"  # The key in `texts` of the files that a call rests on.
# This count came with the mended `hf:` back end. The two releases have one version number.
_SINCE_FORMAT_2 = "cache_written"


@dataclass(frozen=True, kw_only=True)
class ReplayRule:
    """What must hold for a stored call to replay, beyond its being the same call."""

    files: FilesRead | None = None  # Those that it rests on are unchanged.
    unfinished_only: bool = False  # No command has finished in this folder since it was made.
    first_release_erred: Callable[[], bool] = lambda: False


ANY_STORED = ReplayRule()


@dataclass(frozen=True)
class StoredCall:
    outcome: Reply | Failure
    files: Snapshot | None
    is_borrowed: bool  # It is in a related folder, and not yet in this one.

    @property
    def replays(self) -> bool:
        return isinstance(self.outcome, Reply) or self.outcome.reason in REPLAYED


class StoredCalls:
    def __init__(
        self, database: Database, *, fresh: bool, dry: bool, related: Sequence[Path]
    ) -> None:
        self._database, self._requests = database, RequestStore(database)
        self._texts_borrowed: dict[str, str] = {}
        self._unchanged = functools.cache(self._if_unchanged)
        last = self._last_call()
        replay_after = last if fresh else database.get("replay_after")
        finished_after = database.get("finished_after")
        if finished_after is None:  # The folder is new, or its release did not note this.
            finished_after = last if database.get("summary") else 0
        self._replay_after, self._finished_after = replay_after or 0, finished_after
        with database.writing():
            database.sql.execute("CREATE TEMP TABLE borrowed (key TEXT, outcome TEXT, files TEXT)")
            database.sql.execute("CREATE INDEX borrowed_by_key ON borrowed (key)")
            if not dry:
                database.put("finished_after", finished_after)
            if fresh and not dry:
                # Kept, so that resuming a fresh run does not fill it up with older answers.
                database.put("replay_after", last)
        for folder in related if replay_after is None else ():
            with contextlib.suppress(OffscriptError):  # It is in use, or damaged.
                self._borrow_from(folder)

    def add(
        self,
        key: str,
        model: str,
        role: str,
        request: Mapping[str, Any],
        outcome: Reply | Failure,
        files: Snapshot | None,
    ) -> None:
        """Stores a call. Call it within `writing`."""
        request = self._requests.packed(request)
        if files is not None:
            request["files"] = self._database.keep(json.dumps(files))
        stored = {name: v for name, v in vars(outcome).items() if v or name in ("text", "message")}
        stored["tokens"] = {
            n: v for n, v in vars(outcome.tokens).items() if v or n == _SINCE_FORMAT_2
        }
        self._database.sql.execute(
            "INSERT INTO calls (key, model, role, request, outcome) VALUES (?, ?, ?, ?, ?)",
            (key, model, role, *(json.dumps(v, separators=(",", ":")) for v in (request, stored))),
        )

    def finish(self) -> None:
        with self._database.writing():
            self._database.put("finished_after", self._last_call())

    def find(self, key: str, rule: ReplayRule) -> StoredCall | None:
        """Returns the latest outcome of this call that the rule allows."""
        after = max(self._replay_after, self._finished_after if rule.unfinished_only else 0)
        own = f"SELECT outcome, {_FILES}, 0 FROM calls WHERE key = ? AND id > ? ORDER BY id DESC"
        borrowed = "SELECT outcome, files, 1 FROM borrowed WHERE key = ? ORDER BY rowid"
        with self._database.guarded():
            rows = self._database.sql.execute(own, (key, after)).fetchall()
            if not rule.unfinished_only:
                rows += self._database.sql.execute(borrowed, (key,)).fetchall()
            # Where a call is known to rest on files, one that noted none is no safer to replay.
            rows = [row for row in rows if row[1]] or rows
            return next(filter(None, (self._if_allowed(rule, *row) for row in rows)), None)

    def _if_allowed(
        self, rule: ReplayRule, outcome: str, files_key: str | None, is_borrowed: int
    ) -> StoredCall | None:
        files = None
        if rule.files and files_key:
            if (files := self._unchanged(rule.files, files_key)) is None:
                return None
        elif rule.files and rule.files.snapshot():  # Its release did not note what was read.
            return None
        fields = json.loads(outcome)
        if _SINCE_FORMAT_2 not in fields["tokens"] and rule.first_release_erred():
            return None
        fields |= {"tokens": Tokens(**fields["tokens"]), "notes": tuple(fields.get("notes", ()))}
        known = Failure(**fields) if "reason" in fields else Reply(**fields)
        return StoredCall(known, files, bool(is_borrowed))

    def _if_unchanged(self, files: FilesRead, key: str) -> Snapshot | None:
        snapshot: Snapshot = json.loads(self._texts_borrowed.get(key) or self._database.text(key))
        return snapshot if files.is_unchanged(snapshot) else None

    def _borrow_from(self, folder: Path) -> None:
        """Copies outcomes to a temporary table, so that the folder is not locked for long."""
        other = Database(folder / "run.db", read_only=True)
        with contextlib.closing(other), other.guarded(), self._database.writing():
            rows = other.sql.execute(
                f"SELECT key, outcome, {_FILES} FROM calls WHERE id > ? ORDER BY id DESC",
                (other.get("replay_after") or 0,),
            )
            self._database.sql.executemany("INSERT INTO borrowed VALUES (?, ?, ?)", rows)
            query = f"SELECT key, text FROM texts WHERE key IN (SELECT {_FILES} FROM calls)"
            self._texts_borrowed.update(other.sql.execute(query))

    def _last_call(self) -> int:
        with self._database.guarded():
            query = "SELECT coalesce(max(id), 0) FROM calls"
            return int(self._database.sql.execute(query).fetchone()[0])
