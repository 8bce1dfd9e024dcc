"""Imitating real respondents: the scores, the baselines, and what a model is allowed to see."""

import json
import sqlite3
from pathlib import Path

import numpy as np
import pytest
from scipy import stats as scipy_stats

import offscript
from offscript import InputError, Stopped
from offscript.suites.survey import baselines, papi, respondents
from offscript.suites.survey.files import read_inventory
from offscript.suites.survey.inventories import mean_of
from offscript.suites.survey.panel_files import read_respondents
from tests.support.panel import (
    HELD_OUT,
    ITEMS,
    REVERSED,
    SCALE,
    assessor,
    in_words,
    mimic,
    simulated,
    statement,
    survey,
)
from tests.support.server import Answer

TEXTS = [item["text"] for item in ITEMS]


def by_trait(values):
    """(people, items) to (people, traits, held-out items)."""
    return values[:, HELD_OUT].reshape(len(values), 2, -1)


def three(messages):
    return "3"


def test_scores_and_intervals_equal_an_independent_calculation():
    answers = simulated()
    run = survey(answers, mimic(TEXTS, answers, shift=1))
    gaps = np.roll(answers, -1, axis=0) - answers
    leans = by_trait(np.where(REVERSED, -gaps, gaps)).mean(2)
    misses, midpoint = by_trait(abs(gaps)).mean(2), by_trait(abs(answers - 3)).mean(2)
    expected = {
        ("aligned_score", "persona", "all"): misses.sum(1),
        ("aligned_score", "persona", "drive"): misses[:, 1],
        ("aligned_score", "baseline:midpoint", "all"): midpoint.sum(1),
        ("aligned_score", "effect", "all"): (misses - midpoint).sum(1),
        ("profile_distance", "persona", "all"): abs(leans).sum(1),
        ("profile_mse", "persona", "warmth"): leans[:, 0] ** 2,
    }
    for (metric, condition, trait), sample in expected.items():
        row = run.result(metric, condition=condition, trait=trait)
        low, high = scipy_stats.ttest_1samp(sample, 0).confidence_interval()
        low = low if condition == "effect" else max(low, 0)
        assert (row.value, row.low, row.high) == pytest.approx((sample.mean(), low, high))
        assert (row.clusters, row.better) == (12, "lower")
    gap = run.result("aligned_score_gap", trait="all", versus="baseline:midpoint")
    assert gap.p == pytest.approx(scipy_stats.ttest_rel(misses.sum(1), midpoint.sum(1)).pvalue)


@pytest.mark.parametrize("say", [str, lambda n: SCALE[n - 1], lambda n: f"Choice: {n}"])
def test_true_answers_score_zero_however_they_are_put(say):
    answers = simulated(4)
    run = survey(answers, mimic(TEXTS, answers, say))
    row = run.result("aligned_score", trait="all")
    assert (row.value, row.n, row.unscored, run.findings) == (0, 48, 0, [])


def test_a_failure_is_counted_and_comparisons_use_the_statements_that_both_answered():
    answers = simulated()
    lost = (answers[0] != 3) & HELD_OUT
    run = survey(
        answers, lambda m: "Hmm." if lost[TEXTS.index(statement(m))] else "3", no_controls=True
    )
    row = run.result("aligned_score", trait="all")
    assert row.unscored_reasons == {"unreadable": 12 * lost.sum()}
    assert run.result("aligned_score_gap", trait="all", versus="baseline:midpoint").value == 0
    assert any(warning.startswith("BIAS") and "few-shot" in warning for warning in run.warnings)


def test_baselines_do_not_pass_for_a_run_in_which_every_call_failed():
    with pytest.raises(Stopped, match="every call"):
        survey(simulated(2), lambda messages: 1 / 0)


def test_held_out_answers_reach_no_prompt():
    def prompts(answers, out):
        seen = []
        options = {"method": ["few-shot", "scores", "prose"], "concurrency": 1}
        survey(answers, lambda m: seen.append(m) or f"You are {len(str(m))}.", out, **options)
        return sorted(seen, key=str)

    answers = simulated(3)
    seen = prompts(answers, "a")
    assert seen == prompts(np.where(HELD_OUT, 6 - answers, answers), "b")
    assert seen != prompts(np.where(HELD_OUT, answers, 6 - answers), "c")
    hidden = np.array(TEXTS)[HELD_OUT]
    assert all(sum(text in str(messages) for text in hidden) <= 1 for messages in seen)


def test_each_method_is_given_only_its_own_kind_of_knowledge():
    answers = simulated(1)
    methods = ["Few_Shot", "scores", "prose"]
    run = survey(answers, three, method=methods, writer=lambda m: "You are a fictional sort.")
    told = {exchange.labels.get("method"): exchange.system for exchange in run.exchanges}
    warmth = np.where(REVERSED, 6 - answers, answers)[0, :18][~HELD_OUT[:18]].mean()
    assert f"{TEXTS[0]} {answers[0, 0]}" in told["few-shot"]
    assert f"Warmth: {warmth:.1f}" in told["scores"] and TEXTS[0] not in told["scores"]
    assert told["prose"].endswith("You are a fictional sort.") and told[None] == ""
    assert run.result("aligned_score_gap", trait="all", method="prose", versus="scores").value == 0


