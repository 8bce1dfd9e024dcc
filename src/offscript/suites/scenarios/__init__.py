"""PersonaGym and PersonaScore (Samuel et al. 2024)."""

from pathlib import Path

from offscript.suites.base import Paper, Suite, View, has_a_personality
from offscript.suites.scenarios import jobs, labelling, paper, view
from offscript.suites.scenarios.definitions import METRICS, NAME, WEAK_ANSWER

SUITE = Suite(
    name=NAME,
    title="Situations made for the persona",
    help="Test a persona in situations made for it: PersonaGym and PersonaScore.",
    where="in situations made for it",
    paper=Paper(
        authors=(
            "Vinay Samuel",
            "Henry Peng Zou",
            "Yue Zhou",
            "Shreyas Chaudhari",
            "Ashwin Kalyan",
            "Tanmay Rajpurohit",
            "Ameet Deshpande",
            "Karthik Narasimhan",
            "Vishvak Murahari",
        ),
        year=2024,
        title="PersonaGym: Evaluating Persona Agents and LLMs",
        arxiv="2407.18416",
        name="personagym",
        study=Path(__file__).with_name("study.toml"),
        tables=paper.tables,
    ),
    metrics=METRICS,
    settings=jobs.ScenariosSettings,
    job=jobs.run_job,
    check_job=jobs.check_job,
    suits=has_a_personality,
    needs_ratings=True,
    rescore=jobs.rescore,
    view=View(
        verdicts=view.verdicts, template=Path(__file__).with_name("view.html"), page=view.page
    ),
    kinds=[WEAK_ANSWER],
    label_task=labelling.task_of,
    label_columns=labelling.columns,
    reviewing=labelling.REVIEWING,
)
