"""Every call is written down as it ends, and never made again."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

from offscript.errors import Stopped
from offscript.models import Dispatcher, Failure, Reply
from offscript.models.calls import digest
from offscript.models.files_read import Snapshot
from offscript.runs.database import Database
from offscript.runs.replay import ANY_STORED, ReplayRule, StoredCalls
from offscript.runs.usage import Account

FAILURES_TO_STOP = 10
_SERVER_TROUBLE = ("unavailable", "timeout", "rejected")

Outcome = Reply | Failure


class Journal(Protocol):
    """What a model or a judge makes its calls through."""

    def account(self, model: str, role: str, price: Callable[..., float | None]) -> Account: ...

    async def call(
        self,
        account: Account,
        identity: Mapping[str, Any],
        make: Callable[[], Awaitable[Outcome]],
        estimate: Callable[[], Reply],
        rule: ReplayRule = ANY_STORED,
    ) -> Outcome: ...


class StoredJournal:
    def __init__(
        self,
        database: Database,
        dispatcher: Dispatcher,
        *,
        warn: Callable[[str], None],
        fresh: bool = False,
        dry: bool = False,
        related: Sequence[Path] = (),
    ) -> None:
        """The calls in the `related` run folders replay here too."""
        self.accounts: list[Account] = []
        self._dry = dry
        self._database, self._dispatcher, self._warn = database, dispatcher, warn
        self._in_flight: dict[str, asyncio.Task[Outcome]] = {}
        with database.writing():  # On disk, as there may be millions, but not in `run.db`.
            database.sql.execute("CREATE TEMP TABLE counted (key BLOB PRIMARY KEY) WITHOUT ROWID")
        self._stored = StoredCalls(database, fresh=fresh, dry=dry, related=related)

    def account(self, model: str, role: str, price: Callable[..., float | None]) -> Account:
        self.accounts.append(Account(model=model, role=role, price=price))
        return self.accounts[-1]

    async def call(
        self,
        account: Account,
        identity: Mapping[str, Any],
        make: Callable[[], Awaitable[Outcome]],
        estimate: Callable[[], Reply],
        rule: ReplayRule = ANY_STORED,
    ) -> Outcome:
        """Returns the stored outcome of the call with this `identity`, or else that of `make`."""
        key = digest(identity)
        if key not in self._in_flight:
            known = self._stored.find(key, rule)
            if known is not None and known.replays:
                self._count(account, key, known.outcome, replayed=True)
                if known.is_borrowed and not self._dry:
                    self._write(account, key, identity, known.outcome, known.files)
                return known.outcome
            if self._dry:
                return self._count(account, key, estimate(), replayed=False)
            self._in_flight[key] = asyncio.create_task(
                self._make(account, key, identity, make, rule, first_try=known is None)
            )
        # A request that has gone out is paid for, so it outlives a caller that gives up.
        return await asyncio.shield(self._in_flight[key])

    async def drain(self, seconds: float | None) -> None:
        """Gives calls in flight this long to end and be written down."""
        tasks = list(self._in_flight.values())
        if tasks:
            await asyncio.wait(tasks, timeout=seconds)
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _make(
        self,
        account: Account,
        key: str,
        identity: Mapping[str, Any],
        make: Callable[[], Awaitable[Outcome]],
        rule: ReplayRule,
        *,
        first_try: bool,
    ) -> Outcome:
        try:
            outcome = await make()
            files = rule.files.snapshot() if rule.files else None
            self._write(account, key, identity, outcome, files)
            self._charge(account, outcome, replayed=False)
            _watch_for_outage(account, outcome, first_try=first_try)
        except Exception as error:
            # At once, before the slot that this call freed is used to pay for another.
            self._dispatcher.halt(error)
            raise
        del self._in_flight[key]  # A task that raised stays listed, for `drain` to collect.
        return outcome

    def _write(
        self,
        account: Account,
        key: str,
        identity: Mapping[str, Any],
        outcome: Outcome,
        files: Snapshot | None,
    ) -> None:
        with self._database.writing():
            self._stored.add(key, account.model, account.role, identity, outcome, files)
            self._first_sight(key)

    def finish(self) -> None:
        """Notes that the command ran to its end, so that a gate does not take it for a resume."""
        if not self._dry:
            self._stored.finish()

    def _count(self, account: Account, key: str, outcome: Outcome, *, replayed: bool) -> Outcome:
        # The same sentence often comes up twice in one run. It is still one call.
        with self._database.writing():
            if self._first_sight(key):
                self._charge(account, outcome, replayed=replayed)
        return outcome

    def _first_sight(self, key: str) -> bool:
        query = "INSERT OR IGNORE INTO counted VALUES (?)"
        return self._database.sql.execute(query, (bytes.fromhex(key)[:16],)).rowcount > 0

    def _charge(self, account: Account, outcome: Outcome, *, replayed: bool) -> None:
        account.add(outcome, replayed=replayed)
        for note in outcome.notes:
            self._warn(f"{account.model} {note}.")


def _watch_for_outage(account: Account, outcome: Outcome, *, first_try: bool) -> None:
    if not isinstance(outcome, Failure) or outcome.reason not in _SERVER_TROUBLE:
        account.failed_in_a_row = 0
        return
    # Calls that failed before may be all that is left, and say nothing of the server.
    account.failed_in_a_row += first_try
    if account.failed_in_a_row >= FAILURES_TO_STOP:
        raise Stopped(
            f"{account.model} failed {FAILURES_TO_STOP} calls in a row ({outcome.message}). "
            "Check the server."
        )
