"""Each paper from its one command, and a study file of several suites."""

import random
import re
import shutil
import subprocess
import tomllib
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars
import pytest

import offscript
from offscript import InputError, Stopped
from tests.support import scripted
from tests.support.stage import writer
from tests.support.traders import imitation_repository

PAPERS = ["atomic", "personagym", "papi", "theatron"]


def lot(messages):
    """A model's seeded luck. A repeat of a prompt draws anew."""
    return random.Random(f"{messages}{next(lot.calls)}")


@pytest.fixture(autouse=True)
def _seeded():
    lot.calls = iter(range(10**9))


def speaker(messages):
    return scripted.saying(*lot(messages).choices([1, 2, 3, 4, 5, 9], k=3))


def rater(messages):
    return f"Therefore, the final score is {lot(messages).randint(1, 5)}"


def respondent(messages):
    is_a_description = "Describe this person" in messages[-1]["content"]
    return "You are calm." if is_a_description else str(lot(messages).randint(1, 5))


def trader(messages):
    return lot(messages).choice(["BUY", "BUY", "HOLD", "SELL"])


def studied(paper, monkeypatch, **more):
    if paper == "theatron":
        monkeypatch.setenv("OFFSCRIPT_DATA", ".")
        imitation_repository(days=6)
    options = {
        "atomic": {"model": speaker, "judge": scripted.judge, "limit": 4, "repeats": 1}
        | {"wordings": 3},
        "personagym": {"model": speaker, "judge": rater, "writer": writer, "limit": 2}
        | {"per_task": 2},
        "papi": {"model": respondent, "limit": 5, "traits": "big-five"},
        "theatron": {"model": trader, "repeats": 3},
    }[paper]
    return offscript.study(paper, out=paper, quiet=True, concurrency=1, **options | more)


def tables_of(run):
    """Returns each figure of tables.md, by table, row and column, and the text of its cell."""
    found = {}
    for part in (run.out / "paper/tables.md").read_text("utf-8").split("## ")[1:]:
        title, *lines = part.replace("\\", "").splitlines()
        header, _, *rows = ([c.strip() for c in n.split("|")[1:-1]] for n in lines if n[:1] == "|")
        found[title] = {row[0]: dict(zip(header[1:], row[1:], strict=True)) for row in rows}
    return found


def shows(cell, value):
    """True if the cell's figure is this value, to the places that it has."""
    number, percent = re.match(r"(-?[\d.]+)(%?)", cell.replace("−", "-")).groups()
    half_a_place = 0.5 * 10 ** -len(number.partition(".")[2]) + 1e-9
    return abs(float(number) - value * (100 if percent else 1)) <= half_a_place


def units_of(run, condition="persona"):
    units = polars.read_parquet(offscript.export(run, format="parquet"))
    return units.filter(polars.col("condition") == condition).drop_nulls("value")


def mean_of_means(frame, column, *levels):
    for keys in levels:
        frame = frame.group_by(keys).agg(polars.col(column).mean())
    return frame[column].mean()


@pytest.mark.usefixtures("published")
def test_atomic(monkeypatch):
    run = studied("atomic", monkeypatch)
    tables, value, level = tables_of(run), polars.col("value"), polars.col("level")
    hit = polars.when(level == "low").then(value < 3).when(level == "high").then(value > 3)
    units = units_of(run).with_columns(hit=hit.otherwise(value == 3))
    cell = ["persona", "task"]
    steps = [*cell, "run", "exchange"], [*cell, "run"], cell
    ours = run.config.models[0]
    fidelity = tables["Sentence-level fidelity"]
    assert shows(fidelity[ours]["ACC"], mean_of_means(units, "hit", *steps))
    for label in ("level", "task", "trait"):
        for (name,), own in units.group_by(label):
            assert shows(tables[f"ACC by {label}"][ours][name], mean_of_means(own, "hit", *steps))
    assert fidelity["GPT-4o, as published"]["ACC"] == "61% ‡"
    assert "lacks some of the 15 personas" in (run.out / "paper/tables.md").read_text("utf-8")
    assert len(tables["Correlations with the scores of whole replies"][ours]) == 5


