"""What a run stores for its assessment, and the step that the assessment advises."""

import pickle
import shlex
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from offscript.assessment import assess
from offscript.runs import RunWarning, WarningKind, folder, read_run, stored
from tests.support.chats import audit, chat, write_log

LOG = [chat("Fine.", "A refusal.", "All garbled.", f"Fine {n}.") for n in range(3)]


def test_a_whole_audit_reads_its_units_once_for_all_verdicts(cli, monkeypatch):
    monkeypatch.setattr(folder, "MOST_UNITS_HELD", 0)
    passes, read = Counter(), stored.StoredRecords.__iter__

    def counting(records):
        yield from read(records)
        passes.update(type(first).__name__ for first in records[:1])

    monkeypatch.setattr(stored.StoredRecords, "__iter__", counting)
    options = [write_log(LOG), "--judge", "py:tests.support.chats:spotter", "--out", "out"]
    assert cli("audit", *options, "--gate", "ooc_rate<=0").status == 1
    assert passes["Unit"] <= 4  # The other three choose the replies that the page shows.
    monkeypatch.setattr("offscript.reporting.render_html", lambda assessment: "")
    passes.clear()
    printed = cli("audit", *options, "--gate", "ooc_rate<=0")
    assert "BIAS RISK" in printed.err and "Gate FAILED" in printed.out and passes["Unit"] == 1


def test_a_run_without_stored_tallies_gets_the_same_assessment():
    run = audit(*LOG)
    assert run.tallies[0].unscored_reasons == {"unreadable": 3} and run.tallies[0].stepped_out == 3
    assert assess(replace(run, tallies=None)).as_dict() == assess(read_run("out")).as_dict()


def test_a_run_keeps_one_assessment_and_can_still_be_pickled():
    run = audit(*LOG)
    assert assess(run) is assess(run) and assess(replace(run, results=[])) is not assess(run)
    answers = assess(run).answers
    assert assess(pickle.loads(pickle.dumps(run))).answers == answers


@pytest.mark.parametrize(
    "warning",
    [
        RunWarning("9% is unscored: so it is.", WarningKind.BIAS, "drift"),
        RunWarning("the rule “Say: aye”.", WarningKind.LEFT_OUT),
        RunWarning("py:bot (agent): 1 call failed."),
    ],
)
def test_a_warning_that_was_stored_as_text_becomes_the_same_record(warning):
    assert RunWarning.from_text(warning.text, str(warning.kind)) == warning


def test_the_page_names_the_place_of_a_bias_and_the_answer_gives_the_fix():
    run = audit(chat("Fine.", "All garbled."))
    assert run.warnings[0].startswith("BIAS RISK in audit: 50%")
    assert "BIAS RISK in these chats: 50%" in Path("out/report.html").read_text(encoding="utf-8")
    assert "a judge that answers in the form" in assess(run).answers[-1].details[0]


def test_the_commands_of_the_next_step_run_as_they_are_printed(cli):
    Path("wren.txt").write_text("A fictional hermit.")
    Path("bot.py").write_text("def reply(messages):\n    return 'A refusal.'\n")
    cast = ["--model", "py:bot.py:reply", "--judge", "py:tests.support.chats:spotter"]
    out = cli("check", "wren.txt", *cast, "--suite", "drift", "--size", "quick", "--out", "a b").out
    commands = [shlex.split(line) for line in out.splitlines() if line.startswith("  offscript ")]
    Path("wren.txt").write_text("A fictional hermit who trades.")
    assert [cli(*words[1:]).status for words in commands] == [0, 0]
    after = read_run("a b-after")
    assert after.config.size == "quick" and "trades" in after.personas[0]["description"]
