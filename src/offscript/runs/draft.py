"""A command's records, kept apart from the last results until it finishes."""

import uuid
from collections.abc import Iterable, Sequence

from offscript.runs.database import Database
from offscript.runs.records import Exchange, Finding, Unit, as_dict
from offscript.runs.run import Run
from offscript.runs.stored import TABLES, Record, ResultsReader, StoredRecords, insert


class Draft:
    def __init__(self, database: Database, *, dry: bool) -> None:
        self._database, self._dry = database, dry
        if not dry:
            with database.writing():
                self._clear()  # Of what a command that stopped early has left.

    def add(
        self,
        exchanges: Iterable[Exchange],
        units: Iterable[Unit],
        findings: Iterable[Finding],
        doubts: Iterable[Finding],
    ) -> None:
        if not self._dry:
            with self._database.writing():
                insert(self._database, "draft_exchanges", Exchange, exchanges)
                insert(self._database, "draft_units", Unit, units)
                insert(self._database, "draft_findings", Finding, findings)
                insert(self._database, "draft_doubts", Finding, doubts)

    def records(self, table: str, kind: type[Record]) -> Sequence[Record]:
        return (
            []
            if self._dry
            else StoredRecords(ResultsReader(self._database), f"draft_{table}", kind)
        )

    def adopt(self, run: Run) -> None:
        """Replaces the last results, all in one transaction."""
        summary = run.as_stored() | {"secrets": run.secrets}
        summary["warning_records"] = list(map(as_dict, run.warning_records))
        summary["tallies"] = run.tallies and list(map(as_dict, run.tallies))
        del summary["findings"], summary["doubts"]  # They have tables of their own.
        with self._database.writing():
            for table in TABLES:
                order = "severity DESC, rowid" if table in ("findings", "doubts") else "rowid"
                self._database.sql.execute(f"DELETE FROM {table}")
                self._database.sql.execute(
                    f"INSERT INTO {table} SELECT * FROM draft_{table} ORDER BY {order}"
                )
            self._clear()
            self._database.put("summary", summary)
            self._database.put("edition", uuid.uuid4().hex)

    def _clear(self) -> None:
        for table in TABLES:
            self._database.sql.execute(f"DELETE FROM draft_{table}")