@pytest.mark.usefixtures("published")
def test_personagym(monkeypatch):
    run = studied("personagym", monkeypatch)
    table, units = tables_of(run)["PersonaScore by task"], units_of(run)
    ours = table[run.config.models[0]]
    assert shows(ours["PersonaScore"], mean_of_means(units, "value", ["persona", "task"]))
    for (task,), own in units.group_by("task"):
        title = task.replace("_", " ").capitalize()
        assert shows(ours[title], mean_of_means(own, "value", ["persona"]))
    assert table["Claude 3 Haiku, as published"]["Action justification"] == "2.47 ‡"
    assert "average 3.84" in (run.out / "paper/tables.md").read_text("utf-8")


@pytest.mark.usefixtures("published")
def test_papi(monkeypatch):
    run = studied("papi", monkeypatch)
    tables = tables_of(run)
    assert any("was not run with pas" in warning for warning in run.warnings)
    truth = polars.col("detail").str.json_path_match("$.truth").cast(float)
    sides = {"baseline: ridge": units_of(run, "baseline:ridge")} | {
        f"{run.config.models[0]} · {method}": own
        for (method,), own in units_of(run).group_by("method")
    }
    assert len(sides) == 4
    for name, units in sides.items():
        units = units.with_columns(truth=truth, miss=(polars.col("value") - truth).abs())
        by_trait = {
            trait.title(): mean_of_means(own, "miss", ["respondent"])
            for (trait,), own in units.group_by("trait")
        }
        assert all(shows(tables["Aligned Score by trait"][name][t], v) for t, v in by_trait.items())
        assert shows(tables["Aligned Score"][name]["Big Five"], sum(by_trait.values()))
        items = units.group_by(polars.col("item").str.extract(r"(i\d+)$")).agg(
            r=polars.corr("value", "truth").fill_nan(0), varies=polars.col("truth").n_unique() > 1
        )
        assert shows(tables["Individuation"][name]["Big Five"], items.filter("varies")["r"].mean())
    assert tables["Aligned Score"]["GPT-4o, few-shot, as published"]["Big Five"] == "4.42 ‡"


def test_theatron(monkeypatch):
    run = studied("theatron", monkeypatch)
    tables, units, model = tables_of(run), units_of(run), run.config.models[0]
    assert len(set(units.select("method", "asset").rows())) == 12
    assert set(units_of(run, "paraphrase")["method"]) == {"zero-shot"}
    for (method,), own in units.filter(polars.col("asset").is_in(["AAPL", "TSLA"])).group_by(
        "method"
    ):
        ratios, within, commonest = [], [], []
        for _, of_asset in own.sort("item").group_by("asset"):
            rollouts = of_asset.group_by("persona", "run").agg("value").rows()
            apart = {True: [], False: []}
            for (a, _, x), (b, _, y) in combinations(rollouts, 2):
                apart[a == b].append(np.mean(np.not_equal(x, y)))
            ratios.append(np.mean(apart[False]) / np.mean(apart[True]))
            within += apart[True]
            commonest += (max(map(x.count, x)) / len(x) for *_, x in rollouts)
        row = f"{model}, {method}"
        assert shows(tables["Stability"][row]["Within distance"], np.mean(within))
        assert shows(tables["Separability"][row]["Between / within"], np.mean(ratios))
        assert shows(tables["Diversity"][row]["Commonest action"], np.mean(commonest))
    further = tables["Stability on the further stock and window"]
    assert list(further) == [f"{model}, zero-shot, {asset}" for asset in ("BMRN", "AAPL-R2")]


@pytest.mark.slow
@pytest.mark.usefixtures("published")
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex on PATH")
@pytest.mark.parametrize("paper", PAPERS)
def test_its_latex_compiles_and_its_figures_are_svg(paper, monkeypatch):
    folder = studied(paper, monkeypatch).out / "paper"
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "tables.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0 and "Output written" in done.stdout, done.stdout[-1500:]
    figures = [ElementTree.parse(path).getroot() for path in folder.glob("*.svg")]
    assert any("(published) ‡" in "".join(figure.itertext()) for figure in figures)


