"""Sentence-level fidelity (Shin et al. 2025)."""

from pathlib import Path

from offscript.inputs.personas import PERSONA_HELP
from offscript.suites.atomic import jobs, labelling, paper, view
from offscript.suites.atomic.definitions import METRICS, NAME
from offscript.suites.base import Paper, Suite, View, has_a_personality

SUITE = Suite(
    name=NAME,
    title="Traits, sentence by sentence",
    help="Rate every sentence on a Big Five trait, or on one of your own.",
    where="in open questions on its personality",
    paper=Paper(
        authors=("Jisu Shin", "Juhyun Oh", "Eunsu Kim", "Hoyun Song", "Alice Oh"),
        year=2025,
        title="Spotting Out-of-Character Behavior: Atomic-Level Evaluation of Persona Fidelity in "
        "Open-Ended Generation",
        arxiv="2506.19352",
        name="atomic",
        study=Path(__file__).with_name("study.toml"),
        tables=paper.tables,
    ),
    metrics=METRICS,
    settings=jobs.AtomicSettings,
    job=jobs.run_job,
    check_job=jobs.check_job,
    suits=has_a_personality,
    needs_ratings=True,
    persona_help=f"{PERSONA_HELP} By default, the 15 trait personas.",
    rescore=jobs.rescore,
    view=View(
        verdicts=view.verdicts, template=Path(__file__).with_name("view.html"), page=view.page
    ),
    label_task=lambda unit: "trait",
    label_columns=labelling.columns,
    reviewing=labelling.REVIEWING,
)
