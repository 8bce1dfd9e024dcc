"""Measuring a judge as the atomic paper and PersonaGym did."""

import csv
import io
import random
import re
from pathlib import Path

import pytest
from scipy.stats import spearmanr

import offscript
from offscript import InputError
from tests.support.files import write_csv
from tests.support.scripted import judge, saying
from tests.support.stage import critic, play


def calibrate(rows, judge=judge):
    return offscript.calibrate(write_csv("labels.csv", rows), judge=judge, quiet=True, out="out")


PAIRS = [
    (5, 1, "A"),
    (4, 2, "a"),
    (2, 5, "B"),
    (1, 3, "2"),
    (3, 4, "1"),
    (3, 3, "A"),
    (1, 2, "tie"),
]


@pytest.mark.parametrize("header", [["Trait", "Text A", "Text B"], ["trait", "text_1", "text_2"]])
def test_pairs(header):
    rows = [["E", saying(a), saying(b), label] for a, b, label in [*PAIRS, (9, 1, "A")]]
    run = calibrate([[*header, "label"], *rows])
    tau = run.result("kendall", task="trait_pair")
    assert tau.value == pytest.approx((4 - 1) / 6) and tau.unscored_reasons == {"no_signal": 1}
    assert run.result("same_choice").value == pytest.approx(4.5 / 6) and tau.low < 0
    assert [finding.text for finding in run.findings] == ["A: Rated 3 here.\nB: Rated 4 here."]
    assert "Kendall" in offscript.assess(run).verdicts["calibrate"][0].details[1]


def test_a_label_that_could_mean_either_text_is_refused():
    with pytest.raises(InputError, match="row 2: label: for a pair, write A or B"):
        calibrate([["trait", "text_a", "text_b", "label"], ["E", "One.", "Two.", "0"]])


def test_raters_with_gaps_have_an_alpha():
    labels = [(1, 1, ""), (2, "", 2), ("", 4, 5), (5, 5, ""), (3, "", 4), (1, 2, "")]
    rows = [["trait", "E", f"{saying(n % 5 + 1)} {n}", *own] for n, own in enumerate(labels)]
    run = calibrate([["task", "trait", "text", "label_1", "label_2", "label_3"], *rows])
    alpha = run.result("krippendorff_alpha")
    assert run.result("raters_kappa").value is None and alpha.low < 0.8 < alpha.value < 1


def test_a_sample_of_all_five_tasks_is_put_to_the_judge_as_in_the_run():
    rng, in_the_run, again = random.Random(0), [], []

    def noting(asked):
        return lambda messages: asked.append(messages) or critic(messages)

    run = play("run", model=lambda m: f"Worth {rng.randint(1, 5)}.", judge=noting(in_the_run))
    rows = list(csv.DictReader(io.StringIO(offscript.sample(run, count=70))))
    for row in rows:
        row["label"] = int(re.search(r"\d", row["text"])[0]) + rng.choice([0, 0, 1])
    measured = calibrate([list(rows[0]), *(row.values() for row in rows)], noting(again))
    assert again and all(messages in in_the_run for messages in again)
    by_task = {}
    for unit in measured.units:
        by_task.setdefault(unit.task, []).append((unit.value, unit.detail["label"]))
    each = [spearmanr(*zip(*pairs, strict=True)).statistic for pairs in by_task.values()]
    mean = measured.result("spearman", task="five_tasks")
    assert len(each) == 5 and mean.value == pytest.approx(sum(each) / 5)
    assert "five tasks" in Path("out/report.html").read_text("utf-8")
