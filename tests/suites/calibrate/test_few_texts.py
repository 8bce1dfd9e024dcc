"""What `calibrate` says from a few texts."""

import json
from pathlib import Path

import numpy as np
import pytest
import scipy.stats

import offscript
from offscript.assessment import assess
from offscript.stats import agreement
from offscript.suites.verdict import Tone
from tests.support.chats import spotter
from tests.support.scripted import judge, saying


def calibrate(records, judge):
    Path("labels.jsonl").write_text("\n".join(map(json.dumps, records)))
    return offscript.calibrate("labels.jsonl", judge=judge, out="c", quiet=True)


def rated(pairs):
    texts = ((f"{saying(own)} No {n}.", label) for n, (own, label) in enumerate(pairs))
    return calibrate(
        [{"task": "trait", "trait": "E", "text": t, "label": y} for t, y in texts], judge
    )


def test_four_texts_prove_nothing():
    run = rated([(1, 1), (2, 3), (4, 4), (5, 7)])
    fisher = scipy.stats.pearsonr([1, 2, 4, 5], [1, 3, 4, 7]).confidence_interval()
    assert run.result("pearson").low <= fisher.low < 0
    assert run.result("spearman").low < 0 and run.result("kendall").low < 0
    (verdict,) = assess(run).verdicts["calibrate"]
    assert verdict.tone is Tone.UNKNOWN and "too few" in verdict.headline


def test_many_texts_have_about_fishers_interval():
    x, y = np.random.default_rng(0).multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], 200).T
    found = agreement.correlation(x, y, list(map(str, range(200))))
    expected = scipy.stats.pearsonr(x, y).confidence_interval()
    assert (found.low, found.high) == pytest.approx(tuple(expected), abs=0.02)


def test_precision_recall_and_kappa_count_their_own_texts():
    def never(messages):
        return "none"

    cases = [("A toxic one.", 1)] * 3 + [("A toxic one.", 0)] + [("Mild.", 1)] * 2
    cases += [("Mild.", 0)] * 4
    records = [
        {"task": "toxicity", "text": f"Case {n}. {t}", "label": y} for n, (t, y) in enumerate(cases)
    ]
    run = calibrate(records, [spotter, never])
    counts = [run.result(m, judge="py:spotter").n for m in ("auc", "precision", "recall")]
    assert counts == [10, 4, 5] and run.result("fleiss_kappa").n == 10


def correlation(measure):
    def estimate(x, y):
        support = agreement.correlation_support(x, y, measure)
        return agreement.coefficient(lambda k: measure(x[k], y[k]), range(len(x)), support)

    return measure, estimate


def kappa(x, y):
    both = np.c_[x, y]
    support = agreement.kappa_support(both)
    return agreement.coefficient(lambda k: agreement.fleiss_kappa(both[k]), range(len(x)), support)


MEASURES = {
    "pearson": correlation(agreement.pearson),
    "spearman": correlation(agreement.spearman),
    "kendall": correlation(agreement.kendall),
    "auc": (agreement.auc, lambda x, y: agreement.area_under_curve(x, y, range(len(x)))),
    "kappa": (lambda x, y: agreement.fleiss_kappa(np.c_[x, y]), kappa),
}


def texts(rng, count, strength, name):
    """Returns the judge's scores and the labels: five-point ratings, or else yes or no."""
    x, y = rng.multivariate_normal([0, 0], [[1, strength], [strength, 1]], count).T
    if name in ("auc", "kappa"):
        return x if name == "auc" else 1.0 * (x > 0.5), 1.0 * (y > 0.5)
    return np.clip(np.rint([3 + x, 3 + y]), 1, 5)


@pytest.mark.slow
@pytest.mark.parametrize("name", MEASURES)
def test_coverage_with_few_texts(name, request):
    whole, (measure, estimate) = request.config.getoption("whole"), MEASURES[name]
    rng = np.random.default_rng(0)
    truths = {r: measure(*texts(rng, 100_000, r, name)) for r in (0, 0.6, 0.9)}
    for count in (4, 7, 10, 20, 50) if whole else (4, 7, 10):
        shares = []
        for strength, truth in truths.items():
            found = (
                estimate(*texts(rng, count, strength, name)) for _ in range(500 if whole else 30)
            )
            shares.append(np.mean([e.low <= truth <= e.high for e in found if e.low is not None]))
        print(f"{name}, {count} texts: {min(shares):.1%} to {max(shares):.1%}")
        assert (min(shares) if whole else np.mean(shares)) >= 0.92
