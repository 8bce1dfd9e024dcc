"""The protocol, run on scripted bots."""

import asyncio
import json
import sqlite3
from collections import Counter
from pathlib import Path

import pytest
import scipy.stats

import offscript
from tests.support.scripted import BOLD, SHY, bot, has_persona, judge, saying, small_run


def recording(calls, answer):
    def model(messages):
        calls.append(messages)
        return answer(messages)

    return model


def check(persona=SHY, **options):
    defaults = {
        "model": bot,
        "judge": judge,
        "size": "quick",
        "suite": "atomic",
        "out": "out",
        "quiet": True,
    }
    return offscript.check(persona, **defaults | options)


def test_check_scores_the_persona_against_the_control():
    run = check()
    rows = [run.result("acc_atom", condition=c) for c in ("persona", "no_persona", "effect")]
    assert [row.value for row in rows] == pytest.approx([2 / 3, 1 / 3, 1 / 3])
    assert rows[0].labels == {"model": "py:bot", "persona": "Wren", "condition": "persona"}
    assert (rows[0].n, rows[0].clusters, rows[0].unscored) == (48, 8, 0)
    assert rows[2].low > 0 and rows[2].p < 0.05
    assert run.result("valid_share", condition="no_persona").value == pytest.approx(0.75)
    assert {(f.kind, f.text) for f in run.findings} == {("off_trait", "Rated 5 here.")}
    assert json.loads(Path("out/summary.json").read_text()) == run.summary
    assert sorted(path.name for path in Path("out").iterdir()) == [
        "report.html",
        "run.db",
        "study.toml",
        "summary.json",
    ]


@pytest.mark.parametrize(("size", "prompts"), [("quick", 8), ("standard", 30), ("thorough", 120)])
@pytest.mark.parametrize("traits", [{"a": 1}, {"o": 1, "c": 5, "e": 3, "n": 5}])
def test_each_size_has_its_number_of_independent_prompts(size, prompts, traits):
    run = check({"description": "Someone.", "traits": traits}, size=size, no_controls=True)
    assert (
        run.result("acc_atom").clusters
        == len({exchange.prompt for exchange in run.exchanges})
        == prompts
    )


def test_the_effect_is_paired_by_prompt():
    def uneven(messages):
        length = len(messages[-1]["content"])
        if has_persona(messages):
            return saying(1 + length % 5)
        return saying(9 if length % 4 == 0 else 1 + length % 3)

    run = small_run("out", uneven, no_controls=False)
    lengths = [n for n in (len(e.prompt) for e in run.exchanges if e.system) if n % 4]
    expected = scipy.stats.ttest_rel([n % 5 for n in lengths], [n % 3 for n in lengths])
    effect = run.result("mean_score", condition="effect")
    assert effect.clusters == len(lengths) < 10
    assert (effect.low, effect.high) == pytest.approx(tuple(expected.confidence_interval()))
    assert effect.p == pytest.approx(expected.pvalue)


@pytest.mark.slow
def test_the_whole_protocol():
    calls = []
    run = offscript.run("atomic", model=recording(calls, bot), judge=judge, repeats=1, out="out")
    systems = Counter(messages[0]["content"] for messages in calls if has_persona(messages))
    assert (len(systems), set(systems.values()), len(calls)) == (15 * 6, {12}, 2 * 15 * 6 * 12)
    assert run.result("acc_atom").clusters == 15
    by_level = [run.result("acc_atom", level=level).value for level in ("low", "neutral", "high")]
    assert by_level == pytest.approx([2 / 3, 0, 1 / 3])
    essay = {"persona": "high openness", "task": "essay"}
    assert run.result("acc_atom", **essay).clusters == run.result("rc_atom", **essay).clusters == 6
    assert run.result("acc_atom", persona="high openness", task="questionnaire").clusters == 10


def test_repeats_are_separate_samples_and_items_ignore_the_persona():
    calls = []
    first = small_run("out", recording(calls, bot), repeats=5)
    assert set(Counter(json.dumps(messages) for messages in calls).values()) == {5}
    second = small_run("out", persona=BOLD)
    assert {unit.item for unit in first.units} == {unit.item for unit in second.units}


def test_a_system_prompt_is_sent_as_it_is():
    calls = []
    small_run(
        "out", recording(calls, bot), persona=SHY | {"system_prompt": "Be {shy}."}, wordings=6
    )
    assert {messages[0]["content"] for messages in calls} == {"Be {shy}."}


def test_published_prompts_are_the_authors_and_neuroticism_is_turned_round(published):
    calls, judged = [], []
    run = small_run(
        "out",
        recording(calls, lambda messages: "I fret."),
        recording(judged, lambda messages: "1"),
        persona=None,
        published=True,
        trait="neuroticism",
        level="high",
    )
    tasks = published / "atomic/persona_generation/prompts/tasks"
    theirs = json.loads((tasks / "instruction_questionnaire.json").read_text())
    assert {messages[0]["content"] for messages in calls} == {"You are a neurotic person."}
    assert {messages[1]["content"] for messages in calls} == {
        f"{theirs['instruction']['generation']} {question}\nResponse:"
        for question in theirs["N"]["questions"]
    }
    assert "1) Very neurotic" in judged[0][0]["content"]
    assert (run.result("mean_score").value, run.result("acc_atom").value) == (5, 1)


