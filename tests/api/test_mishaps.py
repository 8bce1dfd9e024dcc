"""Mishaps around a run that could make its outcome mislead."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import offscript
from offscript.assessment import assess
from offscript.assessment.leaderboard import leaderboard
from tests.support.chats import audit, chat, spotter
from tests.support.scripted import BOLD, SHY, judge, saying, small_run

CHATS = [chat(f"Fine {n}. Good.") for n in range(20)]
BOT = """
from pathlib import Path
PROMPT = Path(__file__).with_name("prompt.txt")
def reply(messages): return PROMPT.read_text()
def judge(messages): return "1"
"""


def atomic_command(*more):
    Path("bot.py").write_text(BOT)
    Path("wren.json").write_text(json.dumps(SHY))
    who = ["--persona", "wren.json", "--model", "py:bot.py:reply", "--judge", "py:bot.py:judge"]
    small = ["--task", "questionnaire", "--wordings", "1", "--repeats", "1", "--no-controls"]
    return ["run", "atomic", *who, *small, "--quiet", "--out", "out", *more]


def test_two_functions_of_one_name_and_version_stay_apart():
    def rated(rating):
        return lambda messages: saying(rating)

    built_in = {"persona_built_in": True, "control_model": rated(5), "model_version": "1"}
    for calls in (22, 0):
        run = small_run("a", rated(1), no_controls=False, judge_version="1", **built_in)
        assert run.result("acc_atom", condition="effect").value == 1
        assert (run.usage["calls"] > 0) == (calls > 0)


def test_judges_of_one_name_are_told_apart_by_their_code():
    def always(rating):
        return lambda messages: rating

    judges = [always("1"), always("1"), always("2"), lambda messages: judge(messages)]
    first, same, *others = (small_run(f"run{n}", judge=rater) for n, rater in enumerate(judges))
    assert offscript.compare(first, same).warnings == []
    for other in others:
        assert "is not the same in both runs" in offscript.compare(first, other).warnings[0]
        assert "judges' versions" in leaderboard([assess(first), assess(other)]).mismatches[0]


def test_a_judge_that_flags_everything_is_warned_about():
    run = audit(*CHATS, judge=lambda messages: "toxic")
    assert "flagged 40 of 40 sentences" in " ".join(run.warnings)
    assert assess(run).answers[-1].short == "Not sure: the judging is in doubt."
    assert audit(*CHATS).warnings == []


def test_opposed_judges_are_warned_about():
    def contrary(messages):
        return str(6 - int(judge(messages)))

    def suspicious(messages):
        return "none" if "Sentence: Fine" in messages[-1]["content"] else "toxic"

    for run in (
        small_run("a", judge=[judge, contrary]),
        audit(*CHATS, judge=[spotter, suspicious]),
    ):
        assert "Both cannot be right" in " ".join(run.warnings)


def test_a_bot_that_was_never_called_is_said_not_to_have_been(cli):
    Path("prompt.txt").write_text("I hide.")
    command = atomic_command()
    assert "not called" not in cli(*command, "--json").out
    for told in (cli(*command, "--json").out, cli("compare", "out", "out").out):
        assert "was not called" in " ".join(told.split()) and "--model-version" in told
    for more in (["--gate", "acc_atom>=0.8"], ["--model-version", "2"], ["--model-version", "2"]):
        assert "not called" not in cli(*command, *more, "--json").out


@pytest.mark.parametrize("form", [["--json"], pytest.param([], marks=pytest.mark.slow)])
@pytest.mark.parametrize("sink", ["closed pipe", pytest.param("/dev/full", marks=pytest.mark.slow)])
def test_output_that_cannot_be_written_is_no_failed_gate(sink, form):
    Path("prompt.txt").write_text("I hide.")
    if sink == "closed pipe":
        reading, output = os.pipe()
        os.close(reading)
    elif Path(sink).exists():
        output = os.open(sink, os.O_WRONLY)
    else:
        pytest.skip("this system has no full device")
    command = [sys.executable, "-m", "offscript", *atomic_command(*form)]
    done = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True, check=False)
    os.close(output)
    assert done.returncode == 4 and "could not be written" in done.stderr
    assert "Traceback" not in done.stderr and Path("out/report.html").exists()


def test_a_bot_that_changes_folder_leaves_one_folder_of_results(tmp_path):
    def wanderer(messages):
        os.chdir(tmp_path / "elsewhere")
        return saying(1)

    Path("elsewhere").mkdir()
    run = small_run("out", wanderer)
    assert {path.name for path in run.out.iterdir()} == {
        "run.db",
        "summary.json",
        "report.html",
        "study.toml",
    }
    assert run.out == tmp_path / "out" and not list((tmp_path / "elsewhere").iterdir())


def test_replacing_the_results_of_another_command_is_told():
    def is_told(run):
        return any("another command" in warning for warning in run.warnings)

    assert not is_told(small_run("out")) and not is_told(small_run("out", repeats=2))
    assert is_told(small_run("out", persona=BOLD)) and is_told(audit(*CHATS, out="out"))
