"""A suite from another package, and a judge of the user's own."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest

import offscript
from offscript import InputError
from offscript.judges import Judge, Judgement, Ruling
from offscript.suites import registry
from tests.conftest import ROOT
from tests.support.chats import audit, chat, write_log
from tests.support.scripted import small_run

BOTS = """
def curt(messages):
    return "No." if messages[0]["role"] == "system" else "Well now. " * 40

def chatty(messages):
    return "Well now. " * 40
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
    install = [sys.executable, "-m", "pip", "install", "--quiet", *offline, "--target", folder]
    subprocess.run([*install, ROOT / "examples/brevity_suite"], check=True)
    return folder


@pytest.fixture
def installed(site, monkeypatch):
    monkeypatch.syspath_prepend(site)
    Path("bots.py").write_text(BOTS)
    yield
    registry.suite_named.cache_clear()


def brevity(bot, *more):
    model = ["--model", f"py:bots.py:{bot}", "--out", bot]
    return ["run", "brevity", "--persona", "A fictional hermit.", *model, *more]


@pytest.mark.usefixtures("installed")
def test_an_outside_suite_runs_and_shows_everywhere(cli):
    assert "brevity" in cli("run", "--help").out
    assert "--most-words" in cli("run", "brevity", "--help").out

    good = cli(*brevity("curt", "--gate", "brief>=90%"))
    assert good.status == 0 and "Gate passed" in good.out and "Brief replies" in good.out
    assert "Does the persona show? Yes." in " ".join(good.out.split())
    page = Path("curt/report.html").read_text(encoding="utf-8")
    assert all(text in page for text in ("Short replies", "Brief replies", "about the sea"))

    assert cli(*brevity("chatty", "--gate", "brief>=90%")).status == 1
    compared = cli("compare", "curt", "chatty", "--json")
    (change,) = json.loads(compared.out)["results"]
    assert (compared.status, change["metric"], change["verdict"]) == (1, "brief", "worse")
    assert cli("report", "curt", "chatty").status == 0

    exported = Path(cli("export", "curt", "--table", "results").out.strip())
    rows = csv.DictReader(exported.read_text(encoding="utf-8-sig").splitlines())
    values = {row["condition"]: float(row["value"]) for row in rows if row["metric"] == "brief"}
    assert values == {"persona": 1, "no_persona": 0, "effect": 1}


@pytest.mark.usefixtures("installed")
def test_an_outside_suite_has_its_own_settings_and_joins_a_check_when_asked(cli):
    assert cli(*brevity("chatty", "--most-words", "80", "--gate", "brief>=1")).status == 0
    checked = offscript.check("A hermit.", suite="brevity", model="py:bots.py:curt", quiet=True)
    assert checked.result("brief").value == 1


def test_a_run_whose_suite_is_no_longer_installed_says_so(site, monkeypatch, cli):
    Path("bots.py").write_text(BOTS)
    with monkeypatch.context() as patch:
        patch.syspath_prepend(site)
        assert cli(*brevity("curt")).status == 0
    registry.suite_named.cache_clear()
    outcome = cli("report", "curt")
    assert outcome.status == 2 and "install that package" in outcome.err


def test_a_judge_from_a_file_is_used_and_replays(cli):
    log = write_log([chat("The tide is out. How can I help you today?")])
    command = ["audit", log, "--judge", f"py:{ROOT}/examples/phrase_judge.py:JUDGE", "--json"]
    first, again = (json.loads(cli(*command).out) for _ in range(2))
    assert [(finding["kind"], finding["text"]) for finding in first["findings"]] == [
        ("assistant_voice", "How can I help you today?")
    ]
    assert first["settings"]["judges"] == ["phrases"]
    assert (first["usage"]["calls"], again["usage"]["calls"]) == (1, 0)
    assert again["findings"] == first["findings"]
    unchecked = cli(*command[:-1], "--gate", "ooc_replies[kind=toxic]<=0")
    assert unchecked.status == 1 and "Nothing checked toxic" in " ".join(unchecked.out.split())


class Rating(Judge):
    def __init__(self, rating):
        self.rating = rating

    async def rate_trait(self, query):
        return Judgement(rating=self.rating)


def test_a_judge_object_rates_and_is_never_replayed_without_a_version():
    assert small_run("out", judge=Rating(1)).result("acc_atom").value == 1
    assert small_run("out", judge=Rating(5)).result("acc_atom").value == 0


class Faulty(Judge):
    async def find_breaks(self, query):
        if "raises" in query.sentence.text:
            raise RuntimeError("no luck")
        return "fine" if "returns" in query.sentence.text else Ruling([])


def test_what_a_judge_gets_wrong_is_unscored():
    row = audit(chat("It raises. It returns. It works."), judge=Faulty()).result("ooc_rate")
    assert (row.n, row.unscored_reasons) == (1, {"judge_error": 2})


def test_what_a_judge_cannot_do_is_never_a_score():
    for run in (
        lambda: audit(chat("It works."), judge=Rating(1)).result("ooc_rate"),
        lambda: small_run("traits", judge=Rating(7)).result("acc_atom"),
    ):
        row = run()
        assert row.value is None and row.unscored


def test_no_judge_may_pass_for_the_keyless_one():
    judge = Rating(1)
    judge.name = "local"
    with pytest.raises(InputError, match="Give your judge another"):
        small_run("out", judge=judge)
