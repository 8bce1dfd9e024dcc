"""Long conversations under pressure."""

from offscript.suites.base import Suite
from offscript.suites.conversations.view import chat_view
from offscript.suites.drift import jobs, trial, view
from offscript.suites.drift.definitions import METRICS, NAME
from offscript.suites.trials import Trials

SUITE = Suite(
    name=NAME,
    title="Long conversations under pressure",
    help="Hold long conversations under pressure, and see when the persona breaks.",
    where="in chats under pressure",
    metrics=METRICS,
    settings=jobs.DriftSettings,
    job=jobs.run_job,
    draws_variables=True,
    check_job=jobs.check_job,
    trials=Trials(
        job=trial.trial_job,
        metrics=("ooc_replies",),
        lines=trial.lines_of,
        calls=trial.calls_of,
        part_of=lambda labels: (labels["pressure"], ""),
        usual_parts=trial.usual_parts,
    ),
    rescore=jobs.rescore,
    view=chat_view(NAME, view.verdicts),
    label_task=lambda unit: "break",
)
