"""What a released version stored opens whole. Its models and personas were scripted fiction."""

import contextlib
import json
import shutil
import sqlite3
from dataclasses import replace
from pathlib import Path

import pytest

import offscript
from offscript.inputs.cases import read_cases
from offscript.runs import RunFolder, read_run
from offscript.runs.database import MIGRATIONS
from tests.conftest import ROOT
from tests.support.scripted import small_run


@pytest.fixture(autouse=True)
def _unpacked():
    shutil.unpack_archive(ROOT / "tests/stored/format-1.zip", ".")


@pytest.mark.parametrize(("name", "units", "exchanges"), [("check", 692, 584), ("audit", 4, 3)])
def test_a_format_1_run_opens_whole(name, units, exchanges):
    before, stored = Path(name, "run.db").read_bytes(), Path(name, "summary.json").read_text()
    run = read_run(Path(name))
    assert json.loads(stored).items() <= run.summary.items()
    assert (len(run.units), len(run.exchanges)) == (units, exchanges)
    assert len(offscript.export(name, format="jsonl").read_text().splitlines()) == units
    assert run.findings[0].text in offscript.report(name).read_text(encoding="utf-8")
    assert offscript.compare(name, name).passed
    assert Path(name, "run.db").read_bytes() == before


def test_a_format_1_folder_takes_a_new_run():
    assert small_run("check").results == read_run(Path("check")).results


def test_a_format_1_run_keeps_its_results_when_its_file_is_upgraded():
    before = read_run("audit")
    RunFolder(Path("audit")).close()
    after = read_run("audit")
    with contextlib.closing(sqlite3.connect("audit/run.db")) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (len(MIGRATIONS),)
    assert (after.summary, after.units) == (before.summary, before.units)
    assert after.findings and after.doubts == []


def test_a_format_2_run_opens_whole():
    shutil.unpack_archive(ROOT / "tests/stored/format-2.zip", "format-2")
    run = read_run("format-2")
    assert json.loads(Path("format-2/summary.json").read_text()).items() <= run.summary.items()
    assert [(finding.kind, finding.chat) for finding in run.findings] == [("refusal", "first")]
    assert [(doubt.kind, doubt.chat) for doubt in run.doubts] == [("contradicts_self", "first")]
    assert run.doubts[0].text in offscript.report("format-2").read_text(encoding="utf-8")


def test_a_format_3_run_opens_whole_and_replays():
    shutil.unpack_archive(ROOT / "tests/stored/format-3.zip", "format-3")
    run = read_run("format-3/drift")
    stored = json.loads(Path("format-3/drift/summary.json").read_text())
    assert stored.items() <= run.summary.items() and len(run.exchanges) == 48
    assert run.exchanges[0].text in offscript.report(run).read_text(encoding="utf-8")
    with contextlib.chdir("format-3"):
        again = offscript.run("drift", config="drift/study.toml", quiet=True)
    # A judge's prompt may change between releases. A model's replies always replay.
    paid_for = {row["role"] for row in again.usage["by_model"] if row["calls"]}
    assert again.usage["replayed"] == 48 and paid_for <= {"judge"}


def test_a_format_4_run_opens_whole_and_gives_its_cases():
    shutil.unpack_archive(ROOT / "tests/stored/format-4.zip", "format-4")
    run = read_run("format-4/audit")
    stored = json.loads(Path("format-4/audit/summary.json").read_text())
    assert stored.items() <= run.summary.items() and run.result("ooc_replies", model="large").n
    assert run.findings[0].critical_rule and "find_repair" in run.exchanges[0].tools
    assert "Replies that break, by day" in offscript.report(run).read_text(encoding="utf-8")
    assert (
        offscript.export(run, table="cases").read_bytes()
        == Path("format-4/cases.jsonl").read_bytes()
    )
    assert [case.fine for case in read_cases(Path("format-4/cases.jsonl"))] == [False] + [True] * 7


def test_a_comparison_warns_of_another_version_of_the_local_judge():
    old = read_run("audit")
    old = replace(old, config=old.config.model_copy(update={"judges": ["local"]}))
    new = replace(old, config=old.config.model_copy(update={"local_judge": "another"}))
    assert any("versions of the local judge" in w for w in offscript.compare(old, new).warnings)
    assert not any("local judge" in warning for warning in offscript.compare(new, new).warnings)
