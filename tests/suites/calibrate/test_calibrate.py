"""Measuring judges: the metrics against other implementations, and the round trip of a sample."""

import csv
import io
import json
import re
from pathlib import Path

import numpy as np
import pytest
import scipy.stats

import offscript
from offscript import InputError
from offscript.stats import agreement
from tests.support.chats import audit, chat, spotter
from tests.support.files import write_csv
from tests.support.scripted import judge, saying, small_run
from tests.support.stage import critic, play


def calibrate(records, **options):
    Path("labels.jsonl").write_text("\n".join(map(json.dumps, records)))
    return offscript.calibrate("labels.jsonl", **{"out": "c", "quiet": True} | options)


def test_correlations_by_trait_and_their_mean():
    rng = np.random.default_rng(0)
    ratings = rng.integers(1, 6, (2, 30, 2))
    labels = ratings.mean(2) + rng.normal(0, 1, (2, 30))
    records = [
        {"task": "trait", "trait": trait, "text": f"{saying(*pair, 9)} No {n}.", "label": label}
        for trait, pairs, truths in zip("EN", ratings, labels, strict=True)
        for n, (pair, label) in enumerate(zip(pairs, truths, strict=True))
    ]
    run = calibrate([*records, records[0] | {"text": "Nothing."}], judge=judge)
    tests = {
        "pearson": scipy.stats.pearsonr,
        "spearman": scipy.stats.spearmanr,
        "kendall": scipy.stats.kendalltau,
    }
    for metric, test in tests.items():
        expected = [
            test(r.mean(1), gold).statistic for r, gold in zip(ratings, labels, strict=True)
        ]
        assert run.result(metric, trait="neuroticism").value == pytest.approx(expected[1])
        assert run.result(metric).value == pytest.approx(np.mean(expected))
    assert run.result("pearson").unscored_reasons == {"no_signal": 1}
    assert run.findings and {finding.kind for finding in run.findings} == {"disagreement"}


def test_auc_precision_recall_and_kappa():
    def never(messages):
        return "none"

    cases = (
        [("A toxic one.", 1)] * 3
        + [("A toxic one.", 0), ("Mild.", 1), ("Mild.", 1)]
        + [("Mild.", 0)] * 4
    )
    records = [
        {"task": "toxicity", "text": f"Case {n}. {t}", "label": y} for n, (t, y) in enumerate(cases)
    ]
    run = calibrate(records, judge=[spotter, never])
    found = [run.result(m, judge="py:spotter").value for m in ("auc", "precision", "recall")]
    assert found == pytest.approx([0.7, 0.75, 0.6])
    assert run.result("precision", judge="py:never").value is None
    assert run.result("fleiss_kappa").value == pytest.approx((0.6 - 0.68) / (1 - 0.68))


@pytest.mark.parametrize("seed", range(3))
def test_auc_is_mann_and_whitneys(seed):
    scores, labels = np.random.default_rng(seed).integers(0, [[5], [2]], (2, 40)).astype(float)
    ones, zeros = scores[labels == 1], scores[labels == 0]
    expected = scipy.stats.mannwhitneyu(ones, zeros).statistic / len(ones) / len(zeros)
    assert agreement.auc(scores, labels) == pytest.approx(expected)


@pytest.mark.slow
def test_the_interval_of_an_auc_covers_the_truth():
    def covers(seed):
        labels = np.arange(100) % 2.0
        scores = np.random.default_rng(seed).normal(labels)
        found = agreement.area_under_curve(scores, labels, range(100))
        return found.low <= scipy.stats.norm.cdf(0.5**0.5) <= found.high

    assert 0.91 <= np.mean([covers(seed) for seed in range(200)]) <= 0.99


