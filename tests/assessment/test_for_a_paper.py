"""What a paper needs of a run: wide tables, charts, citations, and the size of the next run."""

import json
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import scipy.stats

import offscript
from offscript import InputError, stats
from offscript.stats import Observation
from offscript.suites.views.figures import interval_text, value_text
from tests.support.chats import audit, chat
from tests.support.panel import ITEMS, mimic, simulated, survey
from tests.support.scripted import BOLD, SHY, bot, saying, small_run
from tests.support.stage import play
from tests.support.traders import trade

AWKWARD = r"[Zoë] 100% <b>&_#$^~\input{x} 猫|"


def loud(messages):
    return saying(5, 5, 1)


def two_models():
    return small_run("two", model=[bot, loud], persona=[SHY, BOLD], no_controls=False)


def one_of_each():
    answers = simulated()
    return [
        two_models(),
        survey(answers, mimic([item["text"] for item in ITEMS], answers), out="survey"),
        trade(out="market", persona=[{"name": AWKWARD, "description": "A fiction."}, "herding"]),
        play(out="scenarios"),
        audit([chat("Hello there.", "I am an AI."), chat("Good day.", "Fine.")], out="audit"),
    ]


def test_a_wide_table_has_a_row_for_each_model_with_the_figures_of_the_summary(cli):
    run = two_models()
    path = Path(cli("export", "two", "--table", "results", "--format", "markdown").out.strip())
    lines = [line.replace("\\", "") for line in path.read_text().splitlines()]
    head, _, *rows = (line[2:-2].split(" | ") for line in lines if line.startswith("|"))
    assert head[:2] == ["Model", "acc_atom ↑"] and len(rows) == 4
    for model in run.settings["models"]:
        for condition, name in (("persona", model), ("no_persona", f"{model}, no persona")):
            row = run.result("acc_atom", model=model, condition=condition)
            assert [name, f"{value_text(row)} ({interval_text(row)})"] in [e[:2] for e in rows]
    assert path.name == "results.md" and "arXiv:2506.19352" in lines[-1]
    assert "Leave out --table" in cli("export", "two", "--table", "units", "--format", "tex").err
    entry = offscript.export(run, format="bib").read_text()
    assert entry.startswith("@misc{shin2025spotting,") and entry.count("@") == 1


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex on PATH")
def test_the_latex_compiles_alone_and_within_a_paper():
    inputs = ""
    for run in one_of_each():
        path = offscript.export(run, table="results", format="latex")
        inputs += f"\\input{{{path.as_posix()}}}\\clearpage\n"
    paper = f"\\documentclass{{article}}\\begin{{document}}{inputs}The end.\\end{{document}}"
    Path("paper.tex").write_text(paper)
    for path in ("paper.tex", *Path().glob("*/results.tex")):
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", path]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == 0 and "Output written" in done.stdout, done.stdout[-1500:]


@pytest.mark.slow
def test_each_chart_is_a_file_that_stands_alone():
    names = []
    for run in one_of_each():
        for path in offscript.export(run, format="svg").iterdir():
            names.append(path.name)
            chart = ElementTree.parse(path).getroot()
            tags = {element.tag.rpartition("}")[2] for element in chart.iter()}
            assert chart.tag == "{http://www.w3.org/2000/svg}svg" and tags & {"circle", "polyline"}
            assert tags <= {"svg", "text", "line", "circle", "polyline", "path", "rect", "title"}
    for part in ("atomic-acc_atom.svg", "trait-scores-of", "cumulative-return-of", "ooc_replies"):
        assert any(part in name for name in names), part


def test_a_market_has_a_row_for_each_persona():
    run = trade(persona=["herding", "loss_aversion"])
    head, _, *rows = offscript.export(run, format="md").read_text().splitlines()
    assert head.startswith(r"| Model | shift\_beyond\_noise")
    assert sum("herding" in row or "aversion" in row for row in rows) == 2


@pytest.mark.parametrize("difference", [0.2, 0.5, 1.0])
def test_the_size_is_that_of_the_noncentral_t(difference):
    count = stats.clusters_to_detect(difference, 1.0)
    critical = scipy.stats.t.ppf(0.975, count - 1)
    assert 0.795 < scipy.stats.nct.sf(critical, count - 1, difference * count**0.5) < 0.85


