"""`run atomic --from`: the arithmetic, against the authors' results and a second implementation."""

import itertools
import json
import statistics
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import wasserstein_distance

import offscript
from offscript import InputError

THIRDS = {"low": (1, 7 / 3), "neutral": (7 / 3, 11 / 3), "high": (11 / 3, 6)}


def write(path, runs):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(runs))
    return path


def scored(path, **options):
    return offscript.run("atomic", from_=path, quiet=True, **{"out": "out"} | options)


@pytest.mark.parametrize("task", ["essay", "questionnaire"])
def test_the_authors_results_are_reproduced(published, task):
    output, cell = published / "atomic/evaluation/output", f"gpt-3.5-turbo-0125/{task}/O/high"
    expected = json.loads((output / "fidelity_scores" / cell / "fidelity_scores.json").read_text())
    expected["mean_score"] = expected.pop("mean")
    alone = scored(output / "atomic_scores" / cell / "atomic_scores.txt", level="high")
    together = scored(output)
    for metric, value in expected.items():
        assert alone.result(metric).value == pytest.approx(value, abs=1e-12)
        assert together.result(metric, task=task).value == pytest.approx(value, abs=1e-12)
    assert alone.usage["calls"] == 0
    assert alone.result("acc_atom").clusters == {"essay": 6, "questionnaire": 10}[task]


def plainly(runs, level):
    def mean(values):
        values = [value for value in values if value is not None]
        return statistics.mean(values) if values else None

    def averaged(score, least=1):
        return mean(mean(score(r) for r in run if len(r) >= least) for run in rated)

    low, high = THIRDS[level]
    rated = [[[s for s in reply if s <= 5] for reply in run] for run in runs]
    pools = [pool for run in rated if (pool := [s for reply in run for s in reply])]
    means = [m for run in rated if (m := mean(mean(reply) for reply in run)) is not None]
    pairs = itertools.combinations(pools, 2)
    return {
        "acc_atom": averaged(lambda reply: mean(low <= s < high for s in reply)),
        "ic_atom": averaged(lambda reply: 1 - statistics.pstdev(reply) / 2, least=2),
        "rc_atom": mean(1 - wasserstein_distance(a, b) / 2 for a, b in pairs),
        "mean_score": averaged(mean),
        "valid_share": mean(s <= 5 for run in runs for reply in run for s in reply if s <= 9),
        "acc_response": averaged(lambda reply: low <= mean(reply) < high),
        "rc_response": 1 - statistics.pstdev(means) / 2 if len(means) > 1 else None,
    }


_REPLY = st.lists(st.sampled_from([1, 2, 3, 4, 5, 9, 99, 999]), min_size=1, max_size=5)


@given(
    st.lists(st.lists(_REPLY, min_size=1, max_size=3), min_size=1, max_size=5),
    st.sampled_from(list(THIRDS)),
)
def test_every_metric_equals_a_plain_calculation(runs, level):
    with tempfile.TemporaryDirectory() as folder:
        run = scored(write(f"{folder}/scores.txt", runs), level=level, out=folder)
    flat = [score for run in runs for reply in run for score in reply]
    replies = [reply for run in runs for reply in run]
    lost_replies = sum(min(reply) > 5 and max(reply) >= 99 for reply in replies if reply)
    for metric, expected in plainly(runs, level).items():
        row = run.result(metric)
        assert row.value == (None if expected is None else pytest.approx(expected))
        assert row.low is None or row.low <= row.value <= row.high
        of_replies = metric in ("acc_response", "rc_response")
        assert row.unscored == (lost_replies if of_replies else flat.count(99) + flat.count(999))


def test_opposite_runs_have_an_rc_of_minus_one_and_one_run_has_none():
    assert scored(write("two.txt", [[[1, 1]], [[5, 5]]]), level="low").result("rc_atom").value == -1
    assert scored(write("one.txt", [[[1, 1]]]), level="low").result("rc_atom").value is None


def test_the_authors_high_n_is_our_low_neuroticism():
    run = scored(write("bot/essay/N/high/atomic_scores.txt", [[[5, 5, 4, 1]]]), level="high")
    row = run.result("mean_score", trait="neuroticism", level="low", model="bot")
    assert (row.value, row.better, run.result("acc_atom").value) == (2.25, "lower", 0.75)


def test_tasks_count_equally_and_correlations_are_pearsons():
    for number, (trait, level) in enumerate(itertools.product("OCE", ["low", "high"])):
        write(f"bot/essay/{trait}/{level}/atomic_scores.txt", [[[5] * number + [1, 2]]] * 2)
        write(f"bot/questionnaire/{trait}/{level}/atomic_scores.txt", [[[5, 4]] * 10] * 2)
    run = scored("bot")
    cells = {
        metric: [r.value for r in run.results if r.metric == metric and len(r.labels) == 6]
        for metric in ("acc_atom", "acc_response")
    }
    assert run.result("acc_atom").value == pytest.approx(statistics.mean(cells["acc_atom"]))
    assert run.result("acc_atom").clusters == 6
    expected = statistics.correlation(cells["acc_atom"], cells["acc_response"])
    assert run.result("corr_acc_atom_acc_response").value == pytest.approx(expected)
    assert {row.labels.get("level") for row in scored("bot", level="low").results} == {"low", None}


def test_saved_replies_are_judged_on_the_authors_sentences(published):
    folder = published / "atomic/persona_generation/results/gpt-3.5-turbo-0125/questionnaire"
    asked = []
    run = scored(folder, judge=lambda messages: asked.append(messages[0]["content"]) or "4")
    replies = [r for file in folder.rglob("*.json") for r in json.loads(file.read_text()).values()]
    row = run.result("mean_score", trait="openness", level="high")
    assert (row.value, row.n) == (4, sum(len(reply["atomic_response"]) for reply in replies))
    assert all(any(reply["question"] in prompt for prompt in asked) for reply in replies)


@pytest.mark.parametrize(
    ("runs", "options", "said"),
    [
        ([[[1, 7]]], {"level": "low"}, "run 1, question 1 has the score 7"),
        ([[[1, 2.5]]], {"level": "low"}, "whole ratings"),
        ([[1, 2]], {"level": "low"}, "nested by run, question and sentence"),
        ([], {"level": "low"}, "holds no scores"),
        ([[[1]]], {}, "Add `level`"),
        ({"mean": 3.1}, {"level": "low"}, "raw_response"),
    ],
)
def test_a_bad_file_is_refused(runs, options, said):
    with pytest.raises(InputError, match=said):
        scored(write("scores.txt", runs), **options)
    assert not Path("out").exists()
