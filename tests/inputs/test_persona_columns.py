"""A column that is no field reaches a prompt only if the user names it."""

import json
from pathlib import Path

import pytest
import yaml

import offscript
from offscript import InputError
from tests.support.files import write_csv
from tests.support.panel import answer_rows, simulated, survey

PEOPLE = [
    {"name": name, "description": "A fictional hermit.", "extraversion": "low", "Age": age}
    | {"notes to self": "should fail", "expected_score": "4.75"}
    for name, age in (("Wren", "64"), ("Dash", "31"))
]


def lists():
    write_csv("a.csv", [list(PEOPLE[0]), *(person.values() for person in PEOPLE)])
    Path("b.jsonl").write_text("\n".join(map(json.dumps, PEOPLE)))
    Path("c.yaml").write_text(yaml.safe_dump(PEOPLE))
    Path("d.json").write_text(json.dumps({"personas": PEOPLE}))
    Path("cast").mkdir()
    Path("cast/e.json").write_text(json.dumps(PEOPLE))
    return "a.csv", "b.jsonl", "c.yaml", "d.json", "cast"


def test_further_columns_are_named_in_a_refusal_and_join_only_if_chosen(cli):
    for source in lists():
        refused = cli("show", "persona", source)
        assert refused.status == 2 and not refused.out
        for part in ("'notes to self'", "'expected_score'", "--persona-column none"):
            assert part in " ".join(refused.err.split())
        for column, added in (("age", "\nAge: 64"), ("none", "")):
            shown = cli("show", "persona", source, "--persona-column", column, "--json")
            assert json.loads(shown.out)[0]["description"] == f"A fictional hermit.{added}"


def test_a_slip_in_a_name_drops_nothing_in_silence():
    with pytest.raises(InputError, match="did you mean 'age'"):
        offscript.show("persona", lists()[0], persona_column="agee")


def test_a_nested_value_can_be_dropped_too():
    Path("a.json").write_text(json.dumps([PEOPLE[0] | {"meta": {"gold": 5}}]))
    assert "gold" not in str(offscript.show("persona", "a.json", persona_column="none"))


def test_a_study_sends_only_the_chosen_columns_and_repeats():
    lists()
    sent = []

    def bot(messages):
        sent.append(messages[0]["content"])
        return "3"

    options = {"model": bot, "no_controls": True, "quiet": True, "repeats": 1}
    Path("study.toml").write_text('personas = "a.csv"')
    with pytest.raises(InputError, match="expected_score"):
        offscript.run("survey", config="study.toml", **options)
    assert not sent
    Path("study.toml").write_text('personas = "a.csv"\npersona_column = ["age"]')
    first = offscript.run("survey", config="study.toml", out="out", **options)
    assert "Age: 64" in sent[0] and not any("4.75" in text or "fail" in text for text in sent)
    assert offscript.run("survey", config="out/study.toml", **options).personas == first.personas


def test_a_panel_says_which_columns_the_model_reads():
    real, sent = simulated(4), []
    header, *rows = answer_rows(real)
    rows = [[*header, "Age", "expected_score"], *([*row, 40, 4.75] for row in rows)]

    def bot(messages):
        sent.append(messages[0]["content"])
        return "3"

    run = survey(real, bot, respondents=write_csv("p.csv", rows), method="demographics")
    assert any("Age: 40" in text for text in sent) and not any("4.75" in text for text in sent)
    assert any("does not read expected score" in warning for warning in run.warnings)
