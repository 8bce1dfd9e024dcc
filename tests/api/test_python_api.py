"""What a caller in Python gets: types that a checker enforces, and errors in its own terms."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import offscript
from offscript import InputError
from offscript.api import keywords
from offscript.api.options import OF_THE_MODEL, OF_THE_PARTNER, OF_THE_WRITER, Options
from offscript.suites.registry import BUILT_IN
from tests.conftest import ROOT
from tests.support.chats import audit, chat
from tests.support.scripted import small_run
from tests.support.traders import trade

PROGRAM = """\
import offscript

run = offscript.check("x", model="openai:a", seed=1, gate=["ooc_rate<=0.1"])
value: float | None = run.result("ooc_rate").value
offscript.runs.read_run("runs/a").summary
offscript.check("x", model=3)  # wrong
offscript.check("x", sede="no")  # wrong
offscript.check("x", size="huge")  # wrong
offscript.chekc  # wrong
offscript.audit("log.jsonl", model="openai:a")  # wrong
offscript.run("drift", judge=3)  # wrong
"""


@pytest.mark.slow
def test_a_type_checker_refuses_wrong_calls_alone(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    command = [sys.executable, "-m", "mypy", tmp_path / "program.py"]
    said = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    wrong = {n for n, line in enumerate(PROGRAM.splitlines(), 1) if line.endswith("# wrong")}
    assert set(map(int, re.findall(r"program\.py:(\d+): error", said))) == wrong, said


def test_the_typed_keywords_are_the_options():
    testing, judging = keywords.TestingKeywords, keywords.JudgingKeywords
    assert {*testing.__annotations__, "model", "judge", "out"} == set(Options.model_fields)
    of_models = {*OF_THE_MODEL, *OF_THE_WRITER, *OF_THE_PARTNER}
    assert set(judging.__annotations__) == set(testing.__annotations__) - of_models


def test_an_error_names_the_keyword_in_python_and_the_flag_in_a_shell(cli):
    with pytest.raises(InputError, match=r"^`max_tokens`: it must"):
        small_run("out", max_tokens=0)
    assert "--max-tokens: it must" in cli("run", "atomic", "--max-tokens", "0").err
    with pytest.raises(InputError, match="unknown option 'sede': did you mean 'seed'"):
        small_run("out", sede=1)


@pytest.mark.parametrize(
    ("run", "flags"),
    [
        (lambda: audit(chat("Aye."), temperature=0.5, repeats=2), ["--repeats", "--temperature"]),
        (lambda: small_run("out", writer="openai:a"), ["--writer"]),
        (lambda: trade(judge_temperature=1), ["--judge-temperature"]),
        (lambda: small_run("out", temperature=0.5), []),
    ],
)
def test_an_option_that_changes_nothing_is_named(run, flags):
    kinds = run().summary["warning_kinds"]
    assert [text.split()[0] for text, kind in kinds.items() if kind == "ignored_option"] == flags


def test_shared_code_hardly_names_a_suite():
    """`audit` and `calibrate` are also commands, so only their use as a name in quotes counts."""
    names = "|".join(BUILT_IN)
    naming = re.compile(rf"""suites\.(?:{names})\b|["'](?:{names})["']""")
    source = Path(offscript.__file__).parent
    shared = [
        path
        for path in source.glob("*/**/*")
        if path.suffix in (".py", ".html") and path.relative_to(source).parts[0] != "suites"
    ]
    found = [name for path in shared for name in naming.findall(path.read_text(encoding="utf-8"))]
    assert len(shared) > 50 and len(found) <= 3, found
