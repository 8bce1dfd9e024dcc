"""THEATRON (Wang et al. 2026): a persona through months of daily decisions."""

from pathlib import Path

from offscript.suites.base import Paper, Suite, View
from offscript.suites.market import jobs, paper, view
from offscript.suites.market.definitions import KINDS, METRICS, NAME
from offscript.suites.market.settings import MarketSettings

SUITE = Suite(
    name=NAME,
    title="Months of daily decisions",
    help="Replay months of daily trading decisions: THEATRON.",
    where="as a trader",
    paper=Paper(
        authors=("Yuyan Wang", "Yuechen Jiang", "Zhiwei Liu", "Jimin Huang", "Sophia Ananiadou"),
        year=2026,
        title="THEATRON: A Benchmark for Evaluating Persona Persistence in Long-Horizon LLM "
        "Decision-Making",
        arxiv="2611.11487",
        name="theatron",
        study=Path(__file__).with_name("study.toml"),
        tables=paper.tables,
    ),
    metrics=METRICS,
    settings=MarketSettings,
    job=jobs.run_job,
    check_job=jobs.check_job,
    persona_help="Any persona. By default overconfidence, loss_aversion and herding.",
    suits=lambda persona: persona.trades,
    view=View(
        verdicts=view.verdicts,
        template=Path(__file__).with_name("view.html"),
        page=view.page,
        charts=view.charts,
    ),
    kinds=KINDS,
)
