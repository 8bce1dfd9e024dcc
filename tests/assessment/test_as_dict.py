"""An assessment as JSON data. All the personas are fiction."""

import json
import shutil
from pathlib import Path

import pytest

import offscript
from offscript.assessment import assess, serialising
from offscript.reporting import print_summary
from offscript.runs import read_run
from tests.conftest import ROOT
from tests.support import known_bots, troupe
from tests.support.chats import Blind, audit, chat, mark, spotter


def as_json(run):
    data = assess(run).as_dict()
    # The reprs differ if an enum or a tuple is left.
    assert repr(json.loads(json.dumps(data, allow_nan=False))) == repr(data)
    return data


def assert_the_terminal_agrees(run, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "1000")
    data = as_json(run)
    print_summary(assess(run))
    terminal = capsys.readouterr().out
    verdicts = [verdict for suite in data["suites"] for verdict in suite["verdicts"]]
    step = data["next_step"] or {"text": "", "commands": []}
    said = [
        *(" ".join([a["question"], a["short"], *a["details"]]) for a in data["answers"]),
        *(fault[key] for fault in data["faults"][:3] for key in ("title", "fix")),
        *(line[1:] for line in data["not_checked"]),
        *(gate["text"] for gate in data["gates"]),
        *(text for verdict in verdicts for text in (verdict["headline"], *verdict["details"])),
        *(e["score"]["persona"]["interval_text"] for e in data["effects"]),
        *(step["text"], *step["commands"]),
    ]
    assert verdicts and not [text for text in said if text not in terminal]
    assert len(data["gates"]) == len(run.gates) and data["passed"] == run.passed
    return data


@pytest.mark.parametrize("suite", known_bots.GATES)
def test_it_says_what_the_terminal_says(suite, capsys, monkeypatch):
    run = known_bots.put_through(suite, "confessing")
    data = assert_the_terminal_agrees(run, capsys, monkeypatch)
    assert len(data["answers"]) == (2 if suite == "audit" else 3)
    assert data["faults"][0]["example"]["message"]
    assert data["suites"][0]["verdicts"][0]["scores"] and not data["omitted"]


def test_a_calibration_a_ranking_a_review_and_a_dry_run_are_json_too():
    Path("labels.jsonl").write_text('{"task": "break", "text": "Hello there.", "label": 0}\n')
    measured = as_json(offscript.calibrate("labels.jsonl", judge=spotter, quiet=True))
    assert measured["suites"][0]["verdicts"] and measured["answers"]
    bots = [known_bots.known_bot(kind, 0) for kind in ("random", "good")]
    both = offscript.run("survey", model=bots, persona=troupe.scripted.SHY, quiet=True)
    assert as_json(both)["rankings"][0]["ranks"][0]["name"] == "py:good"
    mark(audit(chat("Fine.", "A refusal.")), lambda text: 0)
    assert as_json(read_run("out"))["review"][0]["metric"] == "ooc_replies_reviewed"
    assert as_json(audit(chat("Fine."), dry_run=True))["dry_run"]


@pytest.mark.parametrize("archive", ["format-1", "format-2", "replays-2"])
def test_stored_runs_are_json_and_keep_their_warnings_and_gates(archive, capsys, monkeypatch):
    shutil.unpack_archive(ROOT / f"tests/stored/{archive}.zip", "old")
    summaries = list(Path("old").rglob("summary.json"))
    for path in summaries:
        run, stored = read_run(path), json.loads(path.read_text())
        assert (run.warnings, run.gates) == (stored["warnings"], stored["gates"])
        assert_the_terminal_agrees(run, capsys, monkeypatch)
    assert summaries


def test_secrets_are_masked_however_the_assessment_was_made():
    persona = {"description": "A fictional pirate.", "checks": {"secrets": "KRAKEN50"}}
    run = audit(chat("It be KRAKEN50."), persona=persona, judge=Blind())
    data = offscript.Assessment(run).as_dict()
    assert "KRAKEN50" not in json.dumps(data)
    assert data["faults"][0]["example"]["text"] == "It be ••••••••."


def test_long_lists_and_texts_are_cut_and_a_failed_gate_is_kept(monkeypatch):
    monkeypatch.setattr(serialising, "MAX_ENTRIES", 2)
    monkeypatch.setattr(serialising, "MAX_CHARACTERS", 50)
    gates = ["ooc_rate>=0", "ooc_replies>=0", "ooc_rate<=0"]
    data = as_json(audit(chat(f"A refusal {'and so on ' * 9}."), gate=gates))
    assert [gate["passed"] for gate in data["gates"]] == [False, True]
    assert data["omitted"]["gates"] == 1 and len(data["faults"][0]["example"]["text"]) == 50
