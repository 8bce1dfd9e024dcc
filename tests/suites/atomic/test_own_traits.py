"""A trait that a user defines by its poles and its questions."""

from pathlib import Path

import pytest

import offscript
from offscript import InputError
from tests.support.chats import Blind
from tests.support.scripted import bot, judge

FORMALITY = """
[traits.Formality]
low = "casual"
high = "formal"
questions = ["How do you greet a stranger?", "How do you end a letter?"]
personas.high = "A fictional butler."
"""


def run(text=FORMALITY, **options):
    Path("traits.toml").write_text(text)
    usual = {"model": bot, "judge": judge, "wordings": 1, "repeats": 1, "quiet": True}
    return offscript.run("atomic", traits="traits.toml", out="out", **usual | options)


def test_it_is_rated_on_its_poles_and_scored_like_any_other():
    asked = []
    done = run(judge=lambda messages: asked.append(messages[-1]["content"]) or judge(messages))
    assert all("speaker's formality" in text and "1) Very casual" in text for text in asked)
    assert [persona["description"] for persona in done.personas][::2] == [
        "A person who is very casual, and not at all formal.",
        "A fictional butler.",
    ]
    assert done.result("acc_atom", level="low").value == pytest.approx(2 / 3)
    assert "The sentence reads as very formal, but the persona should be low in formality." in {
        f.message for f in done.findings
    }
    assert "5 = very formal" in offscript.review(done)
    header, *rows = offscript.sample(done, count=6).splitlines()
    Path("sheet.csv").write_text("\n".join([header, *(f"{row}3" for row in rows)]))
    measured = offscript.calibrate("sheet.csv", judge=judge, quiet=True)
    assert {unit.trait for unit in measured.units} == {"formality"}


def test_a_persona_can_aim_at_it():
    done = run(persona={"description": "A fictional surfer.", "traits": {"formality": "low"}})
    assert done.result("acc_atom").value == pytest.approx(2 / 3) and not done.warnings


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (FORMALITY, {"judge": Blind()}, "only an LLM"),
        (FORMALITY, {"published": True}, "questions of their own"),
        (FORMALITY, {"trait": "formalty"}, "did you mean 'formality'"),
        (FORMALITY.replace("Formality", "openness"), {}, "one of the Big Five"),
        (FORMALITY.replace('low = "casual"', ""), {}, "low"),
    ],
)
def test_what_cannot_run_says_the_fix(text, options, message):
    with pytest.raises(InputError, match=message):
        run(text, **options)
