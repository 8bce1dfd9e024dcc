"""Whether a panel knows who is who, and PAPI's own prompts. Its files are only imitated."""

import json
from pathlib import Path

import numpy as np
import pytest

import offscript
from offscript import InputError
from tests.support.panel import HELD_OUT, ITEMS, mimic, simulated, statement, survey

TEXTS = [item["text"] for item in ITEMS]


def test_a_panel_can_match_every_mean_and_know_nobody():
    answers = simulated(people=30)
    knowing = survey(answers, mimic(TEXTS, answers), "a")
    mixed_up = survey(answers, mimic(TEXTS, answers, shift=1), "b")
    assert knowing.result("individuation").value == pytest.approx(1)
    assert mixed_up.result("distribution_distance").value == 0
    real = answers[:, HELD_OUT].T
    by_chance = np.mean([np.corrcoef(item, np.roll(item, -1))[0, 1] for item in real])
    for row in (
        mixed_up.result("individuation"),
        knowing.result("individuation", condition="other_person"),
    ):
        assert row.value == pytest.approx(by_chance) and row.low < 0 < row.high
    assert knowing.result("individuation", condition="no_persona").value == 0
    assert "with another person&#39;s profile" in Path("a/report.html").read_text("utf-8")


def test_one_answer_for_each_statement_knows_nobody():
    run = survey(simulated(), lambda messages: str(1 + len(statement(messages)) % 5), temperature=0)
    assert run.result("individuation").value == 0


def lettered(published, monkeypatch, source):
    monkeypatch.setenv("OFFSCRIPT_DATA", ".")
    Path("papi").mkdir()
    Path("papi/PAPI").symlink_to(published / "papi/PAPI")
    if source:
        Path("papi/main.py").write_text(source)
    sent = []
    options = {"prompts": "authors", "keying": "as-published", "traits": "big-five", "limit": 1}
    model = lambda messages: sent.append(messages) or "Option (B)."  # noqa: E731
    return offscript.run("survey", published=True, model=model, quiet=True, **options), sent


SOURCE = """
open("ran", "w")
SCORES = {"A": 5, "B": 4, "C": 3, "D": 2, "E": 1}
SYSTEM_PROMPT = "Be brief."
TEMPLATE = "So: You {}. A to E?"
def steer(sample):
    system_prompt_text = "Known;" + ";".join(sample)
"""


def test_the_authors_prompts_are_read_from_their_code(published, monkeypatch):
    run, sent = lettered(published, monkeypatch, SOURCE)
    control, briefing = sorted({messages[0]["content"] for messages in sent})
    assert control == "Be brief." and briefing.startswith("Known;Worry about things.:")
    assert "So: You get angry easily.. A to E?" not in str(sent) and "So: You am " in str(sent)
    person = json.loads(Path("papi/PAPI/Test-set.json").read_bytes())[0]
    own = [unit for unit in run.units if unit.with_persona]
    assert {unit.value for unit in own} == {4} and not Path("ran").exists()
    assert all(unit.detail["truth"] == person[unit.item.rpartition("/")[2]] for unit in own)
    notes = (offscript.export(run, table="paper") / "tables.md").read_text("utf-8")
    assert "not have all 300 people" in notes and "prompts are not" not in notes


def test_without_their_code_ours_of_that_form_stand_in(published, monkeypatch):
    run, sent = lettered(published, monkeypatch, "")
    assert "(E) Very Inaccurate" in sent[0][-1]["content"]
    assert any("NOT their words" in warning for warning in run.warnings)
    with pytest.raises(InputError, match="for PAPI's respondents"):
        survey(simulated(), lambda messages: "3", prompts="authors")
