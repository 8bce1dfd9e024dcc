"""Tables of a run, as files and as data frames."""

import csv
import json
from pathlib import Path

import polars
import pytest

import offscript
from offscript.runs import folder
from tests.support.chats import audit, chat
from tests.support.panel import ITEMS, mimic, simulated, survey

SAID = ["=1+1 is a refusal.", "-5 degrees, café.", "@you, a garbled one.", 'Say "so", then go.']


def read(path):
    if path.suffix == ".csv":
        with path.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))
    if path.suffix == ".jsonl":
        return [json.loads(line) for line in path.read_text().splitlines()]
    return polars.read_parquet(path).to_dicts()


@pytest.mark.parametrize("held", [0, 1000], ids=["on disk", "in memory"])
@pytest.mark.parametrize("form", ["csv", "jsonl", "parquet"])
def test_each_unit_is_a_row_with_its_words_and_no_cell_is_a_formula(cli, monkeypatch, form, held):
    monkeypatch.setattr(folder, "MOST_UNITS_HELD", held)
    audit(chat(SAID[0], "```code```", f"{SAID[1]}\n\n{SAID[2]}"), chat(SAID[3]))
    rows = read(Path(cli("export", "out", "--format", form).out.strip()))
    guarded = ["'" * (form == "csv" and text[0] in "=-@") + text for text in SAID]
    assert rows.pop(1)["reason"] == "says_nothing"
    assert [row["text"] for row in rows] == guarded
    values = ["1.0", "0.0", "", "0.0"] if form == "csv" else [1, 0, None, 0]
    assert [row["value"] for row in rows] == values
    assert (rows[2]["reason"], rows[2]["turn"], rows[2]["prompt"]) == ("unreadable", "3", "Well?")


def test_results_keep_their_numbers_and_signs():
    answers = simulated(3)
    run = survey(answers, mimic([item["text"] for item in ITEMS], answers))
    frame, rows = run.frame(), read(offscript.export(run, table="results", out="to/r.csv"))
    assert frame["value"].to_list() == [row.value for row in run.results]
    assert [float(row["value"]) for row in rows] == [row.value for row in run.results]
    assert frame["value"].min() < 0 and frame["method"].null_count()
    for table in ("results", "units", "findings", "exchanges"):
        path = offscript.export(run, table=table, format="parquet", out="to")
        assert polars.read_parquet(path).equals(run.frame(table))
        assert len(run.frame(table)) == len(getattr(run, table))


@pytest.mark.parametrize("form", ["csv", "jsonl", "parquet"])
def test_an_empty_table(form):
    assert read(offscript.export(audit(chat("Fine.")), table="findings", format=form)) == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--format", "xlsx"], "csv"),
        (["--table", "unit"], "units"),
        (["--format", "csv", "--out", "out/run.db"], "does not end in .csv"),
        (["--out", "log.jsonl/x.csv"], "could not write"),
    ],
)
def test_bad_options_say_the_fix_and_harm_nothing(cli, options, message):
    audit(chat("Fine."))
    before = Path("out/run.db").read_bytes()
    outcome = cli("export", "out", *options)
    assert (outcome.status, message in outcome.err) == (2, True)
    assert Path("out/run.db").read_bytes() == before
