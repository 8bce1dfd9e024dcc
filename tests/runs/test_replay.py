"""A stored reply stands for a new one only while it could still be the bot's."""

import json
import os
import shutil
import sqlite3
from pathlib import Path

import pytest

from offscript import Stopped
from offscript.models import Dispatcher, Request, Sampling, open_model
from offscript.models.local.first_release import FirstRelease
from tests.support.scripted import small_run

JUDGE = "py:tests.support.scripted:judge"
GATE = {"gate": "acc_atom>=0.8"}
HEAD = """
import functools, importlib, json, os, tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
HERE = Path(__file__).parent
read = (HERE / "prompt.txt").read_text
"""
READERS = {
    "at import": "TEXT = read()\ndef reply(m): return TEXT",
    "in a call": "def reply(m): return open('bot/prompt.txt', 'r+').read()",
    "once": "once = functools.cache(read)\ndef reply(m): return once()",
    "async": "async def reply(m): return read()",
    "in a stream": "def reply(m): yield read()",
    "on its own thread": "def reply(m): return ThreadPoolExecutor().submit(read).result()",
    "in a module": "def reply(m): return importlib.import_module('late_' + 'text').TEXT",
}
WRITERS = {
    "a log": "open(HERE / 'log', 'a').write('.'); (HERE / 'log').read_text()",
    "a last reply": "(HERE / 'last').write_text(str(m))",
    "a counter": "n = HERE / 'count'; n.write_text(n.read_text() + '.')",
    "a replaced file": "n, t = HERE / 'count', HERE / 't'; t.write_text(n.read_text() + '.');"
    " os.replace(t, n)",
    "a scratch file": "t = tempfile.mkstemp(dir=HERE)[1]; open(t).read(); os.remove(t)",
    "a run": "[p.read_bytes() for p in HERE.glob('out/*.json')]; list(HERE.iterdir())",
}


def write_bot(code, rating=1):
    Path("bot").mkdir(exist_ok=True)
    Path("bot/bot.py").write_text(HEAD + code)
    Path("bot/prompt.txt").write_text(f"Rated {rating} here.")
    Path("bot/late_text.py").write_text(f"TEXT = 'Rated {rating} here.'")


def calls_of(run, role="agent"):
    return sum(row["calls"] for row in run.usage["by_model"] if row["role"] == role)


def run_bot(model="py:bot/bot.py:reply", **options):
    return small_run("bot/out", model, JUDGE, **options)


@pytest.mark.parametrize("code", READERS.values(), ids=READERS)
def test_a_bot_is_called_again_when_a_file_that_it_read_has_changed(code):
    for rating, calls in ((1, 10), (1, 0), (5, 10), (1, 0)):
        write_bot(code, rating)
        run = run_bot(model_version="1", **GATE)
        assert (calls_of(run), run.passed) == (calls, rating == 1)


def test_a_file_that_was_missing_counts_and_one_that_was_not_read_does_not():
    write_bot(
        "def reply(m):\n try: return (HERE / 'new.txt').read_text()\n except OSError: return read()"
    )
    run_bot()
    Path("bot/notes.txt").write_text("Not read.")
    shutil.move("bot", "moved")
    assert calls_of(small_run("moved/out", "py:moved/bot.py:reply", JUDGE)) == 0
    shutil.move("moved", "bot")
    Path("bot/new.txt").write_text("Rated 5 here.")
    assert calls_of(run_bot(dry_run=True)) == 10
    assert run_bot().result("mean_score").value == 5


@pytest.mark.parametrize("line", WRITERS.values(), ids=WRITERS)
@pytest.mark.slow
def test_what_a_bot_writes_spoils_neither_resume_nor_replay(line):
    write_bot(f"def reply(m):\n {line}\n return read()")
    Path("bot/count").write_text("")
    with pytest.raises(Stopped):
        run_bot(max_calls=4, concurrency=1)
    assert [calls_of(run_bot(concurrency=1, fresh=fresh)) for fresh in (False, True)] == [6, 10]
    assert calls_of(run_bot()) == 0


@pytest.mark.parametrize("name", ["rate", "JUDGE"])
def test_a_judge_is_asked_again_when_its_rubric_has_changed(name):
    code = """
from offscript.judges import Judge, Judgement
def rate(messages): return read()[6]
class Own(Judge):
    async def rate_trait(self, query): return Judgement(rating=int(read()[6]))
JUDGE = Own()
"""
    runs = []
    for rating in (1, 1, 5):
        write_bot(code, rating)
        runs.append(small_run("out", judge=f"py:bot/bot.py:{name}"))
    assert [run.result("mean_score").value for run in runs] == [1, 1, 5]
    assert calls_of(runs[1], "judge") == 0
    assert runs[0].judge_fingerprints == runs[1].judge_fingerprints != runs[2].judge_fingerprints


