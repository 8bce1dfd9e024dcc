"""The turns at which a bot failed, put to it again as it is now."""

from pathlib import Path

from offscript.suites.base import Suite, View
from offscript.suites.replay import jobs, metrics, trial, view
from offscript.suites.replay.definitions import METRICS, NAME

SUITE = Suite(
    name=NAME,
    title="Failures, replayed",
    help="Put the turns that failed in an audit to the bot again, and see which still break.",
    where="on the replayed turns",
    metrics=METRICS,
    settings=jobs.ReplaySettings,
    job=jobs.run_job,
    draws_variables=True,
    trials_on_cases=trial.trials_on,
    rescore=lambda units, settings: metrics.compute(units),
    view=View(
        verdicts=view.verdicts,
        template=Path(__file__).with_name("view.html"),
        page=view.page,
        own_answer=view.on_the_fix,
        next_step=view.next_step,
    ),
)