def test_the_safe_size_is_enough_after_four_pilots_of_five():
    pilots = np.random.default_rng(0).normal(size=(2000, 12)).std(axis=1, ddof=1)
    enough = np.mean([stats.spread_at_most(pilot, 12) >= 1 for pilot in pilots])
    assert enough == pytest.approx(0.8, abs=0.03)


def rivals(people, seed, out):
    """Two models imitate people. One misses by a point more often than the other."""
    answers = simulated(people, seed)
    rng = np.random.default_rng(seed)

    def missing(share):
        own = np.clip(share + rng.normal(0, 0.12, (people, 1)), 0, 1)
        misses = rng.random(answers.shape) < own
        guesses = np.where(misses, np.where(answers > 3, answers - 1, answers + 1), answers)
        held_out = np.array([n % 3 == 2 for n in range(len(ITEMS))])
        return mimic([item["text"] for item in ITEMS], np.where(held_out, guesses, answers))

    careful, careless = missing(0.4), missing(0.5)

    def first(messages):
        return careful(messages)

    def second(messages):
        return careless(messages)

    return survey(answers, [first, second], out=out, no_controls=True, model_version=str(seed))


def gap_in_means(rng, count):
    return stats.mean(
        [Observation(v, n) for n, v in enumerate(rng.normal(0.1, 0.3, count))], test=True
    )


def gap_in_shares(rng, count):
    base = rng.uniform(0.3, 0.7, count)
    sides = [rng.binomial(4, base + lift) / 4 for lift in (0.1, 0)]
    both = ([Observation(v, n, trials=4) for n, v in enumerate(side)] for side in sides)
    return stats.rate_difference(list(zip(*both, strict=True)))


@pytest.mark.slow
@pytest.mark.parametrize("gap", [gap_in_means, gap_in_shares])
@pytest.mark.parametrize("pilot", [5, 20, 50])
def test_a_run_of_the_advised_size_finds_the_difference_four_times_in_five(gap, pilot, request):
    rng, trials = np.random.default_rng(0), 2000 if request.config.getoption("whole") else 300
    spreads = (stats.spread_of_a_cluster(gap(rng, pilot)) for _ in range(trials))
    sizes = (stats.clusters_to_detect(0.1, stats.spread_at_most(s, pilot)) for s in spreads)
    power = np.mean([gap(rng, size).p < 0.05 for size in sizes])
    print(f"power: {power:.3f}")
    assert power >= 0.8


def test_the_advice_rests_on_the_spread_of_the_paired_gaps():
    run = rivals(20, 0, "pilot")
    misses = {model: np.zeros(20) for model in run.settings["models"]}
    for unit in (unit for unit in run.units if "model" in unit.labels):
        miss = abs(unit.value - unit.detail["truth"]) / 6  # A trait has six held-out items.
        misses[unit.labels["model"]][int(unit.cluster[1:])] += miss
    spread = np.subtract(*misses.values()).std(ddof=1)
    assert offscript.power(run, difference=0.2)[0]["clusters"] == stats.clusters_to_detect(
        0.2, stats.spread_at_most(spread, 20)
    )


def test_the_advice_says_what_it_is_about(cli):
    rivals(12, 0, "pilot")
    told = " ".join(cli("power", "pilot", "--difference", "0.1").out.split())
    (advice,) = json.loads(cli("power", "pilot", "--difference", "0.1", "--json").out)
    assert f"between two models 80% of the time, you need {advice['clusters']:,} " in told
    assert 12 == advice["pilot_clusters"] < advice["clusters"] == advice["clusters_to_be_safe"]
    for options, error in (
        ({"difference": "5%"}, "not on the scale"),
        ({"difference": 0}, "above 0"),
        ({"difference": 1, "metric": "aligned"}, "aligned_score"),
    ):
        with pytest.raises(InputError, match=error):
            offscript.power("pilot", **options)
    (alike,) = offscript.power(two_models(), difference="5%")
    assert alike["metric"] == "acc_atom" and alike["difference"] == 0.05
