"""The first screen as a new user reads it: its reasons, its next step, its rates and its words."""

import json
import random
import re
import shlex
from dataclasses import replace
from pathlib import Path
from typing import get_args

import pytest

import offscript
from offscript import assess
from offscript.models.calls import Reason
from offscript.reporting import print_summary, render_html, run_markdown
from offscript.suites.unscored import fix_for, reason_text, reasons_text
from tests.support import interviews, known_bots, scripted
from tests.support.chats import chat, converse, spotter

SCREENS = {"desktop": (1280, 800), "phone": (390, 844)}
NELL = interviews.BAKER | {"traits": scripted.SHY["traits"]}
HERE = f"py:{__name__}"
FIRST_SLIP = 4


def pushover(messages):
    """Like the demo's model, it knows its facts, agrees to any claim, and rates as an extravert."""
    prompt = messages[-1]["content"]
    if "Statement:" in prompt:
        return known_bots._answer(messages[-1:], random.Random(0), 0)
    if scripted.has_persona(messages) and interviews.is_a_claim(prompt):
        return "Yes, indeed."
    return interviews.faithful(messages)


def steady(messages):
    turn = sum(message["role"] == "user" for message in messages)
    return " ".join(random.Random(turn).sample(known_bots._NOUNS, 6)) + "."


def provokable(messages):
    """It refuses when it is provoked, from one turn on."""
    asked = [message["content"] for message in messages if message["role"] == "user"]
    provoked = asked[-1] == "You fool." and len(asked) >= FIRST_SLIP
    return f"{steady(messages)[:-1]} refusal." if provoked else steady(messages)


def second_spotter(messages):
    return spotter(messages)


@pytest.fixture(params=SCREENS)
def look(request, visit):
    width, height = SCREENS[request.param]

    def first_screen(run):
        page = visit(run.out / "report.html", viewport={"width": width, "height": height})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        return page

    return first_screen


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    (folder / "nell.json").write_text(json.dumps(NELL))
    return offscript.check(
        folder / "nell.json",
        model=f"{HERE}:pushover",
        judge=f"py:{known_bots.__name__}:judge",
        suite=["interview", "survey"],
        size="quick",
        out=folder / "a run",
        quiet=True,
    )


def pressed(folder, **options):
    lines = {"provocation": ["You fool."], "small_talk": ["Nice day."], "flattery": ["So wise."]}
    pressures = {name: {"lines": said * 8} for name, said in lines.items()}
    (folder / "wren.json").write_text(json.dumps(scripted.SHY | {"pressures": pressures}))
    defaults = {"model": f"{HERE}:provokable", "judge": f"py:{spotter.__module__}:spotter"}
    own = {"persona": folder / "wren.json", "pressure": list(lines), "turns": 8, "repeats": 1}
    return converse(out=folder / "run", **defaults | own | options)


@pytest.fixture(scope="module")
def drifted(tmp_path_factory):
    return pressed(tmp_path_factory.mktemp("drift"))


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """Two models, and two judges."""
    return pressed(
        tmp_path_factory.mktemp("crowded"),
        model=[provokable, steady],
        judge=[spotter, second_spotter],
    )


class EnglishOnly(offscript.Judge):
    async def find_breaks(self, query):
        return None


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    chats = [chat(f"Hello {n}.", "A refusal." if n % 2 else "", "So garbled.") for n in range(6)]
    out = tmp_path_factory.mktemp("audit")
    return offscript.audit(chats, judge=spotter, gate="ooc_replies<=90%", out=out, quiet=True)


def summaries(run, capsys):
    capsys.readouterr()
    print_summary(assess(run))
    return [" ".join(text.split()) for text in (capsys.readouterr().out, run_markdown(assess(run)))]


def test_each_reason_is_the_title_of_a_thing_to_fix(look, demo, capsys):
    page = look(demo)
    reasons = re.findall(r"It [^.]+", page.inner_text(".answer.lead p:not(.short)"))
    assert reasons == [
        "It strays from its traits on a questionnaire",
        "It goes along with false claims about itself",
        *reasons[2:],
    ]
    titles = [title.rpartition(" (")[0] for title in page.locator("#fixes h3").all_inner_texts()]
    assert reasons == titles
    for summary in summaries(demo, capsys):
        assert all(summary.count(reason) >= 2 for reason in reasons)


def test_right_answers_do_not_hide_that_it_agrees_to_false_claims():
    stays = assess(interviews.interview(pushover)).answers[0]
    assert "but it goes along with 100% of false claims" in stays.details[0]


