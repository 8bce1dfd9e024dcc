"""Intervals against independent formulas, and their coverage where the truth is known."""

import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

from offscript import stats
from offscript.stats import Observation
from offscript.suites.atomic import scores

TRIALS = 1500
CLUSTERS = pytest.mark.parametrize("clusters", [5, 30])


def observed(values, trials=1):
    return [Observation(value, cluster, 1.0, trials) for cluster, value in enumerate(values)]


def coverage(truth, draw, trials=TRIALS):
    rng = np.random.default_rng(0)
    estimates = [draw(rng) for _ in range(trials)]
    share = np.mean([estimate.low <= truth <= estimate.high for estimate in estimates])
    print(f"coverage {share:.3f}")
    return share


def cluster_rates(rng, rate, correlation, clusters):
    if not correlation:
        return np.full(clusters, rate)
    size = 1 / correlation - 1
    return rng.beta(rate * size, (1 - rate) * size, clusters)


def test_a_mean_has_students_interval_on_the_cluster_means():
    table = np.random.default_rng(1).normal(size=(7, 4))
    found = stats.mean([Observation(v, row) for row, values in enumerate(table) for v in values])
    expected = scipy.stats.ttest_1samp(table.mean(axis=1), 0).confidence_interval()
    assert (found.low, found.high, found.clusters) == pytest.approx((*expected, 7))


def test_a_difference_of_means_is_the_paired_t_test():
    first, second = np.random.default_rng(2).normal(size=(2, 9))
    found = stats.mean_difference(list(zip(observed(first), observed(second), strict=True)))
    expected = scipy.stats.ttest_rel(first, second)
    assert (found.low, found.high) == pytest.approx(tuple(expected.confidence_interval()))
    assert found.p == pytest.approx(expected.pvalue)


def test_a_rate_of_independent_trials_has_wilsons_interval():
    found = stats.rate(observed([1] * 60 + [0] * 1940))
    expected = scipy.stats.binomtest(60, 2000).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx(tuple(expected), abs=1e-5)


def test_copies_of_a_sentence_add_no_certainty():
    once, copied = (stats.rate(observed([1, 0, 0, 1, 0, 0], trials)) for trials in (1, 500))
    assert (copied.low, copied.high) == pytest.approx((once.low, once.high))


def test_an_unseen_event_does_not_get_an_empty_interval():
    never = observed([0] * 5, trials=20)
    assert stats.rate(never).high > 0.1
    assert stats.rate_difference(list(zip(never, never, strict=True))).high > 0.1


def test_what_is_undefined_is_none():
    assert stats.mean([]) == stats.rate([]) == stats.Estimate()
    assert stats.mean(observed([3])) == stats.Estimate(value=3, clusters=1)
    assert stats.correlation([1, 1, 1], [1, 2, 3], ["a", "b", "c"]).value is None


@CLUSTERS
@pytest.mark.parametrize("unequal", [False, True])
@pytest.mark.slow
def test_coverage_of_means(clusters, unequal):
    def draw(rng):
        sizes = rng.integers(1, 12, clusters) if unequal else [6] * clusters
        return stats.mean(
            [
                Observation(value, cluster)
                for cluster, size in enumerate(sizes)
                for value in rng.normal(3 + rng.normal(0, 0.5), 1, size)
            ]
        )

    assert 0.92 <= coverage(3, draw) <= (0.98 if clusters == 30 else 1)


@CLUSTERS
@pytest.mark.parametrize("rate", [0.03, 0.5, 0.8])
@pytest.mark.parametrize("correlation", [0, 0.1, 0.3])
@pytest.mark.slow
def test_coverage_of_rates(clusters, rate, correlation):
    def draw(rng):
        shares = rng.binomial(20, cluster_rates(rng, rate, correlation, clusters)) / 20
        return stats.rate(observed(shares, 20))

    assert coverage(rate, draw) >= 0.92


@CLUSTERS
@pytest.mark.slow
def test_coverage_of_differences_of_means(clusters):
    def draw(rng):
        first, second = rng.normal(0, 1, clusters) + rng.normal([[0.4], [0]], 0.5, (2, clusters))
        return stats.mean_difference(list(zip(observed(first), observed(second), strict=True)))

    assert 0.92 <= coverage(0.4, draw) <= 0.98


