"""What a released version stored opens whole. Its models and personas were scripted fiction."""

import json
import shutil
from pathlib import Path

import pytest

import offscript
from offscript.runs import read_run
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