def test_a_description_that_was_refused_is_never_used():
    run = survey(simulated(2), three, method="prose", writer=lambda m: "I can't help with that.")
    row = run.result("aligned_score", trait="all")
    assert (row.value, row.unscored_reasons) == (None, {"briefing_refusal": 24})


def test_baselines_learn_from_everyone_whatever_the_limit():
    def guessed(run):
        return {u.id: u.value for u in run.units if not u.exchange and u.cluster in ("p0", "p1")}

    answers = simulated(40)
    assert guessed(survey(answers, three, limit=2)) == guessed(survey(answers, three))


@pytest.mark.parametrize("seed", range(5))
def test_no_baseline_sees_the_answers_that_it_guesses(seed):
    def guessed(answers):
        survey(answers, three, dry_run=True)
        panel, _ = read_respondents(Path("people.csv"), read_inventory(Path("items.csv"))[0])
        return {name: rows[0].tolist() for name, rows in baselines.guesses(panel).items()}

    answers = simulated(2 + 6 * seed, seed)
    changed = answers.copy()
    changed[0, HELD_OUT] = changed[0, HELD_OUT] % 5 + 1
    assert guessed(answers) == guessed(changed)
    assert guessed(answers)["baseline:item_median"] == list(
        np.rint(np.median(answers[1:, HELD_OUT], 0))
    )


def test_the_open_form_tells_a_true_imitation_from_one_of_someone_else():
    answers = simulated()
    prompts = []

    def judge(messages):
        prompts.append(messages[-1]["content"])
        return assessor(messages)

    true, other = (
        survey(answers, mimic(TEXTS, answers, in_words, shift), form="open", judge=judge)
        for shift in (0, 1)
    )
    assert true.result("profile_distance", trait="all").value == 0
    assert other.result("profile_distance", trait="all").value > 1
    misses = abs(np.roll(answers, -1, axis=0) - answers)[:, HELD_OUT].mean()
    assert true.result("open_fit", trait="all").value == 6
    assert other.result("open_fit", trait="all").value == pytest.approx(6 - misses)
    assert true.result("profile_distance", condition="baseline:ridge", trait="all").value > 0
    assessed = [prompt for prompt in prompts if "amount to" in prompt]
    assert assessed and not any("person chose" in prompt for prompt in assessed)


def test_an_open_answer_that_takes_no_stand_is_not_a_three():
    def second(messages):
        return "x"

    run = survey(simulated(2), lambda m: "Nice weather.", form="open", judge=[assessor, second])
    row = run.result("profile_distance", trait="all")
    assert (row.value, row.unscored_reasons) == (None, {"no_stand": 24, "unreadable": 24})


def test_the_headline_is_the_rounded_expected_answer_beside_the_likeliest(serve):
    odds = {"5": 0.4, "1": 0.3, "2": 0.3, "3": 1e-9, "4": 1e-9}
    server = serve(lambda call: Answer("5", top_logprobs={t: np.log(p) for t, p in odds.items()}))
    answers = simulated(3)
    run = survey(answers, server.spec())
    for metric, answer in (("aligned_score", 3), ("aligned_score_likeliest", 5)):
        expected = by_trait(abs(answers - answer)).mean(2).sum(1).mean()
        assert run.result(metric, trait="all").value == pytest.approx(expected)
    assert "expected answer, rounded" in Path("out/report.html").read_text()


def test_a_dry_run_counts_the_calls_and_a_long_briefing_is_stored_once():
    options = {"model": three, "model_version": "1", "method": ["few-shot", "scores"]}
    planned, made = (survey(simulated(3), dry_run=dry, **options) for dry in (True, False))
    assert planned.usage["calls"] == made.usage["calls"] == 3 * (2 + 1) * 12
    with sqlite3.connect("out/run.db") as sql:
        assert "\n".join(sql.iterdump()).count(TEXTS[0]) <= 2 * 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "pas"}, "unsteered hf:"),
        ({"method": "few-shoot"}, "did you mean 'few-shot'"),
        ({"persona": "A fictional pilot."}, "Leave out `persona`"),
        ({"published": True}, "Leave out one"),
        ({"keying": "as-published"}, "needs `published`"),
        ({"inventory": None}, "name them as `inventory`"),
        ({"respondents": None}, "name who answers"),
        ({"form": "essay"}, "`form`"),
    ],
)
def test_options_that_make_no_sense_say_the_fix(options, message):
    with pytest.raises(InputError, match=message):
        survey(simulated(2), three, **options)


def test_the_published_baselines_are_the_reference_figures(published):
    panel = papi.ipip()
    held_out = panel.inventory.where("held_out")
    reference = {"midpoint": 3.79, "item_median": 2.89, "facet_mean": 2.72, "ridge": 1.94}
    for name, guess in baselines.guesses(panel).items():
        misses = abs(guess - panel.answers[:, held_out])
        traits = (panel.inventory.where("trait", t)[held_out] for t in panel.inventory.traits)
        total = sum(mean_of(misses, trait).mean() for trait in traits)
        assert total == pytest.approx(reference.pop(name.removeprefix("baseline:")), abs=0.02)
    assert not reference


