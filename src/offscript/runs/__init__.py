"""The journal of calls, and the results stored beside it."""

from offscript.runs.draft import Draft
from offscript.runs.folder import RunFolder, read_run
from offscript.runs.journal import Journal, StoredJournal
from offscript.runs.journalled import JournalledModel
from offscript.runs.records import (
    MOSTLY_LOST,
    NOT_CHECKED,
    SKIPPED,
    SPEAKER,
    Condition,
    Exchange,
    Finding,
    GateOutcome,
    Labels,
    NotChecked,
    ReplyTally,
    Result,
    RunWarning,
    Unit,
    WarningKind,
)
from offscript.runs.run import Run
from offscript.runs.usage import Account

__all__ = [
    "MOSTLY_LOST",
    "NOT_CHECKED",
    "SKIPPED",
    "SPEAKER",
    "Account",
    "Condition",
    "Draft",
    "Exchange",
    "Finding",
    "GateOutcome",
    "Journal",
    "JournalledModel",
    "Labels",
    "NotChecked",
    "ReplyTally",
    "Result",
    "Run",
    "RunFolder",
    "RunWarning",
    "StoredJournal",
    "Unit",
    "WarningKind",
    "read_run",
]
