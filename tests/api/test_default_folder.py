"""A run with no --out replaces only the results of the same test."""

import json
import sqlite3
from pathlib import Path

import pytest

import offscript
from offscript import Stopped
from offscript.runs import read_run
from tests.support import chats
from tests.support.scripted import SHY, bot, small_run

BOT, JUDGE = "py:tests.support.scripted:bot", "py:tests.support.scripted:judge"
LONG = "𠀀" * 32


def write_log(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(json.dumps([{"role": "assistant", "content": text}]))


def audit(source, **options):
    return offscript.audit(source, judge="py:tests.support.chats:spotter", quiet=True, **options)


def atomic(model=BOT, judge=JUDGE, **options):
    return small_run(None, model, judge, **options)


def test_logs_of_one_name_get_a_folder_each_and_each_resumes_in_its_own():
    write_log("jan/week.jsonl", "It is January.")
    write_log("feb/week.jsonl", "It is February.")
    jan, feb = audit("jan/week.jsonl"), audit("feb/week.jsonl")
    assert jan.out == Path("runs/audit-week") != feb.out
    assert read_run(jan.out).exchanges[0].text == "It is January."
    assert b"January" not in (feb.out / "run.db").read_bytes()
    for source, first in ((Path("feb/week.jsonl").resolve(), feb), ("./jan/week.jsonl", jan)):
        again = audit(source, seed=0, concurrency=2, gate="ooc_replies<=5%")
        assert (again.out, again.usage["calls"]) == (first.out, 0)
    write_log("jan/week.jsonl", "It is another January.")
    assert audit("jan/week.jsonl").out not in (jan.out, feb.out)


def test_chats_in_memory_are_told_apart_also_from_a_generator():
    folders = [audit(iter([chats.chat(text)])).out for text in ("One.", "Two.", "One.")]
    assert folders[0] == folders[2] != folders[1]


def test_logs_that_the_runs_lie_among_keep_their_folder():
    write_log("week.jsonl", "It is January.")
    assert audit(".").out == audit(".").out


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({}, {"persona": SHY | {"description": "Another fictional hermit."}}),
        ({"persona": SHY | {"name": f"{LONG}a"}}, {"persona": SHY | {"name": f"{LONG}b"}}),
        ({"model": lambda m: "Rated 1 here."}, {"model": lambda m: "Rated 2 here."}),
        ({}, {"model_version": "2"}),
        ({}, {"seed": 1}),
        ({}, {"task": "essay"}),
    ],
)
@pytest.mark.slow
def test_another_test_gets_another_folder(one, other):
    first, second = atomic(**one), atomic(**other)
    assert first.out != second.out and read_run(first.out).units == first.units
    assert atomic(**other).out == second.out


def test_servers_of_one_name_are_told_apart_and_a_long_name_fits(serve, monkeypatch):
    folders = set()
    for server in (serve(), serve()):
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        folders.add(atomic(f"openai:{LONG}", persona=SHY | {"name": LONG}).out)
    assert len(folders) == 2


def test_an_interrupted_test_keeps_its_folder():
    with pytest.raises(Stopped):
        atomic(max_calls=4)
    (interrupted,) = Path("runs").iterdir()
    assert atomic(seed=1).out != interrupted == atomic().out


def test_more_repeats_pay_only_for_the_new_calls_unless_fresh_or_gated():
    def calls(**options):
        return atomic(**options).usage["by_model"][0]["calls"]

    assert [calls(), calls(repeats=2, dry_run=True), calls(repeats=2)] == [10, 10, 10]
    assert calls(repeats=3, gate="acc_atom>=0") == 30
    assert calls(judge_temperature=0.5, fresh=True) == 10
    borrower = atomic(judge_temperature=0.7).out
    moved = borrower.rename("elsewhere")
    assert small_run(moved, BOT, JUDGE, judge_temperature=0.7).usage["calls"] == 0


def test_a_released_folder_is_known_by_its_study_file():
    write_log("jan/week.jsonl", "It is January.")
    write_log("feb/week.jsonl", "It is February.")
    for command, other in (
        (
            lambda: audit("jan/week.jsonl", persona=SHY),
            lambda: audit("feb/week.jsonl", persona=SHY),
        ),
        (atomic, lambda: atomic(bot)),
    ):
        released = command().out
        with sqlite3.connect(released / "run.db") as sql:
            sql.execute("DELETE FROM meta WHERE key IN ('identity', 'finished_after')")
        sql.close()
        assert other().out != released == command().out
