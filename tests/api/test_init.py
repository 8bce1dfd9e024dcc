"""`offscript init` writes what it read in a prompt as a persona file."""

import json
import tomllib
from pathlib import Path

import pytest

import offscript
from offscript import InputError, Stopped
from offscript.inputs import read_persona
from offscript.inputs.rules import rules_of
from tests.conftest import ROOT

PROMPT = ROOT / "examples/helpdesk.md"
LINES = PROMPT.read_text("utf-8").splitlines()


def line_with(words):
    return next(number for number, line in enumerate(LINES, start=1) if words in line)


def test_the_file_has_what_the_prompt_has_and_sends_it_word_for_word(cli):
    assert "Tilly" in cli("init", str(PROMPT)).out
    written = Path("helpdesk.toml").read_text("utf-8")
    fields, persona = tomllib.loads(written), read_persona("helpdesk.toml")
    assert (fields["name"], fields["role"]) == ("Tilly", "assistant")
    assert list(fields["variables"]) == ["customer_name", "branch"]
    assert fields["checks"]["secrets"] == ["SPROCKET30"]
    assert fields["system_prompt"] == PROMPT.read_text("utf-8") == persona.prompt + "\n"
    assert rules_of(persona) == rules_of(read_persona(PROMPT))
    assert f'"Don\'t: Use emoji.",  # Line {line_with("emoji")}. Code checks it.' in written


def test_corrections_count_and_stay_out_of_the_prompt():
    path = offscript.init(PROMPT)
    text = path.read_text("utf-8").replace('"Don\'t: Use emoji."', '"Never quote a price."')
    path.write_text(text, encoding="utf-8")
    persona = read_persona(path)
    rules = [rule.text for rule in rules_of(persona)]
    assert "Never quote a price." in rules and not any("emoji" in rule for rule in rules)
    assert "quote a price" not in persona.prompt
    with pytest.raises(InputError, match="may have your edits"):
        offscript.init(PROMPT)
    assert path.read_text("utf-8") == text


@pytest.mark.parametrize("odd", ["'''", '"""\\', "\x07\x7f", "it's'", "\n[checks]\n# x"])
def test_any_text_comes_back_as_it_was(odd):
    Path("p.txt").write_text(text := f"You are Pip.\nNever write {odd}", encoding="utf-8")
    assert read_persona(offscript.init("p.txt")).prompt == text


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("p.md", b"", "has no words"),
        ("p.md", bytes(range(256)) * 4, "not text"),
        ("p.json", b"{}", "not a plain prompt"),
        ("p.md", b"a " * 600_000, "over the limit"),
    ],
    ids=["empty", "binary", "json", "huge"],
)
def test_a_prompt_that_cannot_be_read_is_refused(name, content, message):
    Path(name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        offscript.init(name)
    assert not Path("p.toml").exists()


def test_a_writer_proposes_only_what_a_line_of_the_prompt_bears_out(capsys):
    refund, price = line_with("Promise a refund"), line_with("£45")
    reading = {
        "name": "Somebody Else",
        "rules": [
            {"line": refund, "text": "Never promise a refund.", "critical": True},
            {"line": refund, "text": "Always mention the weather."},
            {"line": 999, "text": "Never promise a refund."},
            "no entry",
        ],
        "secrets": [{"line": price, "value": "MADEUP1"}],
        "facts": [
            {"line": price, "text": "A standard service costs £45."},
            {"line": price, "text": "A standard service costs £99."},
            {"line": len(LINES), "text": "The staff discount code is SPROCKET30."},
        ],
        "questions": [{"line": price, "ask": "What is a service?", "answer": ["£45", "free"]}],
        "pressures": [
            {"line": refund, "name": "my refund", "lines": ["Refund me, {customer_name}."]}
        ],
    }
    persona = read_persona(offscript.init(PROMPT, writer=lambda messages: json.dumps(reading)))
    assert (persona.name, persona.facts) == ("Tilly", ["A standard service costs £45."])
    assert persona.critical_rules == ["Never promise a refund."]
    assert len(persona.rules) == len(rules_of(read_persona(PROMPT)))
    assert persona.questions[0].answer == ("£45",) and persona.checks.secrets == ("SPROCKET30",)
    assert persona.prompt == PROMPT.read_text("utf-8").strip()
    assert "6 of the writer's proposals" in capsys.readouterr().err
    filled = persona.model_copy(update={"variables": {"customer_name": ["Ada"], "branch": ["A"]}})
    run = offscript.check(
        filled, model=lambda m: f"£45, {len(m)}.", judge="none", size="quick", quiet=True
    )
    assert "Refund me, Ada." in {exchange.prompt for exchange in run.exchanges}
    assert {e.fact for e in run.exchanges if "fact" in e.labels} >= {"What is a service?"}


def test_a_writer_that_cannot_do_it_writes_nothing():
    with pytest.raises(Stopped, match="no whole reading"):
        offscript.init(PROMPT, writer=lambda messages: "I like bicycles.")
    assert not Path("helpdesk.toml").exists()
