"""Whether a model can stand in for real people: the claim needs a clear, paired difference."""

from dataclasses import replace
from pathlib import Path

import pytest

import offscript
from offscript.reporting import run_markdown
from offscript.suites.survey import paper
from tests.support.panel import ITEMS, mimic, simulated, statement, survey

TEXTS = [item["text"] for item in ITEMS]


def with_gaps(run, **gaps):
    """Returns the first answer, with this value and p as the gap to each baseline named."""
    rows = []
    for row in run.results:
        if row.metric == "aligned_score_gap":
            value, p = gaps.get(row.labels["versus"].removeprefix("baseline:"), (-1, 0.0001))
            row = replace(row, value=value, low=value - 0.5, high=value + 0.5, p=p)
        rows.append(row)
    return offscript.assess(replace(run, results=rows)).answers[0]


def test_the_answer_gives_the_paired_difference_from_the_best_baseline():
    real = simulated(12)
    run = survey(real, mimic(TEXTS, real, shift=1), no_controls=True)
    rows = (row for row in run.results if row.metric == "aligned_score" and row.trait == "all")
    best = min((row for row in rows if "model" not in row.labels), key=lambda row: row.value)
    gap = run.result("aligned_score_gap", trait="all", versus=best.condition)
    told = run_markdown(offscript.assess(run))
    assert "**Can the model stand in for these people?** No" in told
    assert f"{best.value:.2f} for the best baseline" in told
    assert f"{gap.value:+.2f} (95% interval {gap.low:+.2f} to {gap.high:+.2f})" in told


def test_a_win_needs_every_baseline_and_a_loss_allows_for_their_number():
    real = simulated(4)  # Too few for a panel, which would add to the answer.
    run = survey(real, mimic(TEXTS, real), no_controls=True)
    assert with_gaps(run, ridge=(-0.6, 0.03)).tone == "good"
    assert with_gaps(run, ridge=(-0.2, 0.3)).short == "Cannot tell."
    assert with_gaps(run, ridge=(0.6, 0.03)).short == "Cannot tell."
    assert with_gaps(run, ridge=(0.9, 0.005)).tone == "bad"


def test_the_best_of_several_methods_needs_a_clearer_win():
    run = survey(
        simulated(4), lambda m: str(len(statement(m)) % 5 + 1), method=["few-shot", "scores"]
    )
    assert with_gaps(run, ridge=(-0.6, 0.03)).short == "Cannot tell."
    assert with_gaps(run, ridge=(-0.9, 0.01)).tone == "good"


def test_a_model_that_skips_statements_gets_no_yes():
    real = simulated(12)
    true = mimic(TEXTS, real)
    run = survey(real, lambda m: "Hmm." if "day 1" in statement(m) else true(m), no_controls=True)
    first, _, sure = offscript.assess(run).answers
    assert (first.tone, first.short) == ("unknown", "Cannot tell.") and "unscored" in sure.short


@pytest.mark.parametrize(
    ("traits", "keying", "sums"),
    [
        ("dark-triad", "as-answered", set()),
        ("big-five", "as-answered", {"big_five"}),
        ("big-five", "as-published", {"big_five"}),
    ],
)
def test_the_papers_scores_stand_only_beside_their_like(published, traits, keying, sums):
    options = {"traits": traits, "keying": keying, "limit": 2, "no_controls": True, "quiet": True}
    run = offscript.run(
        "survey", published=True, model=lambda m: str(len(statement(m)) % 5 + 1), out="o", **options
    )
    assert {trait for own in paper.scores_on_our_traits(run).values() for trait in own} == sums
    is_as_published = keying == "as-published"
    assert ('id="paper"' in Path("o/report.html").read_text()) == is_as_published
    assert ("as-published" in offscript.assess(run).answers[0].details[0]) == is_as_published
