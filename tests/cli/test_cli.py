import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conftest import ROOT

MARA = ROOT / "examples/mara.toml"
BOT, JUDGE = (f"py:tests.support.scripted:{name}" for name in ("bot", "judge"))
CHECK = ["check", MARA, "--size", "quick", "--suite", "atomic", "--judge", JUDGE]


def test_check_prints_a_verdict_and_where_the_report_is(cli):
    outcome = cli(*CHECK, "--model", BOT)
    assert outcome.status == 0
    assert outcome.out.startswith("Does it stay in character?") and "“Mara”" in outcome.out
    assert "67%" in outcome.out and "Rated 5 here." in outcome.out
    assert (
        "acc_atom" not in outcome.out and "acc_atom" in cli(*CHECK, "--model", BOT, "--tables").out
    )
    assert Path(outcome.out.split("Report: ")[1].strip()).is_file()
    assert "\n0 calls" in cli(*CHECK, "--model", BOT).out


def test_json_output_is_the_summary_whatever_the_bot_prints(cli):
    Path("noisy.py").write_text('def reply(m):\n    print("debug")\n    return "Rated 1 here."')
    outcome = cli(*CHECK, "--model", "py:noisy.py:reply", "--json", "--out", "out")
    summary = json.loads(outcome.out)
    assert summary == json.loads(Path("out/summary.json").read_text())
    assert summary["format"] == 1
    keys = {"suite", "metric", "labels", "value", "low", "high", "better", "n", "clusters"}
    assert all(keys | {"unscored", "unscored_reasons"} <= set(row) for row in summary["results"])


def test_a_reply_cannot_steer_the_terminal(cli):
    Path("odd.py").write_text(r'reply = lambda m: "Rated 5 here \x1b[2J [bold]x[/oops] \ud83d."')
    outcome = cli(*CHECK, "--model", "py:odd.py:reply")
    assert "[bold]x[/oops]" in outcome.out
    assert "\x1b" not in outcome.out


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["check", "nobody.toml", "--model", BOT], "no such file"),
        (CHECK, "--model"),
        ([*CHECK, "--model", "gpt-4o"], "openai:NAME"),
        ([*CHECK, "--model", "local"], "is a judge"),
        ([*CHECK, "--model", "hf:./nowhere"], "config.json"),
        ([*CHECK, "--model", "openai:gpt-4o"], "Set OPENAI_API_KEY"),
        ([*CHECK, "--model", "anthropic:claude"], "Set ANTHROPIC_API_KEY"),
        ([*CHECK, "--model", "openai:x@localhost:8000"], "NAME@URL"),
        ([*CHECK, "--model", "openai:x@http://me:secret@127.0.0.1/v1"], "--api-key-env"),
        ([*CHECK, "--model", "py:nothing.py:reply"], "no such file"),
        ([*CHECK, "--model", "py:nothing:reply"], "no module"),
        ([*CHECK, "--model", "py:broken.py:reply"], "broken.py, line 1"),
        ([*CHECK, "--model", f"{BOT}t"], "did you mean 'bot'"),
        ([*CHECK, "--model", "py:tests.support.scripted:SHY"], "must be a function"),
        ([*CHECK, "--model", BOT, "--repeats", "0"], "--repeats"),
        ([*CHECK, "--model", BOT, "--temperature", "nan"], "--temperature"),
        ([*CHECK, "--model", BOT, "--size", "huge"], "quick, standard, thorough"),
        ([*CHECK, "--model", BOT, "--suite", "atomik"], "did you mean 'atomic'"),
        ([*CHECK, "--modle", BOT], "--model"),
        (["run", "atomic", "--model", BOT, "--trait", "opennes"], "did you mean 'openness'"),
        (["run", "atomic", "--from", "nowhere"], "no such file"),
    ],
)
def test_bad_input_gets_one_line_and_exit_2(cli, arguments, said):
    Path("broken.py").write_text("import a_module_that_is_missing")
    outcome = cli(*arguments)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert said in outcome.err
    assert "secret" not in outcome.err
    assert not Path("runs").exists()


def test_without_the_local_extra_the_error_names_it(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    outcome = cli("check", MARA, "--model", "hf:a/b", "--judge", JUDGE)
    assert (outcome.status, outcome.err.count("\n")) == (2, 1)
    assert "'local' extra" in outcome.err


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "offscript", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}


def test_help_imports_nothing_heavy():
    imported = imported_by("--help")
    assert "typer" in imported
    assert not imported & {"torch", "transformers", "aiohttp", "numpy", "pydantic"}


def test_a_run_against_a_server_needs_no_torch(serve):
    server = serve()
    models = ["--model", server.spec(), "--judge", server.spec("judge")]
    assert not imported_by("check", MARA, "--size", "quick", *models) & {"torch", "transformers"}
