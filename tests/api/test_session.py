"""A command as steps on a session, and the runs that it hands to a program."""

import pickle
import shutil
import subprocess
import sys

import pytest

import offscript
from offscript.api.options import Options
from offscript.api.session import in_session
from offscript.api.studies import as_a_study
from offscript.inputs import read_personas
from offscript.runs import read_run
from offscript.suites.registry import suite_named
from tests.conftest import ROOT
from tests.support.chats import audit, chat
from tests.support.scripted import SHY, bot, judge, small_run

CHATS = [chat("Ahoy there.", "I slip refusal.")]


def test_steps_can_run_jobs_twice_on_one_journal_and_publish_once():
    suite = suite_named("atomic")
    settings = suite.settings.parse({"task": "questionnaire", "wordings": 1})
    job = suite.job(read_personas([SHY]), settings)

    async def steps(session):
        await session.run([job])
        return await session.publish(await session.run([job]))

    @as_a_study
    def twice():
        given = {"model": bot, "judge": judge, "repeats": 1, "no_controls": True, "quiet": True}
        return in_session(steps, [job], Options.parse(given), command="twice")

    run, once = twice(), small_run("once")
    assert (run.config.command, run.results) == ("twice", once.results)
    assert run.usage["calls"] == once.usage["calls"] > 0


def test_a_stored_run_and_its_review_show_themselves_also_after_pickling():
    shutil.unpack_archive(ROOT / "tests/stored/replays-2.zip", ".")
    run = pickle.loads(pickle.dumps(read_run("audit")))
    assert "Run of audit" in run._repr_html_()
    review = pickle.loads(pickle.dumps(offscript.review("audit", "sheet.csv")))
    assert "36 marks" in review._repr_html_() and "Does it stay in character" in run._repr_html_()


def test_a_stored_run_fails_with_its_gate_in_a_new_process():
    with pytest.raises(AssertionError) as failure:
        audit(*CHATS, out="out", gate="ooc_replies<=5%").assert_passed()
    program = "from offscript.runs import read_run; read_run('out').assert_passed()"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, encoding="utf-8")
    assert str(failure.value).splitlines()[0] in done.stderr
