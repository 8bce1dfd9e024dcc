"""The manual's examples run, its links lead somewhere, and its reference is current."""

import re
import shutil
from pathlib import Path

import pytest

from docs import write_cli_reference
from offscript.inputs import read_persona
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    pattern = re.compile(rf"```{language}\n(.*?)```", re.DOTALL)
    return [block for page in PAGES for block in pattern.findall(page.read_text(encoding="utf-8"))]


def test_the_cli_reference_is_current():
    assert write_cli_reference.PAGE.read_text(encoding="utf-8") == write_cli_reference.render()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("text", blocks("toml"))
def test_example_personas_load(text):
    Path("example.toml").write_text(text, encoding="utf-8")
    assert read_persona("example.toml").traits


@pytest.mark.weights
@pytest.mark.parametrize("code", blocks("python"))
def test_python_examples_run(code):
    shutil.copytree(ROOT / "examples", "examples")
    names = {}
    exec(code, names)
    assert names["run"].result("acc_atom", condition="effect").value > 0.5
