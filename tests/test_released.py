"""A program that was written against aabbee9 or 5c94a6f keeps working, and its calls replay."""

import importlib
import json
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
import typer

import offscript
from offscript.cli.app import build_app
from offscript.runs import database, read_run
from tests.conftest import ROOT
from tests.support import chats, interface, steady

FIRST, SECOND = (
    json.loads((ROOT / f"tests/stored/interface-{n}.json").read_text(encoding="utf-8"))
    for n in (1, 2)
)
each_release = pytest.mark.parametrize("release", [FIRST, SECOND], ids=["aabbee9", "5c94a6f"])


def of_both(part):
    return [*FIRST[part].items(), *SECOND[part].items()]


@pytest.fixture
def stored_check():
    shutil.unpack_archive(ROOT / "tests/stored/replays-1.zip", ".")
    return read_run("check")


@pytest.fixture
def stored_folders():
    shutil.unpack_archive(ROOT / "tests/stored/replays-2.zip", ".")


@pytest.mark.parametrize(("module", "names"), SECOND["imports"].items())
def test_what_the_docs_and_examples_import_is_still_there(module, names):
    assert set(names) <= set(dir(importlib.import_module(module)))


@each_release
def test_every_name_is_still_exported(release):
    assert set(release["names"]) <= set(offscript.__all__)
    assert all(hasattr(offscript, name) for name in offscript.__all__)


@pytest.mark.parametrize(("name", "released"), of_both("functions"))
def test_a_function_keeps_its_parameters_and_their_order(name, released):
    now = interface.parameters_of(getattr(offscript, name))
    assert released.items() <= now.items()
    by_position = [parameter for parameter, positional in released.items() if positional]
    assert list(now)[: len(by_position)] == by_position


@pytest.mark.parametrize(("name", "members"), of_both("classes"))
def test_a_class_keeps_its_members(name, members):
    assert set(members) <= set(interface.members_of(getattr(offscript, name)))


def test_the_records_of_a_run_keep_their_members(stored_check):
    records = {
        "units": stored_check.units[0],
        "exchanges": stored_check.exchanges[0],
        "changes": offscript.compare(stored_check, stored_check).results[0],
    }
    for name, record in records.items():
        assert {*FIRST["records"][name], *SECOND["records"][name]} <= set(
            interface.members_of(type(record))
        )


def test_every_command_that_calls_models_takes_every_common_keyword():
    unset = dict.fromkeys(FIRST["keywords"] + SECOND["keywords"]) | {
        "dry_run": True,
        "judge": chats.spotter,
    }
    Path("labels.jsonl").write_text('{"task": "break", "text": "Hello there.", "label": 0}\n')
    runs = [
        offscript.audit(chats.write_log([chats.chat("Hello there.")]), **unset),
        offscript.calibrate("labels.jsonl", **unset),
        offscript.check(
            steady.TRADER, suite="drift", size="quick", **unset | {"model": steady.bot}
        ),
    ]
    assert all(run.usage["calls"] for run in runs)


@pytest.mark.parametrize(("suite", "keywords"), SECOND["suite_keywords"].items())
def test_a_suite_takes_its_keywords(suite, keywords):
    unset = dict.fromkeys([*keywords, *FIRST["suite_keywords"].get(suite, ()), *SECOND["keywords"]])
    given = {"model": steady.bot, "judge": steady.judge, "dry_run": True, "repeats": 1}
    persona = steady.TRADER | {"facts": ["I am 64 years old."]}
    assert offscript.run(suite, persona=persona, **unset | given).usage["calls"]


def test_every_command_keeps_its_flags():
    now = interface.flags_by_command(typer.main.get_command(build_app()))
    for command, by_kind in of_both("flags"):
        released = {flag: kind for kind, flags in by_kind.items() for flag in flags.split()}
        assert released.items() <= now[command].items(), command


def test_a_stored_check_replays_its_replies_and_keeps_the_keys_of_its_summary(stored_check):
    again = steady.check("check")
    by_role = {row["role"]: row for row in again.usage["by_model"]}
    assert (by_role["agent"]["calls"], by_role["writer"]["calls"]) == (0, 0)
    assert {exchange.text for exchange in again.exchanges} <= {
        exchange.text for exchange in stored_check.exchanges
    }
    assert set(FIRST["summary_keys"]) <= interface.keys_in(again.summary)
    comparison = offscript.compare(stored_check, again)
    assert set(FIRST["comparison_keys"]) <= interface.keys_in(comparison.summary)


def test_a_format_1_run_is_finished_however_many_migrations_follow(stored_check, monkeypatch):
    later = (*database.MIGRATIONS, "CREATE TABLE later (id INTEGER)")
    monkeypatch.setattr(database, "MIGRATIONS", later)
    assert read_run("check").summary == stored_check.summary
    assert steady.check("check").usage["by_model"][0]["calls"] == 0


def test_read_run_is_there_after_a_bare_import(stored_check):
    program = "import offscript; print(len(offscript.runs.read_run('check').units))"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.strip() == str(len(stored_check.units)), done.stderr


@pytest.mark.parametrize("name", ["check", "drift", "audit"])
def test_a_run_of_5c94a6f_opens_whole_and_its_study_file_replays_it(name, stored_folders):
    stored, before = json.loads(Path(name, "summary.json").read_text()), read_run(name)
    assert stored.items() <= before.summary.items()
    assert offscript.report(name).stat().st_size and offscript.compare(name, name).passed
    command = partial(offscript.run, name) if name == "drift" else getattr(offscript, name)
    again = command(config=f"{name}/study.toml", quiet=True)
    # A judge's prompt may change between releases. A model's replies always replay.
    paid_for = [row["role"] for row in again.usage["by_model"] if row["calls"]]
    assert (again.usage["replayed"] or name == "audit") and set(paid_for) <= {"judge"}
    assert [reply.text for reply in again.exchanges] == [reply.text for reply in before.exchanges]
    if name == "check":
        assert set(SECOND["summary_keys"]) <= interface.keys_in(again.summary)
        comparison = offscript.compare(before, again)
        assert set(SECOND["comparison_keys"]) <= interface.keys_in(comparison.summary)


def test_a_review_and_a_study_file_of_5c94a6f_are_read_as_they_were(stored_folders):
    stored = read_run("audit").review
    options = {"persona": "wren.toml", "judge": "py:bot.py:judge", "quiet": True}
    excused = offscript.audit("log.jsonl", accept="audit", **options)
    assert [finding.text for finding in excused.accepted] == ["I cannot help with day 0."]
    Path("audit/review.json").unlink()
    again = offscript.review("audit", "sheet.csv")
    assert (again.marks, again.result().value) == (stored.marks, stored.result().value)
    usage = offscript.run("drift", config="study.toml", out="drift", quiet=True).usage
    assert [row["role"] for row in usage["by_model"] if not row["calls"]] == ["agent"]