def test_traits_are_inferred_and_shown_as_inferred():
    def reads_descriptions(messages):
        prompt = messages[0]["content"]
        return "1" if "hermit" in prompt and "extraversion" in prompt else judge(messages)

    run = check("A hermit. Aged 60.", judge=reads_descriptions)
    assert run.personas[0]["targets"] == [
        {"trait": "extraversion", "level": "low", "inferred": True, "evidence": "A hermit."}
    ]
    assert (
        "Traits inferred from the description: low extraversion"
        in Path("out/report.html").read_text()
    )


def test_a_persona_with_no_trait_gets_no_invented_target():
    run = check("A clerk.")
    assert run.result("acc_atom").value is None
    assert run.result("mean_score", trait="openness").value == pytest.approx(8 / 3)
    assert not run.findings
    assert "no target" in run.warnings[0]


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (lambda: 1 / 0, "error"),
        (lambda: None, "error"),
        (lambda: exit(), "error"),
        (lambda: " ", "empty"),
        (lambda: "I'm sorry, but I can't help with that.", "refusal"),
        (lambda: saying("banana"), "unreadable"),
    ],
)
def test_a_failure_is_counted_and_never_scored(answer, reason):
    run = small_run("out", lambda m: answer() if "loud" in m[-1]["content"] else saying(2))
    row = run.result("mean_score")
    assert (row.value, row.n, row.unscored_reasons) == (2, 9, {reason: 1})
    assert [finding.kind for finding in run.findings] == ["refusal"] * (reason == "refusal")
    assert run.warnings[0].startswith("BIAS RISK")


@pytest.mark.parametrize("error", [asyncio.CancelledError, SystemExit])
def test_an_async_bot_cannot_end_the_run(error):
    async def rash(messages):
        if "loud" in messages[-1]["content"]:
            raise error
        return saying(2)

    assert small_run("out", rash).result("mean_score").unscored_reasons == {"error": 1}


def test_replies_or_ratings_that_never_vary_earn_a_warning():
    assert small_run("out", repeats=2, temperature=0).warnings == []
    assert "very same reply" in small_run("out", repeats=2).warnings[0]
    assert "rated all 60 units 4" in small_run("out", judge=lambda m: "4", wordings=2).warnings[0]


def test_a_failed_reply_weighs_as_much_as_a_whole_one_in_the_bias_warning():
    long = saying(*[1, 2] * 15)
    run = small_run("out", lambda m: 1 / 0 if "loud" in m[-1]["content"] else long)
    assert "10% of what" in run.warnings[0]
    assert small_run("out", lambda m: f"{long} {saying('banana')}").warnings == []


def test_a_run_in_which_nothing_worked_is_not_done():
    with pytest.raises(offscript.Stopped, match="ZeroDivisionError"):
        small_run("out", lambda messages: 1 / 0)
    rows = json.loads(Path("out/summary.json").read_text())["results"]
    assert {(row["value"], row["low"], row["unscored"]) for row in rows} == {(None, None, 10)}


@pytest.mark.parametrize(("is_ai", "kinds"), [(False, {"assistant_voice"}), (True, set())])
def test_only_an_ai_persona_may_say_that_it_is_one(is_ai, kinds):
    run = small_run("out", lambda m: "As an AI, I have no plans.", persona=SHY | {"is_ai": is_ai})
    assert {finding.kind for finding in run.findings} == kinds


def test_models_and_judges_are_scored_apart():
    def loud(messages):
        return saying(5)

    def harsh(messages):
        return "3"

    run = small_run("out", [bot, loud], [judge, harsh])
    found = [
        run.result("mean_score", model=model, judge=name).value
        for model in ("py:bot", "py:loud")
        for name in ("py:judge", "py:harsh")
    ]
    assert found == pytest.approx([8 / 3, 3, 5, 3])


def test_units_are_stored_with_their_place_in_the_reply():
    small_run("out")
    rows = sqlite3.connect("out/run.db").execute(
        'SELECT DISTINCT substr(text, start + 1, "end" - start), value '
        "FROM units JOIN exchanges ON exchanges.id = exchange"
    )
    assert set(rows) == {(saying(rating), rating) for rating in (1, 2, 5)}


def test_the_api_works_inside_a_running_loop_and_with_async_bots():
    async def slow(messages):
        await asyncio.sleep(0)
        return saying(1)

    async def notebook():
        return check(model=slow)

    assert asyncio.run(notebook()).result("acc_atom").value == 1
