"""How an audit is told."""

from collections.abc import Sequence
from typing import Any

from offscript.reporting import conversations
from offscript.reporting.verdicts import Verdict, subjects
from offscript.runs import Run

SUITE, TITLE = "audit", "Your chats"


def verdicts(run: Run) -> list[Verdict]:
    told = []
    for subject in subjects(run, SUITE):
        row = subject.scores["ooc_rate"].persona
        who = subject.who if run.personas else f"the {run.settings['suites'][SUITE]['side']}"
        count = round((row.value or 0) * row.n)
        headline = f"In these chats, {who} breaks character in {count:,} of {row.n:,} sentences."
        if not count:
            headline = f"In these chats, {who} was not found to break character."
        told.append(conversations.verdict(run, SUITE, subject, headline, []))
    return told


def page(run: Run, shown: Sequence[Verdict]) -> dict[str, Any]:
    return conversations.page(run, SUITE, shown)
