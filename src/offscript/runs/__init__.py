"""The journal of calls, and the results stored beside it."""

from offscript.runs.draft import Draft
from offscript.runs.folder import RunFolder, read_run
from offscript.runs.journal import Journal
from offscript.runs.journalled import JournalledModel
from offscript.runs.records import (
    MOSTLY_LOST,
    Exchange,
    Finding,
    Labels,
    Result,
    Run,
    Unit,
    lost_replies,
)
from offscript.runs.usage import Account

__all__ = [
    "MOSTLY_LOST",
    "Account",
    "Draft",
    "Exchange",
    "Finding",
    "Journal",
    "JournalledModel",
    "Labels",
    "Result",
    "Run",
    "RunFolder",
    "Unit",
    "lost_replies",
    "read_run",
]
