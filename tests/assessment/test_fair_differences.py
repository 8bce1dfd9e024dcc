"""Effects, gaps and regressions where luck, ceilings and losses could mislead."""

import csv
import itertools
import zlib

import numpy as np
import pytest
import scipy.stats

import offscript
from offscript import stats
from offscript.assessment import assess, comparing
from offscript.assessment.leaderboard import leaderboard
from offscript.assessment.pairing import Pair
from offscript.runs import Unit
from offscript.suites.atomic import metrics as atomic
from offscript.suites.conversations import rates
from offscript.suites.scenarios import metrics as scenarios
from offscript.suites.scenarios.files import TASKS
from tests.support.scripted import SHY, has_persona, saying, small_run

MANY = [SHY | {"name": f"Wren {n}", "description": f"Fictional hermit {n}."} for n in range(20)]


def lot(*things):
    return zlib.crc32(repr(things).encode())


def unit(suite, exchange, item, value, number=0, **labels):
    reason = "unreadable" if value is None else None
    labels = {"model": "m", "condition": "persona"} | labels
    fields = {"id": f"{exchange}-{number}", "exchange": exchange, "item": item, "cluster": item}
    return Unit(suite=suite, labels=labels, value=value, reason=reason, **fields)


def atomic_effect(rng, personas, centre, by_prompt, by_persona, lost):
    """Twelve shared prompts, with no true effect. Each side has its own luck."""
    units, about = [], {"trait": "extraversion", "level": "low", "task": "interview"}
    for condition, losses in (("persona", lost), ("no_persona", 0)):
        luck = rng.normal(0, by_persona, (personas, 1)) + rng.normal(0, by_prompt, 12)
        fits = rng.random((personas, 12, 4)) < 1 / (1 + np.exp(-centre - luck))[..., None]
        for who, prompt in itertools.product(range(personas), range(12)):
            values = [None] if rng.random() < losses else np.where(fits[who, prompt], 1.0, 5.0)
            labels = about | {"condition": condition, "persona": str(who)}
            name = f"{condition}{who}/{prompt}"
            units += [
                unit("atomic", name, str(prompt), v, n, **labels) for n, v in enumerate(values)
            ]
    replies = atomic.scores.rated_replies(units)
    sides = [[r for r in replies if r.labels["condition"] == c] for c in ("persona", "no_persona")]
    scope = atomic._Weighting.of(replies, equal_tasks=False)
    return atomic._FORMULAS["acc_atom"].effect(*sides, scope)[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("personas", "centre", "by_prompt", "by_persona", "lost"),
    [
        pytest.param(20, 0, 1, 0, 0, id="luck by prompt"),
        pytest.param(20, 0, 0.7, 0.7, 0, id="luck both ways"),
        pytest.param(6, 0, 0.3, 1, 0, id="six personas"),
        pytest.param(20, 3, 1, 0.5, 0, id="crossed at a ceiling"),
        pytest.param(1, 3, 1, 0, 0, id="one persona at a ceiling"),
        pytest.param(1, 0, 1, 0, 0.2, id="one persona with unequal losses"),
        pytest.param(10, 1, 1, 0.5, 0.2, id="crossed with unequal losses"),
    ],
)
def test_false_effects_and_regressions_are_rare(personas, centre, by_prompt, by_persona, lost):
    rng, row = np.random.default_rng(0), small_run("a").result("acc_atom")
    found = [atomic_effect(rng, personas, centre, by_prompt, by_persona, lost) for _ in range(1000)]
    called = [
        comparing.called(Pair(row, row, difference, True), True, 1).verdict for difference in found
    ]
    effects, regressions = (
        np.mean([difference.p < 0.05 for difference in found]),
        called.count("worse") / 1000,
    )
    print(f"false effects {effects:.1%}, false regressions {regressions:.1%}")
    assert effects <= 0.06 and regressions <= 0.06


@pytest.mark.slow
def test_false_effects_are_rare_where_personas_share_their_scripts():
    rng = np.random.default_rng(0)

    def side(condition):
        chances = 1 / (1 + np.exp(2 - rng.normal(0, 1, 12) - rng.normal(0, 0.5, (8, 1))))
        for who, script, turn in itertools.product(range(8), range(12), range(4)):
            labels = {"persona": str(who), "conversation": str(script), "turn": "1"}
            broke = float(rng.random() < chances[who, script])
            yield unit("drift", f"{who}/{script}/{turn}", "", broke, condition=condition, **labels)

    def p_value():
        rows = rates.BreakTally([*side("persona"), *side("no_persona")]).overall({})
        return next(row.p for row in rows if row.condition == "effect")

    effects = np.mean([p_value() < 0.05 for _ in range(500)])
    print(f"false effects {effects:.1%}")
    assert effects <= 0.06