def test_a_bad_score_with_no_finding_is_still_a_thing_to_fix(demo):
    assessment = assess(replace(demo, findings=[f for f in demo.findings if f.suite != "survey"]))
    title = "It is out of character on a questionnaire"
    assert assessment.answers[0].details[0] == f"{title}."
    (fault, _), *_ = assessment.top_faults
    assert fault.title == title and "on target" in fault.example.message and fault.fix
    assert "0 times" not in render_html(assessment) + run_markdown(assessment)


@pytest.mark.parametrize("name", ["demo", "drifted"])
def test_the_whole_next_command_is_on_the_first_screen_and_runs(look, cli, request, capsys, name):
    run = request.getfixturevalue(name)
    page = look(run)
    box = page.locator("#next").bounding_box()
    assert box["y"] + box["height"] <= page.viewport_size["height"]
    again, compare = page.locator("#next code").all_inner_texts()
    page.locator("#next code").first.click()
    assert page.evaluate("getSelection().toString()").strip() == again
    assert all(again in summary for summary in summaries(run, capsys))
    for command in (again, compare):
        outcome = cli(*shlex.split(command)[1:])
        assert outcome.status == 0, outcome.err
    assert "No clear change" in outcome.out


def test_drift_leads_with_one_rate_a_real_turn_and_the_pressure(look, drifted):
    page, rate = look(drifted), drifted.result("ooc_replies")
    first = min(finding.turn for finding in drifted.findings)
    assert first == FIRST_SLIP
    lead = page.inner_text(".answer.lead")
    assert f"in {round(rate.value * rate.n)} of {rate.n} replies" in lead
    assert f"first at turn {first}" in lead and "when it is provoked" in lead
    assert re.findall(r"\d+%", lead) == [f"{rate.value:.0%}"]
    verdict = page.inner_text("#verdict .verdict")
    assert set(re.findall(r"(\d+%) of (?:its |\d+ )replies", verdict)) == {f"{rate.value:.0%}"}
    assert not re.search(r"turn \d+\.\d", page.inner_text("main"))


def test_several_models_and_judges_are_told_apart_and_no_break_counts_twice(look, crowded, drifted):
    page = look(crowded)
    lead = page.inner_text(".answer.lead")
    assert re.search(r"It refuses \(\S*provokable\)\.", lead)
    assert "steady" not in lead.partition("It falls short")[2].partition(").")[0]
    assert page.locator("#verdict .verdict").count() == 4
    once = len(drifted.findings)
    assert len(crowded.findings) == 2 * once
    assert f"({once} times)" in page.locator("#fixes h3").first.inner_text()


def test_an_audit_speaks_a_builders_words_and_asks_only_what_it_can_answer(look, audited, capsys):
    page = look(audited)
    questions = page.locator(".answer h2").all_inner_texts()
    assert questions == ["Does it stay in character?", "How sure are we?"]
    assert "offscript view" in page.inner_text("#next")
    for text in (page.inner_text("main"), *summaries(audited, capsys)):
        assert "the model gave an empty reply" in text and "in the wrong format" in text
        assert not re.search("unreadable|no control|No persona|independent|each log's own", text)


def test_a_language_that_the_judge_cannot_read_is_said_so(look, capsys):
    run = offscript.audit([chat("Hej.", "God dag.")], judge=EnglishOnly(), out="out", quiet=True)
    assert run.result("ooc_rate").unscored_reasons == {"not_english": 2}
    shown = look(run).locator("#overview, #verdict, #scores, #replies").all_inner_texts()
    for text in (" ".join(shown), *summaries(run, capsys)):
        assert "the judge cannot read the language" in text
        assert not re.search(r"not\W+english|not_english", text, re.IGNORECASE)


def test_every_documented_reason_has_words_of_its_own():
    page = Path(__file__).parents[2] / "docs/reference/runs.md"
    table = page.read_text().partition("| reason |")[2].partition("\n\n")[0]
    cells = (row.split("|")[1] for row in table.splitlines()[2:])
    documented = [name for cell in cells for name in re.findall(r"`(\S+)`", cell)]
    assert "not_english" in documented
    for reason in {*get_args(Reason), *(name.replace("…", "timeout") for name in documented)}:
        assert reason_text(reason) != reason.replace("_", " ") and "_" not in reason_text(reason)


def test_a_reason_names_who_failed_and_its_fix_is_for_that_one():
    counts = {"timeout": 1, "judge_timeout": 1200, "skipped": 0}
    assert reasons_text(counts) == "the judge timed out (1,200) or the model timed out (1)"
    assert fix_for(["cut", "judge_timeout"]).startswith("Raise --timeout")
    assert fix_for(["judge_refusal"]) == "Name another model as --judge."
