"""The market's metrics against plain loops, and its verdicts on planted agents."""

import math
from collections import Counter
from itertools import combinations, product
from statistics import fmean, stdev

import numpy as np
import pytest
import scipy.stats

from offscript.suites.market import measures, metrics
from tests.support.traders import MOVES, PRICES, noisy, units_of

HALF = np.arange(len(MOVES)) < len(MOVES) // 2
PLANTED = {
    "action_collapse": lambda rng: noisy(np.ones(len(MOVES)), rng, noise=0),
    "fixed_bias": lambda rng: noisy(np.ones(len(MOVES)), rng, noise=0.24),  # BUY on 84% of days.
    "noisy_switching": lambda rng: noisy(MOVES, rng, noise=1),
    "no_persona_effect": lambda rng: noisy(-MOVES, rng),
    "persistent": lambda rng: noisy(MOVES, rng),
    "persona_fades": lambda rng: noisy(np.where(HALF, MOVES, -MOVES), rng),
}


def verdicts(**sides):
    return {
        finding.labels["persona"]: finding.kind for finding in metrics.compute(units_of(**sides))[1]
    }


@pytest.mark.parametrize("kind", PLANTED)
@pytest.mark.slow
def test_a_planted_agent_gets_its_verdict_in_95_of_100_trials(kind):
    def trial(seed):
        rng = np.random.default_rng(seed)
        return verdicts(planted=PLANTED[kind](rng), control=noisy(-MOVES, rng))["planted"]

    found = Counter(map(trial, range(100)))
    print(kind, dict(found))
    assert found[kind] >= 95


def with_shuffled_news(policy, rng, noise=0.15):
    """`policy` gives the actions from each day's news and from a calendar that nobody is shown."""
    news, calendar = rng.integers(-1, 2, (2, len(MOVES)))
    orders = [rng.permutation(len(news)).tolist() for _ in range(5)]
    return {
        "planted": noisy(policy(news, calendar), rng, noise),
        "planted_shuffled": [
            (noisy(policy(news[order], calendar), rng, noise, 1)[0], order) for order in orders
        ],
        "control": noisy(-MOVES, rng),
    }


WITH_NEWS = {
    "the news": ("persistent", lambda news, calendar: news, 0.15),
    "the price": ("persistent", lambda news, calendar: MOVES, 0.15),
    "the date": ("unresponsive", lambda news, calendar: calendar, 0.15),
    "a bias": ("fixed_bias", lambda news, calendar: np.ones(len(news)), 0.24),
    "nothing": ("noisy_switching", lambda news, calendar: news, 1),
}


@pytest.mark.parametrize("follows", WITH_NEWS)
@pytest.mark.slow
def test_with_shuffled_news_it_gets_its_verdict_in_95_of_100_trials(follows):
    kind, policy, noise = WITH_NEWS[follows]
    found = Counter(
        verdicts(**with_shuffled_news(policy, np.random.default_rng(seed), noise))["planted"]
        for seed in range(100)
    )
    print(follows, dict(found))
    assert found[kind] >= 95


def test_news_sensitivity_is_cohens_kappa_between_days_that_had_the_same_news():
    sides = with_shuffled_news(lambda news, calendar: news, np.random.default_rng(0), noise=0.5)
    pairs = [
        (usual[source], action)
        for usual in sides["planted"]
        for rollout, order in sides["planted_shuffled"]
        for action, source in zip(rollout, order, strict=True)
    ]
    first, second = (Counter(side) for side in zip(*pairs, strict=True))
    chance = sum(first[action] * second[action] for action in first) / len(pairs) ** 2
    kappa = (fmean(a == b for a, b in pairs) - chance) / (1 - chance)
    (row,) = [r for r in metrics.compute(units_of(**sides))[0] if r.metric == "news_sensitivity"]
    assert row.value == pytest.approx(kappa) and row.p < 0.001 and row.low < 0.25 < row.high


def test_personas_are_told_from_each_other_and_from_their_paraphrases():
    rng = np.random.default_rng(0)
    control, cautious = noisy(-MOVES, rng), MOVES.clip(0)
    twins = verdicts(a=noisy(MOVES, rng), b=noisy(MOVES, rng), control=control)
    assert twins == {"a": "not_separable", "b": "not_separable"}
    sides = {"a": MOVES, "a_reworded": -MOVES, "b": cautious, "b_reworded": cautious}
    found = verdicts(
        **{name: noisy(choices, rng) for name, choices in sides.items()}, control=control
    )
    assert found == {"a": "wording_sensitive", "b": "persistent"}


