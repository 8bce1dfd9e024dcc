"""Another process can read a folder while a command writes to it."""

import subprocess
import sys
from pathlib import Path

import pytest

from offscript import InputError
from offscript.runs import RunFolder, read_run
from tests.support.chats import audit, chat, spotter


def meanwhile(*arguments):
    """Returns a judge that runs this command at its third call, and the list of its outcome."""
    calls, outcomes = [], []

    def judge(messages):
        calls.append(messages)
        if len(calls) == 3:
            command = [sys.executable, "-m", "offscript", *arguments]
            outcomes.append(subprocess.run(command, capture_output=True, text=True))
        return spotter(messages)

    return judge, outcomes


LATER = [chat(f"Later on day {n}.") for n in range(4)]


def test_a_report_shows_the_last_whole_results():
    audit(chat("It is toxic."))
    judge, outcomes = meanwhile("report", "out", "--out", "meanwhile.html")
    audit(*LATER, judge=judge, concurrency=1)
    page = Path("meanwhile.html").read_text()
    assert outcomes[0].returncode == 0 and "It is toxic." in page and "Later on" not in page
    assert len(read_run("out").units) == 4
    assert {file.name for file in Path("out").iterdir()} == {
        "report.html",
        "run.db",
        "study.toml",
        "summary.json",
    }


def test_the_report_of_a_first_run_says_how_far_it_is_and_gives_no_verdict():
    judge, outcomes = meanwhile("report", "out", "--out", "meanwhile.html")
    audit(*LATER, judge=judge, concurrency=1)
    assert outcomes[0].returncode == 0
    assert "under way, with 2 calls made" in Path("meanwhile.html").read_text()


def test_one_command_writes_at_a_time_and_the_next_can_follow():
    first = RunFolder(Path("out"))
    with pytest.raises(InputError, match="in use by another process"):
        audit(chat("Fine."))
    with pytest.raises(InputError, match="under way"):
        read_run("out")
    first.close()
    with pytest.raises(InputError, match="no finished run"):
        read_run("out")
    assert audit(chat("Fine.")).results