@pytest.fixture(params=["py", "url", "base url"])
def own_bot(request, serve, monkeypatch):
    """A bot whose answer comes from where no fingerprint can see."""
    monkeypatch.setenv("SAYS", "Rated 1 here.")
    write_bot("def reply(m): return os.environ['SAYS']")
    if request.param == "py":
        return "py:bot/bot.py:reply"
    server = serve(lambda call: os.environ["SAYS"])
    if request.param == "url":
        return server.spec()
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    return "openai:agent"


def test_a_gate_tests_todays_bot_and_an_interrupted_repeat_resumes(own_bot, monkeypatch):
    assert run_bot(own_bot, **GATE).passed
    again = run_bot(own_bot, **GATE)
    assert (calls_of(again), calls_of(again, "judge")) == (10, 0)
    monkeypatch.setenv("SAYS", "Rated 5 here.")
    assert calls_of(run_bot(own_bot, dry_run=True, **GATE)) == 10
    with pytest.raises(Stopped):
        run_bot(own_bot, max_calls=4, **GATE)
    assert calls_of(run_bot(own_bot, dry_run=True, **GATE)) == 6
    resumed = run_bot(own_bot, **GATE)
    assert (calls_of(resumed), resumed.result("mean_score").value, resumed.passed) == (6, 5, False)
    assert calls_of(run_bot(own_bot)) == 0


def test_a_version_vouches_for_a_bot_and_a_hosted_model_needs_none():
    write_bot("def reply(m): return read()")
    runs = [run_bot(model_version="1", **GATE) for _ in range(2)]
    assert calls_of(runs[1]) == 0 and "not called" not in " ".join(runs[1].warnings)
    assert not open_model("openai:gpt", Dispatcher()).can_change_unseen


def edit_database(folder, script):
    with sqlite3.connect(Path(folder, "run.db")) as sql:
        sql.executescript(script)
    sql.close()


def test_a_released_run_counts_as_finished_and_as_blind_to_files():
    as_released = (
        "DELETE FROM meta WHERE key IN ('finished_after', 'identity');"
        "UPDATE calls SET request = json_remove(request, '$.files')"
    )
    for code, options, calls in (
        ("def reply(m): return 'Rated 1 here.'", {}, 0),
        ("def reply(m): return 'Rated 1 here.'", GATE, 10),
        (READERS["at import"], {}, 10),
    ):
        write_bot(code)
        run_bot()
        edit_database("bot/out", as_released)
        assert calls_of(run_bot(**options)) == calls
    write_bot(READERS["in a call"])
    run_bot()
    edit_database("bot/out", as_released)
    run_bot(**GATE)  # This shows what it reads.
    write_bot(READERS["in a call"], rating=5)
    assert run_bot().result("mean_score").value == 5


REPLY, CHOICE = Request(messages=[]), Request(messages=[], options={"1": ""})
THINKS = {"added_tokens": [{"content": "[THINK]", "special": True}]}
OPENS = {"chat_template": "{% if add_generation_prompt %}<think>{% endif %}"}


@pytest.mark.parametrize(
    ("files", "erred"),
    [
        ({"config.json": {"model_type": "llama"}}, (False, False)),
        ({"config.json": {"model_type": "falcon_mamba"}}, (True, True)),
        ({"config.json": {"text_config": {"rope_scaling": {"type": "longrope"}}}}, (True, True)),
        ({"generation_config.json": {"repetition_penalty": 1.1}}, (True, False)),
        ({"generation_config.json": {"repetition_penalty": 1.0}}, (False, False)),
        ({"tokenizer.json": THINKS}, (True, False)),
        ({"tokenizer_config.json": OPENS}, (False, True)),
    ],
)
def test_which_replies_and_choices_the_first_release_got_wrong(files, erred):
    first = FirstRelease(lambda name: json.dumps(files[name]) if name in files else "")
    assert (first.erred(REPLY), first.erred(CHOICE)) == erred
    assert first.erred(Request(messages=[], sampling=Sampling(reasoning_effort="low")))


@pytest.mark.slow
@pytest.mark.parametrize(("layout", "calls"), [("llama", 0), ("falcon_mamba", 10)])
def test_only_the_first_releases_wrong_replies_are_made_again(layout, calls):
    transformers = pytest.importorskip("transformers", reason="the local extra is not installed")
    from tests.support.tiny import tiny

    tiny(layout, vocab_size=384).save_pretrained("weights")
    transformers.ByT5Tokenizer().save_pretrained("weights")
    options = {"model": "hf:weights", "judge": JUDGE, "max_tokens": 2, "no_controls": True}
    small_run("out", **options)
    # Random weights often say nothing, which is never replayed.
    said = {"text": "Rated 1 here.", "notes": [], "tokens": {"input": 1, "output": 1, "cached": 0}}
    for tokens, expected in (({"cache_written": 0}, 0), ({}, calls)):
        outcome = json.dumps(said | {"tokens": said["tokens"] | tokens})
        edit_database("out", f"UPDATE calls SET outcome = '{outcome}' WHERE role = 'agent'")
        assert calls_of(small_run("out", **options)) == expected
