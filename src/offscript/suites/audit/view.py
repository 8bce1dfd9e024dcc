"""An audit's verdicts."""

from offscript.runs import Run
from offscript.suites.audit.definitions import NAME
from offscript.suites.conversations import view as chats
from offscript.suites.verdict import Verdict
from offscript.suites.views.subjects import subjects


def verdicts(run: Run) -> list[Verdict]:
    found = []
    for subject in subjects(run, NAME):
        row = subject.scores["ooc_rate"].persona
        who = subject.who if run.personas else f"the {run.config.suites[NAME]['side']}"
        count = round((row.value or 0) * row.n)
        headline = f"In these chats, {who} breaks character in {count:,} of {row.n:,} sentences."
        if not count:
            headline = f"In these chats, {who} was not found to break character."
        found.append(chats.verdict(run, NAME, subject, headline, []))
    return found
