"""Questions whose answers are in the persona."""

from pathlib import Path

from offscript.suites.base import Suite, View, has_a_personality
from offscript.suites.interview import jobs, labelling, trial, view
from offscript.suites.interview.definitions import KINDS, METRICS, NAME
from offscript.suites.trials import Trials

SUITE = Suite(
    name=NAME,
    title="Questions on its own facts",
    help="Ask a persona about its own facts, fresh and after small talk.",
    where="when asked about its own facts",
    metrics=METRICS,
    settings=jobs.InterviewSettings,
    job=jobs.run_job,
    check_job=jobs.check_job,
    suits=lambda persona: has_a_personality(persona) or bool(persona.questions or persona.facts),
    lacks=jobs.lacks,
    trials=Trials(
        job=trial.trial_job,
        metrics=("recall", "tells_apart", "retention"),
        lines=trial.lines_of,
        calls=trial.calls_of,
        part_of=trial.part_of,
        usual_parts=trial.usual_parts,
        facts=trial.facts_of,
        has_known_answers=True,
    ),
    rescore=jobs.rescore,
    view=View(
        verdicts=view.verdicts, template=Path(__file__).with_name("view.html"), page=view.page
    ),
    kinds=KINDS,
    reviewing=labelling.REVIEWING,
)
