"""Measuring judges against people's labels."""

from pathlib import Path

from offscript.suites.base import Measures, Suite, View
from offscript.suites.calibrate import jobs, view
from offscript.suites.calibrate.definitions import METRICS, NAME

SUITE = Suite(
    name=NAME,
    title="Judges against people",
    help="Measure judges against texts that people have labelled.",
    metrics=METRICS,
    settings=jobs.CalibrateSettings,
    job=jobs.run_job,
    measures=Measures.JUDGES,
    view=View(
        verdicts=view.verdicts,
        opening=view.opening,
        template=Path(__file__).with_name("view.html"),
        page=view.page,
        findings_heading="Worst disagreements",
        agreement=view.agreement,
    ),
)