@pytest.mark.parametrize("paper", PAPERS)
def test_a_papers_file_can_be_printed(cli, paper):
    assert tomllib.loads(cli("show", "study", paper).out)["command"] == "study"


SEVERAL = """
models = ["py:bot.py:reply"]
judges = ["py:bot.py:judge"]
personas = "wren.toml"
repeats = 1

[atomic]
wordings = 1
task = "post"

[market]
personas = ["herding"]
prices = "prices.csv"
repeats = 2
no_paraphrases = true
"""
BOT = """
def reply(messages):
    return "BUY" if "You trade" in messages[-1]["content"] else "Rated 2 here."

def judge(messages):
    return "2"
"""


def write_study(text=SEVERAL):
    Path("mine").mkdir(exist_ok=True)
    Path("mine/bot.py").write_text(BOT)
    Path("mine/wren.toml").write_text('description = "A hermit."\ntraits.extraversion = "low"')
    Path("mine/prices.csv").write_text("date,close\n2025-01-02,9\n2025-01-03,10\n2025-01-06,8")
    Path("mine/several.toml").write_text(text)
    return "mine/several.toml"


def test_several_suites_are_priced_resumed_and_repeated(cli):
    file = write_study()
    planned = offscript.study(file, dry_run=True, quiet=True)
    assert not Path("runs").exists()
    with pytest.raises(Stopped):
        offscript.study(file, max_calls=3, concurrency=1, quiet=True)
    assert "The paper's tables" in cli("study", file).out
    (folder,) = Path("runs").iterdir()
    run = offscript.runs.read_run(folder)
    assert folder.name.startswith("study-several") and run.usage["replayed"] == 3
    assert planned.usage["calls"] >= run.usage["calls"] + 3
    whose = {(unit.suite, unit.persona_name, unit.run) for unit in run.units if unit.with_persona}
    assert whose == {("atomic", "A hermit.", 0), ("market", "herding", 0), ("market", "herding", 1)}
    again = offscript.study(folder / "study.toml", quiet=True)
    assert again.usage["calls"] == 0 and again.results == run.results


def test_a_flag_overrides_the_file_and_each_of_its_tables():
    run = offscript.study(write_study(), repeats=1, days=2, quiet=True)
    assert {(u.run, u.item[-2:]) for u in run.units if u.suite == "market"} == {
        (0, "02"),
        (0, "03"),
    }


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("wordings", "wordngs", r"\[atomic\]: unknown setting 'wordngs': did you mean 'wordings'"),
        ("repeats = 1", "repeets = 1", "did you mean 'repeats'"),
        ("repeats = 1", "days = 3", r"Put it under \[market\]"),
        ("wordings", "seed", "Move it above the first table"),
        ("[market]", "[markets]", "unknown suite 'markets': did you mean 'market'"),
        ("prices.csv", "missing.csv", r"\[market\]: .*missing.csv"),
        ("[atomic]", "[audit]\n[atomic]", "a command of its own"),
        ("[atomic]", "[interview]\n[atomic]", "no fact that can be asked about"),
        ("[atomic]", "[survey]\nmethod = 'pas'\n[atomic]", r"\[survey\]: .*Leave out"),
        ("\n[atomic]", "command = 'check'\n[atomic]", "is for offscript check"),
    ],
)
def test_a_mistake_is_refused_before_any_call(old, new, message):
    with pytest.raises(InputError, match=message):
        offscript.study(
            write_study(SEVERAL.replace(old, new)), model=lambda m: pytest.fail("Called")
        )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["study"], "name a study file, or a paper"),
        (["study", "personagim"], "did you mean 'personagym'"),
        (["study", "gone.toml"], "gone.toml"),
        (["show", "study", "scenarios"], "unknown paper"),
    ],
)
def test_an_unknown_study_says_the_fix(cli, arguments, message):
    shown = cli(*arguments)
    assert shown.status == 2 and message in shown.err
