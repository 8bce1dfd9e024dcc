"""What replays, what does not, and what a run folder survives."""

import errno
import json
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from offscript import InputError, Stopped
from offscript.runs import RunFolder
from offscript.runs.database import Database
from tests.support.scripted import BOLD, small_run

BOT = """
import random
from phrases import RATING

def reply(messages):
    with open("calls.log", "a") as log:
        log.write(".")
    return f"Rated {RATING} here, {random.random()}."
"""
JUDGE = "py:tests.support.scripted:judge"


@pytest.fixture
def bot_calls():
    """Runs the bot in bot.py, and says how often that called it."""
    Path("bot.py").write_text(BOT)
    Path("phrases.py").write_text("RATING = 1")

    def run(**options):
        Path("calls.log").write_text("")
        run.last = small_run("out", "py:bot.py:reply", JUDGE, **options)
        return len(Path("calls.log").read_text())

    return run


def contents(folder="out"):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_a_second_run_calls_nothing_and_gives_the_same_results(bot_calls):
    assert bot_calls() == 10
    first = bot_calls.last
    assert bot_calls() == 0
    second = bot_calls.last
    assert (second.results, second.findings, second.units) == (
        first.results,
        first.findings,
        first.units,
    )
    assert (first.usage["calls"], first.usage["replayed"]) == (20, 0)
    assert (second.usage["calls"], second.usage["replayed"]) == (0, 20)


def test_an_edited_bot_or_helper_is_called_again(bot_calls):
    bot_calls()
    Path("bot.py").write_text(BOT.replace("here,", "here;"))
    assert bot_calls() == 10
    Path("phrases.py").write_text("RATING = 5")
    assert bot_calls() == 10
    assert bot_calls.last.result("mean_score").value == 5


@pytest.mark.parametrize(
    "change",
    [{"seed": 1}, {"temperature": 0.1}, {"model_version": "2"}, {"fresh": True}, {"repeats": 2}],
)
def test_only_what_changed_is_called(bot_calls, change):
    bot_calls()
    assert bot_calls(**change) == 10


def test_a_changed_judge_replays_the_agent(bot_calls):
    bot_calls()
    assert bot_calls(judge_temperature=0.5) == 0
    assert bot_calls.last.usage["calls"] == 10


def test_a_resumed_fresh_run_takes_no_older_answer(bot_calls):
    bot_calls()
    with pytest.raises(Stopped):
        bot_calls(fresh=True, max_calls=4)
    assert bot_calls() == 6


def test_a_changed_persona_never_mixes_with_the_old_results(bot_calls):
    bot_calls()
    first = bot_calls.last
    assert bot_calls(persona=BOLD) == 10
    folder = RunFolder(Path("out"))
    stored = folder.load()
    folder.close()
    assert stored == bot_calls.last
    assert {unit.labels["persona"] for unit in stored.units} == {"Dash"}
    assert bot_calls() == 0
    assert bot_calls.last.results == first.results


def test_a_live_function_replays_only_under_a_version():
    assert [small_run("out", judge=JUDGE).usage["by_model"][0]["calls"] for _ in "12"] == [10, 10]
    runs = [small_run("out", judge=JUDGE, model_version="1") for _ in "12"]
    assert runs[1].usage["calls"] == 0


def test_a_folder_in_use_is_refused_and_the_first_process_goes_on():
    def intruder(messages):
        if "loud" in messages[-1]["content"]:
            Path("scores.txt").write_text("[[[1]]]")
            command = ["run", "atomic", "--from", "scores.txt", "--level", "low", "--out", "out"]
            second.append(
                subprocess.run(
                    [sys.executable, "-m", "offscript", *command], capture_output=True, text=True
                )
            )
        return "Rated 2 here."

    second = []
    assert small_run("out", intruder).result("mean_score").n == 10
    assert second[0].returncode == 2
    assert "in use by another process" in second[0].stderr


def _not_a_database(path):
    path.write_bytes(b"These are my notes. " * 300)


def _cut_short(path):
    path.write_bytes(path.read_bytes()[:20_000])


def _scribbled_on(path):
    data = path.read_bytes()
    path.write_bytes(data[:12_288] + b"\xff" * 8192 + data[20_480:])


def _from_the_future(path):
    with sqlite3.connect(path) as sql:
        sql.execute("PRAGMA user_version = 99")
    sql.close()


def _another_programs(path):
    path.unlink()
    with sqlite3.connect(path) as sql:
        sql.execute("CREATE TABLE recipes (name)")
    sql.close()


@pytest.mark.parametrize(
    ("harm", "said"),
    [
        (_not_a_database, "damaged"),
        (_cut_short, "damaged"),
        (_scribbled_on, "damaged"),
        (_from_the_future, "newer offscript"),
        (_another_programs, "another program"),
    ],
)
def test_a_database_that_cannot_be_trusted_is_left_as_it_is(harm, said):
    small_run("out")
    harm(Path("out/run.db"))
    before = contents()
    with pytest.raises(InputError, match=said):
        small_run("out")
    assert contents() == before


def test_someone_elses_files_are_not_replaced():
    Path("summary.json").write_text('{"mine": true}')
    with pytest.raises(InputError, match="another `out`"):
        small_run(".")
    with pytest.raises(InputError, match="can be written as `out`"):
        small_run("summary.json")
    assert contents(".") == {"summary.json": b'{"mine": true}'}


def test_a_full_disk_stops_the_run_and_keeps_its_calls(bot_calls, monkeypatch):
    bot_calls()
    before, take_over = contents(), Database._take_over

    def with_little_room(database):
        take_over(database)
        pages = database.sql.execute("PRAGMA page_count").fetchone()[0]
        database.sql.execute(f"PRAGMA max_page_count = {pages + 10}")

    with monkeypatch.context() as patch:
        patch.setattr(Database, "_take_over", with_little_room)
        with pytest.raises(Stopped, match="Free some disk space"):
            bot_calls(repeats=20, concurrency=2)
    assert contents()["summary.json"] == before["summary.json"]
    made = len(Path("calls.log").read_text())
    assert 10 < made < 190
    assert bot_calls(repeats=20) <= 190 - made + 2


def test_a_disk_that_fills_under_the_report_keeps_the_old_one(monkeypatch):
    small_run("out")
    before, write_bytes = contents(), Path.write_bytes

    def half_written(path, data):
        write_bytes(path, data[: len(data) // 2])
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", half_written)
    with pytest.raises(Stopped, match="No space left"):
        small_run("out", persona=BOLD)
    after = contents()
    assert after.keys() == before.keys()
    assert json.loads(after["summary.json"]) == json.loads(before["summary.json"])
    assert after["report.html"] == before["report.html"]