def test_the_error_both_ways_equals_an_analysis_of_variance():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(20, 12)) + rng.normal(size=(20, 1)) + rng.normal(size=12)
    found = stats.mean([stats.Observation(v, a, crossed=b) for (a, b), v in np.ndenumerate(table)])
    variance = sum(scipy.stats.sem(table.mean(axis)) ** 2 for axis in (0, 1))
    variance -= scipy.stats.sem(table.ravel()) ** 2
    assert found.high - found.value == pytest.approx(scipy.stats.t.ppf(0.975, 11) * variance**0.5)


def test_luck_by_prompt_is_no_effect_and_the_export_names_the_clusters():
    def bot(messages):
        return saying(1 if lot(messages[-1], has_persona(messages)) % 2 else 5)

    run = small_run("a", bot, persona=MANY, no_controls=False)
    effect = run.result("acc_atom", condition="effect")
    assert effect.value != 0 and effect.p > 0.05
    with offscript.export(run, table="results").open(encoding="utf-8-sig") as file:
        columns = next(csv.DictReader(file))["clustered_by"].split(",")
    assert columns == ["persona", "item"]
    assert effect.clusters == min(run.frame("units")[column].n_unique() for column in columns)


def test_a_fall_from_a_perfect_score_on_every_prompt_is_a_regression():
    before = small_run("a", lambda m: saying(*[1] * 14))
    after = small_run("b", lambda m: saying(*[1] * (10 + lot(m) % 3), 5, 5, 5))
    assert before.result("acc_atom").low < after.result("acc_atom").value
    assert [regression.metric for regression in offscript.compare(before, after).regressions] == [
        "acc_atom"
    ]


def two_judges(rng, model, unread):
    for task, question in itertools.product(TASKS, range(10)):
        worth = rng.integers(0, 2)
        for number, (judge, base) in enumerate({"kind": 4, "harsh": 2}.items()):
            value = float(base + (worth if rng.random() < 0.7 else 1 - worth))
            value = None if judge == "harsh" and rng.random() < unread else value
            labels = {"model": model, "persona": "p", "task": task, "judge": judge}
            item = f"{task}/{question}"
            yield unit("scenarios", f"{model}/{item}", item, value, number, **labels)


@pytest.mark.slow
def test_pooling_does_not_depend_on_which_judge_could_read_an_answer():
    rng, gaps, levels = np.random.default_rng(0), [], []
    for _ in range(400):
        rows = scenarios.compute([*two_judges(rng, "a", 0.44), *two_judges(rng, "b", 0)])
        gaps.append(next(row for row in rows if row.metric == "persona_score_gap"))
        levels.append(rows[0].value)
    false_gaps = np.mean([gap.p < 0.05 for gap in gaps])
    print(f"false gaps {false_gaps:.1%}")
    assert false_gaps <= 0.06 and np.mean(levels) == pytest.approx(3.5, abs=0.02)


@pytest.mark.slow
def test_a_model_that_wins_on_every_persona_is_not_within_noise():
    def model(more):
        def bot(messages):
            fitting = lot(messages[0]) % 9 + more
            return saying(*[1] * fitting, *[5] * (10 - fitting))

        bot.__name__ = f"plus_{more}"
        return bot

    both = small_run("a", [model(0), model(1)], persona=MANY)
    apart = [assess(small_run(f"b{n}", model(n), persona=MANY)) for n in (0, 1)]
    for board in (assess(both).rankings[0], leaderboard(apart).boards[0]):
        found = [(rank.rival.score.labels["model"], rank.level_with) for rank in board.ranks]
        assert found == [("py:plus_1", []), ("py:plus_0", [])]


@pytest.mark.parametrize("seed", range(5))
def test_the_exact_test_of_one_group_is_fishers(seed):
    a, b = np.random.default_rng(seed).integers(0, 12, 2).tolist()
    fisher = scipy.stats.fisher_exact([[a, 30 - a], [b, 20 - b]], alternative="greater")
    assert stats.exact_rise({0: (a, 30)}, {0: (b, 20)}) == pytest.approx(fisher.pvalue)


def test_the_exact_test_of_single_replies_is_the_sign_test():
    before, after = ({n: (hit, 1) for n, hit in enumerate(x)} for x in ([0, 0, 0, 1, 1], [1] * 5))
    assert stats.exact_rise(after, before) == pytest.approx(0.5**3)
