"""The view of a suite that declares none: its scores in a table, and its replies in a list."""

from functools import partial
from pathlib import Path

from offscript.runs import Run
from offscript.suites.base import Suite, View
from offscript.suites.verdict import Tone, Verdict
from offscript.suites.views.figures import interval_text, value_text
from offscript.suites.views.subjects import against_control, subjects


def view_of(suite: Suite) -> View:
    template = Path(__file__).with_name("plain.html")
    return suite.view or View(verdicts=partial(_verdicts, suite), template=template)


def _verdicts(suite: Suite, run: Run) -> list[Verdict]:
    """Returns verdicts that state the primary score. Only a suite knows what score is good."""
    verdicts = []
    for subject in subjects(run, suite.name):
        score = subject.scores[run.config.primary_of(suite.name)]
        headline = f"{score.about.title}, as {subject.who}: {value_text(score.persona)}"
        if interval := interval_text(score.persona):
            headline += f" ({interval})"
        recap = list(against_control(score, "it is {}"))
        verdicts.append(
            subject.verdict(Tone.UNKNOWN, f"{headline}.", [], rests_on=score, recap=recap)
        )
    return verdicts
