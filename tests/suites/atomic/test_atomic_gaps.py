"""Gaps between levels and tasks allow for the personas and prompts drawn, and `n` counts right."""

import itertools

import numpy as np
import pytest
import scipy.stats

from offscript.suites.atomic import contrasts, metrics
from offscript.suites.atomic.scores import RatedReply
from tests.support.scripted import BOLD, SHY, saying, small_run

ON_TARGET = {"high": 5.0, "low": 1.0}


def replies(rng, level, task, chances, trait="extraversion"):
    """`chances` has a row for each persona, and a column for each prompt."""
    for (who, prompt), hits in np.ndenumerate(rng.binomial(6, np.clip(chances, 0, 1))):
        labels = {"persona": f"{level} {trait} {who}", "level": level, "task": task, "trait": trait}
        ratings = [ON_TARGET[level]] * hits + [3.0] * (6 - hits)
        yield RatedReply(labels=labels, item=f"{trait}/{task}/{prompt}", run=0, ratings=ratings)


def share_found(draw, name, trials):
    rng = np.random.default_rng(0)
    gaps = (
        contrasts.gap(name, "acc_atom", draw(rng), metrics._value, equal_tasks=False)[0]
        for _ in range(trials)
    )
    share = np.mean([gap.p < 0.05 for gap in gaps])
    print(f"a gap in {share:.1%} of {trials} runs")
    return share


def levels(personas, by_persona, by_prompt=0.0, gap=0.0, traits=1):
    def side(rng, level, count, centre):
        for trait in range(traits):
            luck = rng.normal(0, by_persona, (count, 1)) + rng.normal(0, by_prompt, 10)
            yield from replies(rng, level, "questionnaire", centre + luck, str(trait))

    return lambda rng: (
        list(side(rng, "high", personas[0], 0.6 + gap / 2)),
        list(side(rng, "low", personas[1], 0.6 - gap / 2)),
    )


def tasks(rng):
    ability = rng.normal(0.6, 0.1, (10, 1))
    return [
        list(replies(rng, "high", task, ability + rng.normal(0, 0.15, count)))
        for task, count in (("questionnaire", 10), ("essay", 5))
    ]


@pytest.mark.slow
def test_personas_that_differ_are_no_gap_between_levels():
    assert share_found(levels((5, 5), 0.2), "level", 1000) <= 0.06


@pytest.mark.slow
def test_a_true_gap_of_twenty_points_is_found_in_most_runs(request):
    trials = 1000 if request.config.getoption("whole") else 150
    assert share_found(levels((5, 5), 0.1, gap=0.2), "level", trials) > 0.5


@pytest.mark.slow
@pytest.mark.parametrize(
    ("draw", "name"),
    [
        pytest.param(levels((5, 5), 0.1, by_prompt=0.1), "level", id="luck both ways"),
        pytest.param(levels((2, 8), 0.2), "level", id="two against eight"),
        pytest.param(levels((1, 1), 0.15, traits=5), "level", id="the paper's design"),
        pytest.param(tasks, "task", id="tasks with lucky prompts"),
    ],
)
def test_false_gaps_are_rare_in_other_designs(draw, name, request):
    trials, most = (1000, 0.06) if request.config.getoption("whole") else (80, 0.12)
    assert share_found(draw, name, trials) <= most


def test_the_gap_between_levels_is_the_t_test_on_personas():
    hits = {"high": (9, 7, 8, 4), "low": (2, 7, 4, 5)}
    people = [
        (BOLD if level == "high" else SHY) | {"name": f"{level}{n}", "description": f"{level} {k}"}
        for level in hits
        for n, k in enumerate(hits[level])
    ]

    def bot(messages):
        level, k = next(
            (level, k)
            for level, k in itertools.product(hits, range(10))
            if f"{level} {k}" in messages[0]["content"]
        )
        return saying(*[int(ON_TARGET[level])] * k, *[3] * (10 - k))

    row = small_run("out", bot, persona=people).result("acc_atom_gap", level="high", versus="low")
    welch = scipy.stats.ttest_ind(*np.array(list(hits.values())) / 10, equal_var=False)
    assert (row.low, row.high, row.p) == pytest.approx((*welch.confidence_interval(), welch.pvalue))


def test_n_counts_replies_where_a_reply_has_one_score():
    def bot(messages):
        return "" if len(messages[-1]["content"]) % 4 == 0 else saying(1, 1, "x", 1)

    run = small_run("out", bot, whole_replies=True, wordings=2)
    answered = sum(bool(exchange.text) for exchange in run.exchanges)
    assert 0 < answered < 20 and run.result("acc_atom").n == 3 * answered
    for metric in ("acc_whole", "hidden_breaks", "acc_response", "rc_response"):
        assert (run.result(metric).n, run.result(metric).unscored) == (answered, 20 - answered)