@pytest.mark.parametrize("clusters", [2, 5, 30])
@pytest.mark.parametrize("rate", [0.03, 0.5])
@pytest.mark.slow
def test_coverage_of_differences_of_rates(clusters, rate):
    def draw(rng):
        rates = cluster_rates(rng, rate, 0.2, clusters)
        first, second = (observed(rng.binomial(20, r) / 20, 20) for r in (rates, rates / 2))
        return stats.rate_difference(list(zip(first, second, strict=True)))

    assert coverage(rate / 2, draw, 800) >= 0.92


@CLUSTERS
@pytest.mark.parametrize("metric", [scores.rc_atom, scores.rc_response])
@pytest.mark.parametrize(("run_effect", "difference"), [(0, False), (0.6, False), (0.6, True)])
@pytest.mark.slow
def test_coverage_of_the_jackknife(clusters, metric, run_effect, difference):
    def retest(rng, spread):
        levels = rng.normal(3.4, spread, (clusters, 1))
        ratings = np.clip(np.rint(rng.normal(levels, 1, (clusters, 20))), 1, 5).tolist()
        return metric(
            [scores.RatedReply(labels={}, item="", run=n, ratings=r) for n, r in enumerate(ratings)]
        )

    def draw(rng):
        found = (
            retest(rng, run_effect) - retest(rng, 0.3) if difference else retest(rng, run_effect)
        )
        return scores.retest_estimate([found], difference=difference)

    rng = np.random.default_rng(1)
    truth = np.mean([draw(rng).value for _ in range(800)])
    assert coverage(truth, draw, 800) >= 0.92


@CLUSTERS
@pytest.mark.slow
def test_coverage_of_correlations(clusters):
    def draw(rng):
        x, y = rng.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], 3 * clusters).T
        return stats.correlation(x, y, [str(point // 3) for point in range(len(x))])

    assert coverage(0.6, draw, 500) >= 0.92


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=2, max_size=30))
def test_rate_intervals_hold_their_value_and_agree_with_p(counts):
    first, second = (observed([pair[side] / 5 for pair in counts], 5) for side in (0, 1))
    share = stats.rate(first)
    assert 0 <= share.low <= share.value <= share.high <= 1
    difference = stats.rate_difference(list(zip(first, second, strict=True)))
    assert -1 <= difference.low <= difference.value <= difference.high <= 1
    assert (difference.p < 0.05) == (difference.low > 0 or difference.high < 0)


def test_holms_correction():
    assert stats.holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])


def test_a_sum_of_independent_means_has_welchs_interval():
    rng = np.random.default_rng(0)
    first, second = rng.normal(1, 1, 7), rng.normal(2, 4, 19)
    samples = [[stats.Observation(v, n) for n, v in enumerate(side)] for side in (first, second)]
    found = stats.sum_of_means(samples, test=True)
    welch = scipy.stats.ttest_ind(first, -second, equal_var=False)
    assert (found.low, found.high, found.p) == pytest.approx(
        (*welch.confidence_interval(), welch.pvalue)
    )


def test_a_difference_that_is_whole_in_every_cluster_is_not_taken_as_certain():
    found = stats.rate_difference([(Observation(1, n), Observation(0, n)) for n in range(16)])
    alone = stats.rate([Observation(1, n) for n in range(16)])
    assert found.low == pytest.approx(1 - 2**0.5 * (1 - alone.low)) and found.p < 0.001


@pytest.mark.parametrize("sizes", [(6, 200), (12, 6), (40, 40)])
def test_two_samples_of_one_rare_rate_are_seldom_told_apart(sizes):
    chance, called = np.random.default_rng(0), 0
    for _ in range(400):
        samples = (
            [
                stats.Observation(float(broke), n)
                for n, broke in enumerate(chance.random(size) < 0.1)
            ]
            for size in sizes
        )
        found = stats.difference_of_means(*samples)
        called += found.p is not None and found.p < 0.05
    assert called <= 0.06 * 400