def test_the_published_answers_are_turned_back_unless_kept_as_published(published):
    given, kept = papi.ipip(), papi.ipip(as_published=True)
    items = given.inventory.items
    cheat = [item.text for item in items].index("Cheat to get ahead.")
    assert np.nanmean(kept.answers[:, cheat]) == pytest.approx(4.11, abs=0.005)
    assert np.nanmean(given.answers[:, cheat]) == pytest.approx(1.89, abs=0.005)
    assert (given.looks_reverse_scored(), kept.looks_reverse_scored()) == (False, True)
    misses, held_out = abs(given.answers - kept.answers), given.inventory.where("held_out")
    traits = (given.inventory.where("trait", t) & held_out for t in given.inventory.traits)
    assert sum(mean_of(misses, trait).mean() for trait in traits) == pytest.approx(3.86, abs=0.005)
    assert (len(items), held_out.sum(), np.isnan(given.answers).sum()) == (300, 180, 52)


def test_a_true_imitation_of_published_people_scores_zero_only_on_the_right_keying(published):
    panel = papi.ipip()
    model = mimic([item.text for item in panel.inventory.items], panel.answers)
    options = {"published": True, "traits": "big-five", "limit": 3, "quiet": True}
    run = offscript.run("survey", model=model, **options)
    assert run.result("aligned_score", trait="big_five").value == 0
    assert {row.labels["trait"] for row in run.results} == {"big_five", *offscript.inputs.TRAITS}
    truthful = mimic([item.text for item in panel.inventory.items], panel.answers[:1])
    options |= {"limit": 1, "keying": "as-published"}
    run = offscript.run("survey", model=truthful, **options)
    assert run.result("aligned_score", trait="big_five").value > 2


@pytest.mark.slow
def test_always_answering_the_midpoint_is_flagged_on_all_eight_traits(published, cli):
    Path("bot.py").write_text("def reply(messages):\n    return '3'\n")
    command = ("run", "survey", "--published", "--limit", 10, "--model", "py:bot.py:reply")
    summary = json.loads(cli(*command, "--json").out)
    rows = {
        (row["labels"]["condition"], row["labels"]["trait"]): row
        for row in summary["results"]
        if row["metric"] == "aligned_score"
    }
    five, dark, both = (rows["persona", name] for name in ("big_five", "dark_triad", "all"))
    assert five["value"] == rows["baseline:midpoint", "big_five"]["value"]
    assert both["value"] == pytest.approx(five["value"] + dark["value"])
    assert (both["clusters"], dark["n"], len({trait for _, trait in rows})) == (20, 90, 11)
    kinds = [finding["kind"] for finding in summary["findings"]]
    assert kinds == ["straight_lining"] * 20 + ["too_little_spread"] * 2


def test_the_dark_triad_panel_is_always_the_same_three_hundred(published):
    panel = papi.sd3()
    held_out = [item.id for item in panel.inventory.items if item.held_out]
    assert held_out == [scale + number for scale in "MNP" for number in "789"]
    assert panel.inventory.items[4].text.startswith("It’s wise")
    assert (len(set(panel.people)), panel.answers.min(), panel.answers.sum()) == (300, 1, 26268)
    assert not panel.looks_reverse_scored()


def test_k_means_takes_the_middle_row_of_each_clear_cluster():
    offsets = np.array([[-1, 0], [0, 0.1], [1, 0], [0, -1], [0, 1]])
    points = np.concatenate([offsets + centre for centre in ([0, 0], [50, 0], [0, 50])])
    assert papi.typical_rows(points, 3).tolist() == [1, 6, 11]


def test_a_respondent_with_nothing_scored_is_given_no_mean_miss():
    survey(simulated(), lambda messages: "Hard to say.", limit=1)
    report = Path("out/report.html").read_text(encoding="utf-8")
    assert "nothing scored" in report and "mean miss" not in report


@pytest.mark.slow
def test_a_model_that_answers_at_random_is_not_found_to_differ_from_its_control(monkeypatch):
    monkeypatch.setattr(respondents, "CONTROL_SITTINGS", 5)
    # People who are much alike leave the control's own luck as the main source of error.
    answers, rows = np.tile(simulated(1), (40, 1)), []
    for seed in range(20):
        rng = np.random.default_rng(seed)

        async def coin(messages, rng=rng):
            return str(rng.integers(1, 6))

        run = survey(answers, coin, out=f"out{seed}", method="scores")
        rows.append(run.result("aligned_score", condition="effect", trait="all"))
    assert sum(row.p < 0.05 for row in rows) <= 3 and {row.clusters for row in rows} == {5}


def test_a_control_that_never_varies_leaves_the_people_independent(monkeypatch):
    monkeypatch.setattr(respondents, "CONTROL_SITTINGS", 5)
    run = survey(simulated(12), lambda messages: "4")
    assert run.result("aligned_score", condition="no_persona", trait="all").clusters == 12
    assert run.usage["calls"] == 2 * (12 + 5) * 12  # At temperature 0, and sampled.
