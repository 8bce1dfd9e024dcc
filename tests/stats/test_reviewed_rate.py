"""The reviewed rate, in simulations where the truth is known."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom, binomtest

from offscript.stats.reviewed import (
    ChatCounts,
    Stratum,
    marks_to_halve,
    recall_of_judge,
    reviewed_rate,
    share_of_marks,
)


def simulated(rng, rate, precision, recall, marks=100, chats=100, turns=10, alike=0.2):
    """Returns the arguments of the estimator, and the true rate in these very replies."""
    sure = 1 / alike - 1  # `alike` is the correlation of two replies of one chat.
    truth = rng.random((chats, turns)) < rng.beta(rate * sure, (1 - rate) * sure, (chats, 1))
    false_alarms = rate * recall * (1 / precision - 1) / (1 - rate)
    flags = rng.random(truth.shape) < np.where(truth, recall, false_alarms)
    first = min(flags.sum(), round(marks * share_of_marks(flags.sum(), (~flags).sum())))
    seen, strata = np.zeros_like(flags), []
    for stratum, count in ((flags, first), (~flags, marks - first)):
        drawn = rng.permutation(np.flatnonzero(stratum))[:count]
        seen.flat[drawn] = True
        strata.append(Stratum(int(stratum.sum()), len(drawn), int(truth.flat[drawn].sum())))
    kinds = (flags & ~seen, ~flags & ~seen, truth & seen, ~truth & seen)
    counts = [
        ChatCounts(*counts) for counts in np.stack([kind.sum(1) for kind in kinds], 1).tolist()
    ]
    return (*strata, counts), truth.mean()


def width(estimate):
    return estimate.high - estimate.low


@pytest.mark.slow
@pytest.mark.parametrize(
    ("chats", "turns", "alike"), [(100, 10, 0.2), (30, 20, 0.4), (500, 8, 0.1)]
)
def test_the_interval_covers_the_truth_whatever_the_judge(chats, turns, alike):
    rng, covered = np.random.default_rng(0), {}
    for case in itertools.product((0.01, 0.05, 0.1, 0.25), (0.3, 0.6, 0.95), (0.4, 0.9)):
        hits = []
        for _ in range(1000):
            given, in_this_run = simulated(rng, *case, chats=chats, turns=turns, alike=alike)
            found = reviewed_rate(*given)
            hits.append([found.low <= truth <= found.high for truth in (case[0], in_this_run)])
        covered[case] = np.mean(hits, 0)
    table = np.array(list(covered.values()))
    print("of the bot, and of the run: least", table.min(0), "mean", table.mean(0))
    assert table.min() >= 0.92, covered


@pytest.mark.parametrize("rate", [0.02, 0.1, 0.25])
def test_with_a_good_judge_it_is_narrower_than_marks_drawn_at_random(rate):
    rng, ours, at_random = np.random.default_rng(1), [], []
    for _ in range(60):
        given, truth = simulated(rng, rate, 0.9, 0.9, chats=300)
        ours.append(width(reviewed_rate(*given)))
        hits = int(rng.binomial(100, truth))
        at_random.append(width(binomtest(hits, 100).proportion_ci(method="wilson")))
    print(np.mean(ours), np.mean(at_random))
    assert np.mean(ours) < 0.8 * np.mean(at_random)


def test_the_advice_on_more_marks_halves_the_interval():
    rng, ratios = np.random.default_rng(2), []
    for _ in range(30):
        before, _ = simulated(rng, 0.15, 0.6, 0.6, chats=1000)
        after, _ = simulated(rng, 0.15, 0.6, 0.6, marks=100 + marks_to_halve(*before), chats=1000)
        ratios.append(width(reviewed_rate(*after)) / width(reviewed_rate(*before)))
    assert np.mean(ratios) == pytest.approx(0.5, abs=0.06)
    assert marks_to_halve(*simulated(rng, 0.15, 0.9, 0.9, chats=12)[0]) is None


def test_by_hand():
    flagged, others = Stratum(100, 20, 15), Stratum(900, 80, 4)
    rate = reviewed_rate(flagged, others, [ChatCounts(8, 82, 2, 8)] * 10)
    assert rate.value == pytest.approx((75 + 45) / 1000)
    assert recall_of_judge(flagged, others).value == pytest.approx(75 / 120)
    low, high = flagged.unbounded.low, flagged.unbounded.high
    assert binom.sf(15, 20, low) + binom.pmf(15, 20, low) / 2 == pytest.approx(0.025)
    assert binom.cdf(14, 20, high) + binom.pmf(15, 20, high) / 2 == pytest.approx(0.025)


@given(st.integers(0, 30), st.integers(1, 30), st.integers(0, 30), st.integers(0, 500))
def test_skipped_rows_could_be_either(breaks, fine, skipped, rest):
    size, marked = breaks + fine + skipped + rest, breaks + fine
    known = Stratum(size, marked, breaks, skipped)
    below, above = known.margins
    for among_them in (0, skipped):
        whole = Stratum(size, marked + skipped, breaks + among_them)
        assert size * known.share - below <= size * whole.share - whole.margins[0] + 1e-6
        assert size * known.share + above >= size * whole.share + whole.margins[1] - 1e-6
