"""PAPI, the Aligned Score and PAS (Zhu et al. 2024), and a questionnaire for any persona."""

from pathlib import Path

from offscript.suites.base import Paper, Suite, View, has_a_personality
from offscript.suites.survey import jobs, labelling, paper, view
from offscript.suites.survey.definitions import KINDS, METRICS, NAME, Baseline

SUITE = Suite(
    name=NAME,
    title="A questionnaire",
    help="Have a model answer a questionnaire as real people did, or as a persona: PAPI and PAS.",
    where="on a questionnaire",
    paper=Paper(
        authors=("Minjun Zhu", "Yixuan Weng", "Linyi Yang", "Yue Zhang"),
        year=2024,
        title="Personality Alignment of Large Language Models",
        arxiv="2408.11779",
        name="papi",
        study=Path(__file__).with_name("study.toml"),
        tables=paper.tables,
    ),
    metrics=METRICS,
    settings=jobs.SurveySettings,
    job=jobs.run_job,
    check_job=jobs.check_job,
    suits=has_a_personality,
    persona_help="Question this persona, in place of real people.",
    rescore=jobs.rescore,
    view=View(
        verdicts=view.verdicts,
        opening=view.opening,
        template=Path(__file__).with_name("view.html"),
        page=view.page,
        charts=view.charts,
    ),
    kinds=KINDS,
    reviewing=labelling.REVIEWING,
    baselines={baseline: baseline.name.lower() for baseline in Baseline},
)