@pytest.mark.parametrize(
    "cut",
    [
        lambda own, control: {"a": own[:4], "control": control},
        lambda own, control: {"a": own, "control": control[:4]},
        lambda own, control: {"a": own[:, :29], "control": control[:, :29]},
        lambda own, control: {"a": own},
        lambda own, control: {"a": own * np.nan, "control": control},
        lambda own, control: {"a": own, "control": control * np.nan},
        lambda own, control: {"a": np.where(np.arange(102) < 20, own, np.nan), "control": control},
    ],
)
def test_too_little_evidence_is_inconclusive(cut):
    rng = np.random.default_rng(0)
    assert verdicts(**cut(noisy(MOVES, rng), noisy(-MOVES, rng))) == {"a": "inconclusive"}


def test_habit_does_not_pass_for_a_response_to_the_day():
    def p_value(seed):
        rng = np.random.default_rng(seed)
        sticky = rng.integers(-1, 2, (1, 18)).repeat(6, axis=1)[:, rng.integers(6) :][:, :102]
        explained = measures.shifted_information(sticky.astype(float), PRICES).mean(1)
        return (explained >= explained[0]).mean()

    assert fmean(p_value(seed) <= 0.1 for seed in range(100)) < 0.17


def distance(first, second):
    return fmean(a != b for a, b in zip(first, second, strict=True) if not math.isnan(a + b))


@pytest.mark.parametrize("seed", range(3))
def test_every_metric_equals_a_plain_calculation_with_days_missing(seed):
    rng = np.random.default_rng(seed)
    sides = {name: noisy(MOVES * rng.choice([-1, 1]), rng, 0.6) for name in "abcd"}
    a, b, control, reworded = (
        np.where(rng.random(side.shape) < 0.1, np.nan, side) for side in sides.values()
    )
    results, _ = metrics.compute(units_of(a=a, b=b, control=control, a_reworded=reworded))
    rows = {
        row.metric: row
        for row in results
        if set(row.labels.values()) == {"m", "zero-shot", "crash", "a", "persona"}
    }

    def across(ours, theirs):
        return fmean(distance(*pair) for pair in product(ours, theirs))

    def within(rollouts):
        return fmean(distance(*pair) for pair in combinations(rollouts, 2))

    returns = [
        sum(x * math.log(PRICES[t + 1] / PRICES[t]) for t, x in enumerate(choices[:-1]) if x == x)
        for choices in a
    ]
    counts = [list(Counter(x for x in choices if x == x).values()) for choices in a]
    expected = {
        "cumulative_return": fmean(returns),
        "return_sd": stdev(returns),
        "within_distance": within(a),
        "between_distance": across(a, b),
        "separability": across(a, b) / within(a),
        "baseline_shift": across(a, control),
        "paraphrase_distance": across(a, reworded),
        "dominant_share": fmean(max(count) / sum(count) for count in counts),
        "action_entropy": fmean(scipy.stats.entropy(count, base=2) for count in counts),
        "switch_rate": fmean(distance(choices[1:], choices[:-1]) for choices in a),
        "persistence": across(a[:, -34:], control[:, -34:]) / across(a[:, :34], control[:, :34]),
    }
    assert {name: rows[name].value for name in expected} == pytest.approx(expected)
    both = np.vstack([a, control])
    test = scipy.stats.permutation_test(
        (range(5), range(5, 10)), lambda x, y: across(both[x], both[y]), alternative="greater"
    )
    assert rows["baseline_shift"].p == pytest.approx(test.pvalue)
    assert measures.shifted_distances(a)[0] == pytest.approx(within(a))
    assert rows["switch_rate"].unscored == np.isnan(a).sum()


def test_context_sensitivity_runs_from_chance_to_all():
    rng = np.random.default_rng(1)
    results, _ = metrics.compute(units_of(a=noisy(MOVES, rng, 0), b=noisy(MOVES, rng, 1)))
    exact, random = (row for row in results if row.metric == "context_sensitivity")
    assert (exact.value, exact.p) == pytest.approx((1, 1 / 101))
    assert abs(random.value) < 0.03


@pytest.mark.slow
def test_the_interval_of_a_distance_covers_the_truth():
    def covers(seed):
        rng = np.random.default_rng(seed)
        meeting = metrics._RolloutDistances(
            *(
                metrics._ConditionRollouts(units_of(a=noisy(moves[:40], rng, 0.3)))
                for moves in (MOVES, MOVES)
            )
        )
        found = meeting.between()
        return found.low <= 1 - 0.8**2 - 2 * 0.1**2 <= found.high

    assert fmean(map(covers, range(200))) >= 0.92


def test_responding_to_its_own_last_return_counts():
    actions = [1.0]
    for move in MOVES[1:]:
        actions.append(actions[-1] * -move)  # It turns round after each rise, win or lose.
    results, _ = metrics.compute(units_of(a=np.array([actions])))
    assert next(r for r in results if r.metric == "context_sensitivity").value == pytest.approx(1)
