"""A program that was written against commit aabbee9 keeps working, and its calls still replay."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer

import offscript
from offscript.cli.app import build_app
from offscript.runs import database, read_run
from tests.conftest import ROOT
from tests.support import chats, interface, steady

RELEASED = json.loads((ROOT / "tests/stored/interface-1.json").read_text(encoding="utf-8"))


@pytest.fixture
def stored_check():
    shutil.unpack_archive(ROOT / "tests/stored/replays-1.zip", ".")
    return read_run("check")


def test_every_name_is_still_exported():
    assert set(RELEASED["names"]) <= set(offscript.__all__)
    assert all(hasattr(offscript, name) for name in offscript.__all__)


@pytest.mark.parametrize(("name", "released"), RELEASED["functions"].items())
def test_a_function_keeps_its_parameters_and_their_order(name, released):
    now = interface.parameters_of(getattr(offscript, name))
    assert released.items() <= now.items()
    by_position = [each for each, positional in released.items() if positional]
    assert list(now)[: len(by_position)] == by_position


@pytest.mark.parametrize(("name", "members"), RELEASED["classes"].items())
def test_a_class_keeps_its_members(name, members):
    assert set(members) <= set(interface.members_of(getattr(offscript, name)))


def test_the_records_of_a_run_keep_their_members(stored_check):
    records = {
        "units": stored_check.units[0],
        "exchanges": stored_check.exchanges[0],
        "changes": offscript.compare(stored_check, stored_check).results[0],
    }
    for name, record in records.items():
        assert set(RELEASED["records"][name]) <= set(interface.members_of(type(record)))


def test_every_command_that_calls_models_takes_every_common_keyword():
    unset = dict.fromkeys(RELEASED["keywords"]) | {"dry_run": True, "judge": chats.spotter}
    Path("labels.jsonl").write_text('{"task": "break", "text": "Hello there.", "label": 0}\n')
    runs = [
        offscript.audit(chats.write_log([chats.chat("Hello there.")]), **unset),
        offscript.calibrate("labels.jsonl", **unset),
        offscript.check(
            steady.TRADER, suite="drift", size="quick", **unset | {"model": steady.bot}
        ),
    ]
    assert all(run.usage["calls"] for run in runs)


@pytest.mark.parametrize(("suite", "keywords"), RELEASED["suite_keywords"].items())
def test_a_suite_takes_its_keywords(suite, keywords):
    unset = dict.fromkeys([*keywords, *RELEASED["keywords"]])
    given = {"model": steady.bot, "judge": steady.judge, "dry_run": True, "repeats": 1}
    assert offscript.run(suite, persona=steady.TRADER, **unset | given).usage["calls"]


def test_every_command_keeps_its_flags():
    now = interface.flags_by_command(typer.main.get_command(build_app()))
    for command, by_kind in RELEASED["flags"].items():
        released = {flag: kind for kind, flags in by_kind.items() for flag in flags.split()}
        assert released.items() <= now[command].items(), command


def test_a_stored_check_replays_its_replies_and_keeps_the_keys_of_its_summary(stored_check):
    again = steady.check("check")
    by_role = {row["role"]: row for row in again.usage["by_model"]}
    assert (by_role["agent"]["calls"], by_role["writer"]["calls"]) == (0, 0)
    assert {each.text for each in again.exchanges} <= {each.text for each in stored_check.exchanges}
    assert set(RELEASED["summary_keys"]) <= interface.keys_in(again.summary)
    comparison = offscript.compare(stored_check, again)
    assert set(RELEASED["comparison_keys"]) <= interface.keys_in(comparison.summary)


def test_a_format_1_run_is_finished_however_many_migrations_follow(stored_check, monkeypatch):
    later = (*database.MIGRATIONS, "CREATE TABLE later (id INTEGER)")
    monkeypatch.setattr(database, "MIGRATIONS", later)
    assert read_run("check").summary == stored_check.summary
    assert steady.check("check").usage["by_model"][0]["calls"] == 0


def test_read_run_is_there_after_a_bare_import(stored_check):
    program = "import offscript; print(len(offscript.runs.read_run('check').units))"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.strip() == str(len(stored_check.units)), done.stderr
