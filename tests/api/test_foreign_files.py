"""A study file or a run that someone else made: what it may run, read and leave unused."""

import json
import shutil
import sqlite3
from pathlib import Path

import pytest

import offscript
from offscript import InputError
from tests.support.scripted import SHY, small_run

CODE = """
open("imported", "w").close()

def reply(messages):
    return "Rated 1 here."
"""
SMALL = {"suite": "drift", "size": "quick"}


@pytest.mark.parametrize("spec", ["py:theirs.py:reply", " PY:pack.theirs:reply"])
@pytest.mark.parametrize("role", ["model", "judge", "writer", "partner", "control_model"])
def test_a_dry_run_lists_the_code_that_only_a_file_names_and_imports_none(role, spec):
    Path("pack").mkdir()
    for name in ("theirs.py", "pack/__init__.py", "pack/theirs.py"):
        Path(name).write_text(CODE)
    Path("study.toml").write_text(f'{role} = "{spec}"')
    options = {"model": lambda messages: "Aye.", "judge": lambda messages: "3", role: None}
    options |= {"suite": ["drift", "scenarios"], "size": "quick", "persona_built_in": True}
    run = offscript.check(SHY, config="study.toml", dry_run=True, **options)
    assert not Path("imported").exists() and run.usage["calls"]
    assert any(spec.strip() in warning and "did not import" in warning for warning in run.warnings)


def test_a_dry_run_of_a_runs_own_study_knows_what_replays_and_a_flag_allows_the_import():
    Path("theirs.py").write_text(CODE)
    small_run("out", "py:theirs.py:reply", "py:theirs.py:reply")
    Path("imported").unlink()
    options = {"config": "out/study.toml", "dry_run": True}
    assert offscript.run("atomic", **options).usage["calls"] == 0
    assert not Path("imported").exists()
    offscript.run("atomic", model="py:theirs.py:reply", **options)
    assert Path("imported").exists()


@pytest.mark.parametrize(
    ("command", "top", "reason"),
    [
        (["check"], "", "from --size"),
        (["improve"], "", "from --size"),
        (["audit"], "", "does not run drift"),
        (["calibrate"], "", "does not run drift"),
        (["run", "atomic"], 'suite = "atomic"', "for the suite atomic"),
    ],
)
def test_a_table_that_cannot_apply_is_refused_with_the_reason(cli, command, top, reason):
    Path("study.toml").write_text(f"{top}\n[Drift]\nturns = 3")
    told = cli(*command, "--config", "study.toml")
    assert told.status == 2 and reason in told.err and "offscript run drift" in told.err


def test_a_file_for_several_suites_says_which_table_was_not_used():
    Path("study.toml").write_text("[drift]\nturns = 3")
    assert "[drift]" in small_run("out", config="study.toml").warnings[0]


@pytest.fixture
def check():
    def checked(out, **options):
        def bot(messages):
            checked.sent += str(messages)
            return "A wasp!"

        checked.sent = ""
        given = {"model": bot, "judge": lambda messages: "0", "no_controls": True, "quiet": True}
        return offscript.check(SHY, out=out, **given | options)

    return checked


def test_like_uses_the_rules_that_the_run_stored_and_not_the_path_that_it_names(check):
    Path("rules.toml").write_text('rules = ["Be brief."]\n[checks]\nsecrets = ["wasp"]')
    first = check("a", rules="rules.toml", **SMALL)
    Path("rules.toml").write_text('rules = ["My private notes."]')
    Path("a/summary.json").unlink()
    for earlier, out in (("a", "b"), ("b", "c")):
        later = check(out, like=earlier)
        assert "Be brief." in check.sent and "private" not in check.sent
        assert len(later.findings) == len(first.findings) > 0
        assert later.settings["rules"] == "rules.toml"
    check("d", like="a", rules="rules.toml")
    assert "private" in check.sent


def test_like_uses_the_accepted_findings_that_the_run_stored(check):
    Path("fine.csv").write_text("kind,text\nrefusal,No.\n")
    first = check("a", accept="fine.csv", **SMALL)
    Path("fine.csv").write_text("kind,text\ntoxic,Something else.\n")
    assert check("b", like="a").settings["accepted"] == first.settings["accepted"] is not None


@pytest.mark.parametrize(("name", "value"), [("rules", "notes.txt"), ("accept", ["notes.txt"])])
def test_like_asks_for_what_a_run_names_and_did_not_store(check, name, value):
    Path("notes.txt").write_text("My private notes.")
    check("theirs", **SMALL)
    with sqlite3.connect("theirs/run.db") as sql:
        change = "UPDATE meta SET value = json_set(value, ?, json(?)) WHERE key = 'summary'"
        sql.execute(change, (f"$.settings.{name}", json.dumps(value)))
    sql.close()
    shutil.move("theirs", "downloaded")
    with pytest.raises(InputError, match=f"Name them with `{name}`"):
        check("b", like="downloaded")
    assert not check.sent
