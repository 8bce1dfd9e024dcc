"""Krippendorff's alpha and the tau of pairs, against plain calculations."""

from itertools import combinations, permutations

import numpy as np
import pytest
from scipy.stats import kendalltau

from offscript.stats import agreement

NAN = np.nan


def test_alpha_is_that_of_krippendorffs_own_example():
    """Four raters and twelve units, from "Computing Krippendorff's Alpha-Reliability" (2011)."""
    raters = [
        [1, 2, 3, 3, 2, 1, 4, 1, 2, NAN, NAN, NAN],
        [1, 2, 3, 3, 2, 2, 4, 1, 2, 5, NAN, 3],
        [NAN, 3, 3, 3, 2, 3, 4, 2, 2, 5, 1, NAN],
        [1, 2, 3, 3, 2, 4, 4, 1, 2, 5, 1, NAN],
    ]
    assert agreement.krippendorff_alpha(np.array(raters).T) == pytest.approx(0.815, abs=5e-4)


@pytest.mark.parametrize("seed", range(5))
def test_alpha_equals_a_loop_over_pairs_and_ignores_the_spacing_of_a_scale(seed):
    rng = np.random.default_rng(seed)
    ratings = np.where(rng.random((12, 4)) < 0.35, NAN, rng.integers(1, 6, (12, 4)))
    texts = [row[~np.isnan(row)] for row in ratings if (~np.isnan(row)).sum() > 1]
    every = np.concatenate(texts)

    def distance(a, b):
        between = ((every >= min(a, b)) & (every <= max(a, b))).sum()
        return (between - ((every == a).sum() + (every == b).sum()) / 2) ** 2

    seen = sum(distance(*pair) / (len(t) - 1) for t in texts for pair in permutations(t, 2))
    by_chance = sum(distance(*pair) for pair in permutations(every, 2)) / (len(every) - 1)
    for scale in (ratings, ratings**3):
        assert agreement.krippendorff_alpha(scale) == pytest.approx(1 - seen / by_chance)


def test_the_tau_of_all_pairs_is_kendalls():
    x, y = np.random.default_rng(0).integers(1, 6, (2, 30))
    first, second = (np.array([a - b for a, b in combinations(v, 2)]) for v in (x, y))
    assert agreement.paired_tau(first, second) == pytest.approx(kendalltau(x, y).statistic)
