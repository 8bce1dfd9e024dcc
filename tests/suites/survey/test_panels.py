"""A simulated panel against the real one: spread, groups, and scales of other lengths."""

import re

import numpy as np
import pytest
import scipy.stats

import offscript
from offscript import InputError
from offscript.suites.survey import papi
from tests.support.files import write_csv
from tests.support.panel import (
    HELD_OUT,
    ITEMS,
    REVERSED,
    answer_rows,
    item_rows,
    mimic,
    simulated,
    statement,
    survey,
)

TEXTS = [item["text"] for item in ITEMS]
METRICS = ("distribution_distance", "spread_ratio", "correlation_match")


def kinds(run):
    return {finding.kind for finding in run.findings}


def answering(texts, known, given):
    """Knows a person by the answers in its prompt, and gives that row of `given`."""
    rows, columns = {}, {text: place for place, text in enumerate(texts)}

    def reply(messages):
        if (system := messages[0]["content"]) not in rows:
            shown = re.findall(r"(?m)^(.+) (\d+)$", system)
            shown = [(columns[text], int(n)) for text, n in shown if text in columns]
            fits = known[:, [column for column, _ in shown]] == [n for _, n in shown]
            rows[system] = fits.sum(axis=1).argmax()
        return str(int(given[rows[system], columns[statement(messages)]]))

    return reply


def test_the_three_metrics_equal_an_independent_calculation():
    real, given = simulated(30), simulated(30, seed=1).clip(2, 5)
    run = survey(real, answering(TEXTS, real, given), no_controls=True)
    ours, theirs = given[:, HELD_OUT].T, real[:, HELD_OUT].T
    pairs = np.triu_indices(len(ours), 1)
    expected = (
        np.mean(list(map(scipy.stats.wasserstein_distance, ours, theirs))),
        ours.std(1).mean() / theirs.std(1).mean(),
        scipy.stats.pearsonr(np.corrcoef(ours)[pairs], np.corrcoef(theirs)[pairs]).statistic,
    )
    for metric, value in zip(METRICS, expected, strict=True):
        row = run.result(metric)
        assert row.value == pytest.approx(value) and row.low < value < row.high


@pytest.mark.slow
def test_on_real_respondents_clones_are_flagged_and_a_second_sample_is_not(published):
    panel = papi.sd3()
    texts, real = [item.text for item in panel.inventory.items], panel.answers
    file = published / "openpsychometrics/SD3/data.csv"
    everyone = np.loadtxt(file, delimiter="\t", skiprows=1, usecols=range(27))
    others = np.random.default_rng(0).permutation(everyone[everyone.all(1)])[: len(real)]
    options = {"published": True, "traits": "dark-triad", "no_controls": True, "quiet": True}
    clones, second = (
        offscript.run("survey", model=answering(texts, real, given), out=out, **options)
        for out, given in (("a", np.tile(np.median(real, 0), (len(real), 1))), ("b", others))
    )
    assert "too_little_spread" in kinds(clones) and clones.result("spread_ratio").value == 0
    assert "too_little_spread" not in kinds(second)
    # The published 300 are the centres of clusters, and vary a little less than a random draw.
    assert 1 < second.result("spread_ratio").value < 1.15
    for metric in ("distribution_distance", "correlation_match"):
        own, people = (
            second.result(metric, condition=c) for c in ("persona", "baseline:second_sample")
        )
        assert own.low < people.high and people.low < own.high
    told = [
        offscript.assess(simulated).verdicts["survey"][0].headline for simulated in (clones, second)
    ]
    assert "too little spread" in told[0] and "cannot be told from a second sample" in told[1]


@pytest.mark.parametrize(
    ("gap", "expected"), [(0, {"flattens_gap"}), (2, set()), (4, {"exaggerates_gap"})]
)
def test_a_gap_between_groups_is_held_to_that_among_real_people(gap, expected):
    is_north = np.arange(40) % 2 == 0
    keyed = np.where(is_north, 4, 2)[:, None] + np.random.default_rng(0).integers(-1, 2, (40, 36))
    header, *rows = answer_rows(np.where(REVERSED, 6 - keyed, keyed))
    homes = np.where(is_north, "North", "South")
    rows = [[*header, "Region"], *([*row, home] for row, home in zip(rows, homes, strict=True))]
    prompts = []

    def stereotype(messages):
        prompts.append(messages[0]["content"])
        level = 3 + gap // 2 * (1 if "North" in messages[0]["content"] else -1)
        return str(6 - level if "show no" in statement(messages) else level)

    options = {"method": "demographics", "demographics": "region", "no_controls": True}
    run = survey(keyed, stereotype, respondents=write_csv("groups.csv", rows), **options)
    assert kinds(run) - {"too_little_spread", "straight_lining"} == expected
    assert abs(run.result("group_gap", trait="drive").value) == gap
    people = run.result("group_gap", trait="drive", condition="real_people").value
    scores = keyed[:, 18:][:, HELD_OUT[18:]].mean(1)
    assert abs(people) == pytest.approx(scores[is_north].mean() - scores[~is_north].mean())
    assert not any("I show" in prompt for prompt in prompts)  # It is given no known answer.


@pytest.mark.parametrize(("low", "high"), [(1, 2), (0, 1), (1, 4), (1, 7), (0, 10), (1, 11)])
def test_a_scale_of_any_length_is_asked_and_reversed_within_its_ends(low, high):
    real = np.random.default_rng(0).integers(low, high + 1, (12, 36))
    options = {"scale": f"{low}-{high}", "no_controls": True}
    true = survey(real, answering(TEXTS, real, real), **options)
    row = true.result("aligned_score", trait="all")
    assert (row.value, row.unscored) == (0, 0)
    top = survey(real, lambda messages: str(high), out="top", **options)
    misses = (high - real)[:, HELD_OUT].reshape(12, 2, -1).mean(2).sum(1).mean()
    assert top.result("aligned_score", trait="all").value == pytest.approx(misses)


def test_a_scale_is_seen_in_the_answers_and_one_too_long_is_refused():
    real = np.random.default_rng(0).integers(1, 8, (12, 36))
    assert (
        survey(real, answering(TEXTS, real, real), no_controls=True)
        .result("aligned_score", trait="all")
        .value
        == 0
    )
    with pytest.raises(InputError, match="2 to 11 points"):
        survey(real, mimic(TEXTS, real), scale="1-12")


def test_a_persona_can_aim_at_any_trait_of_the_inventory():
    persona = {"description": "A fictional striver.", "traits": {"Drive": "high", "warmth": "low"}}

    def eager(messages):
        return "1" if "show no" in statement(messages) else "7"

    files = {"inventory": write_csv("items.csv", item_rows()), "scale": 7}
    run = offscript.run("survey", persona=persona, model=eager, quiet=True, **files)
    assert {finding.labels["trait"] for finding in run.findings if finding.kind == "off_trait"} == {
        "warmth"
    }


def test_none_is_a_group_stray_text_spoils_no_ages_and_many_zeros_are_told_of():
    real = np.random.default_rng(0).integers(0, 6, (24, 36))
    header, *rows = answer_rows(real)
    rows = [[*row, n or "Not said", ("None", "Quaker")[n % 2]] for n, row in enumerate(rows)]
    people = write_csv("groups.csv", [[*header, "Age", "Religion"], *rows])
    run = survey(real, lambda messages: "3", respondents=people, no_controls=True)
    assert {row.labels["by"] for row in run.results if "by" in row.labels} == {"age", "religion"}
    assert any("zeros were taken for no answer" in warning for warning in run.warnings)