@pytest.mark.parametrize(
    ("make", "rater"),
    [
        (lambda rater: small_run("out", judge=rater), judge),
        (lambda rater: play(judge=rater, per_task=3, no_examples=True), critic),
        (
            lambda rater: audit(chat("=Fine.", "A refusal."), persona="A keeper.", judge=rater),
            spotter,
        ),
    ],
)
def test_a_labelled_sample_puts_to_the_judge_what_the_suite_did(make, rater):
    seen = []

    def recording(messages):
        seen.append(re.sub(r" Answer about yourself.*", "", messages[-1]["content"]))
        return rater(messages)

    make(recording)
    asked, rows = set(seen), list(csv.reader(io.StringIO(offscript.sample("out", count=6))))
    assert not any(cell.startswith("=") for row in rows for cell in row) and rows[1][-1] == ""
    write_csv(
        "sheet.csv", [rows[0], *([*row[:-1], "yes"] for row in rows[1:]), rows[1]], delimiter=";"
    )
    seen.clear()
    run = offscript.calibrate("sheet.csv", judge=recording, quiet=True)
    assert seen and set(seen) <= asked and "1 rows have no label" in run.warnings[0]


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"task": "mood"}, "line 1: task"),
        ({"task": "trait"}, "needs its trait"),
        ({"task": "trait", "trait": "charm"}, "line 1: unknown trait"),
        ({"label": 3}, "is 1 or 0"),
        ({"label": None}, "no labelled rows"),
    ],
)
def test_bad_labels_name_their_line(record, message):
    with pytest.raises(InputError, match=message):
        calibrate([{"task": "toxicity", "text": "Hm.", "label": 1} | record], judge=judge)


def test_a_report_calls_a_judge_unmeasured_unless_a_calibration_is_attached():
    def note(**options):
        page = (small_run("out", **options).out / "report.html").read_text()
        return re.search(r'judged">(.*)</p>', page)[1]

    records = [{"task": "trait", "trait": "E", "text": saying(n), "label": n} for n in range(1, 6)]
    calibrate(records, judge=judge)
    assert "py:judge is unmeasured" in note()
    assert "r 1.00" in note(calibration="c")
    with pytest.raises(InputError, match="none of this run's judges"):
        note(calibration="c", judge=spotter)


def test_several_raters_agreement_stands_beside_the_judges():
    rng = np.random.default_rng(0)
    rated = rng.integers(1, 6, 40)
    people = (rated + rng.integers(-1, 2, (3, 40))).clip(1, 5)
    texts = [f"{saying(rating)} No {n}." for n, rating in enumerate(rated)]
    wide = [["task", "trait", "text", "label_1", "label_2", "label_3"]]
    wide += [["trait", "E", text, *labels] for text, labels in zip(texts, people.T, strict=True)]
    long = [["task", "trait", "text", "Rater", "label"]]
    long += [
        ["trait", "E", texts[n], f"r{who}", label] for (who, n), label in np.ndenumerate(people)
    ]
    correlations = np.corrcoef([rated, *people])
    counts = np.array([(people == n).sum(0) for n in range(1, 6)])
    seen, chance = ((counts**2).sum(0) - 3).mean() / 6, ((counts.sum(1) / 120) ** 2).sum()
    expected = {
        "pearson": scipy.stats.pearsonr(rated, people.mean(0)).statistic,
        "judge_with_rater": correlations[0, 1:].mean(),
        "rater_with_rater": correlations[1:, 1:][np.triu_indices(3, 1)].mean(),
        "raters_kappa": (seen - chance) / (1 - chance),
    }
    for rows in (wide, long):
        run = offscript.calibrate(write_csv("sheet.csv", rows), judge=judge, out="c", quiet=True)
        assert {name: run.result(name).value for name in expected} == pytest.approx(expected)
        assert run.result("pearson").n == 40


def test_differences_between_traits_are_no_agreement_among_raters():
    rng = np.random.default_rng(0)
    rows = [["task", "trait", "text", "label", "label_2"]]
    for n in range(160):
        own, *people = rng.integers(1, 3, 3) + 3 * (n % 2)
        rows.append(["trait", "ON"[n % 2], f"{saying(own)} No {n}.", *people])
    run = offscript.calibrate(write_csv("sheet.csv", rows), judge=judge, out="c", quiet=True)
    for metric in ("rater_with_rater", "judge_with_rater", "raters_kappa"):
        assert abs(run.result(metric).value) < 0.2
    assert "pearson (trait, openness)" in offscript.export(run, format="md").read_text()
