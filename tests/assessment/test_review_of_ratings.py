"""A person's labels correct the scores of any suite that a judge rates."""

import csv
import io
import random
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import pytest

import offscript
from offscript import InputError
from offscript.assessment.review.ratings import RatingSample
from offscript.suites.registry import suite_named
from tests.support import scripted
from tests.support.interviews import interview
from tests.support.panel import ITEMS, assessor, in_words, mimic, simulated, survey
from tests.support.stage import play
from tests.support.traders import trade
from tests.support.troupe import check


def sheet_of(run, **options):
    return list(csv.DictReader(io.StringIO(offscript.review(run, **options))))


def review(run, rows, label_of):
    lines = (f"{row['id']},{label_of(row)}" for row in rows)
    Path("sheet.csv").write_text("\n".join(["id,label", *lines]))
    return offscript.review(run, "sheet.csv")


def as_written(row):
    return re.search(r"\d", row["text"])[0]


def varied_run(out, judge, **options):
    rng = random.Random(0)

    def bot(messages):
        return scripted.saying(*rng.choices([1, 2, 3, 4, 9], k=rng.randint(2, 4)))

    return scripted.small_run(out, bot, judge, concurrency=1, **{"wordings": 3} | options)


def lenient(messages):
    return {"3": "2", "9": "1"}.get(rating := scripted.judge(messages), rating)


@pytest.mark.parametrize("options", [{}, {"judge": [lenient, scripted.judge]}])
def test_with_every_reply_labelled_it_is_the_persons_own_score(options):
    fair, run = (
        varied_run("fair", scripted.judge),
        varied_run("out", **{"judge": lenient} | options),
    )
    rows = sheet_of(run)
    assert "1 = very introverted" in rows[0]["scale"] and "hermit" not in str(rows)
    outcome = review(run, rows, as_written)
    for metric in ("acc_atom", "ic_atom", "mean_score", "valid_share", "acc_response"):
        row = outcome.result(f"{metric}_reviewed")
        assert row.value == pytest.approx(fair.result(metric).value, abs=0.015), metric
        assert row.low < row.value < row.high
    stored = offscript.runs.read_run("out")
    assert stored.result("acc_atom_reviewed") == outcome.result("acc_atom_reviewed")
    assert "acc_atom_reviewed is" in Path("out/report.html").read_text("utf-8")


def test_too_few_labels_give_no_score_and_a_gap_widens_it():
    run = varied_run("out", lenient, repeats=2)
    rows = sheet_of(run, count=40)
    replies = list(dict.fromkeys(row["id"][:13] for row in rows))
    assert sheet_of(run, count=5) == [row for row in rows if row["id"][:13] in replies[:5]]
    few = review(run, sheet_of(run, count=5), as_written)
    assert few.result("acc_atom_reviewed").value is None and "takes 10 replies" in few.warnings[0]
    with_gaps = review(run, [r for r in rows if r["id"][:13] not in replies[8:12]], as_written)
    whole = review(run, rows, as_written)
    assert "4 replies were skipped" in with_gaps.warnings[0] and not whole.warnings
    wide, narrow = (one.result("acc_atom_reviewed") for one in (with_gaps, whole))
    assert wide.high - wide.low > narrow.high - narrow.low


@pytest.mark.parametrize(("label", "message"), [("7", "Use 1, 2, 3, 4, 5, 9"), ("high", "unclear")])
def test_a_label_off_the_scale_is_refused(label, message):
    run = varied_run("out", lenient)
    with pytest.raises(InputError, match=message):
        review(run, sheet_of(run), lambda row: label)
    assert not Path("out/review.json").exists()


def test_each_suite_of_a_check_has_a_sheet_and_the_reviews_add_up():
    run = check()
    review(run, sheet_of(run), lambda row: 0)
    outcome = review(run, sheet_of(run, suite="atomic"), lambda row: 1)
    assert {"ooc_replies_reviewed", "acc_atom_reviewed"} <= {r.metric for r in outcome.results}
    with pytest.raises(InputError, match="no judge read a reply"):
        offscript.review(trade(out="traded"))
    with pytest.raises(InputError, match="are no replies of"):
        review(varied_run("other", lenient), sheet_of(run, suite="atomic"), lambda row: 1)


def open_survey():
    answers = simulated(people=16)
    model = mimic([item["text"] for item in ITEMS], answers, say=in_words)
    return survey(answers, model, form="open", judge=assessor, no_controls=True, temperature=0)


def own_task():
    questions = [f"Question {n}?" for n in range(120)]
    Path("tasks.toml").write_text(f'[tasks.calm]\nrubric = "5 is calm."\nquestions = {questions}')
    return play(tasks="tasks.toml", no_examples=True, no_controls=True)


def open_survey_of_a_persona():
    options = {"persona": scripted.SHY, "form": "open", "judge": assessor, "no_controls": True}
    return offscript.run("survey", model=lambda messages: in_words(2), quiet=True, **options)


RUNS = {
    "atomic of one persona": lambda: varied_run("out", lenient, wordings=6, repeats=2),
    "scenarios of one's own": own_task,
    "survey of a persona": open_survey_of_a_persona,
    "atomic": lambda: varied_run("out", lenient, persona=None, task=None, wordings=1),
    "scenarios": lambda: play(per_task=30, no_examples=True, no_controls=True),
    "interview": lambda: interview(chats=16, no_controls=True),
    "survey": open_survey,
}


def redrawn(run, suite, seed):
    """Returns the run with new ratings by a judge that leans and errs, and a person's units.

    Both the truth and the judge's lean differ from cluster to cluster.
    """
    rng, how = random.Random(seed), suite.reviewing
    levels, leans = (defaultdict(lambda sd=sd: rng.gauss(0, sd)) for sd in (0.6, 0.4))
    judged, true = [], []
    for unit in (unit for unit in run.units if unit.with_persona):
        points = [n for n in how.scale(run, unit).options if n != 9]
        unit = replace(unit, exchange=f"{seed}/{unit.exchange}")
        real = fmean(points) + levels[unit.cluster] + rng.gauss(0, 1)
        seen = real + 0.7 + leans[unit.cluster] + rng.gauss(0, 0.5)
        for units, score in ((true, real), (judged, seen)):
            is_silent = suite.name == "atomic" and rng.random() < 0.15
            label = 9 if is_silent else min(max(round(score), 1), points[-1])
            units.append(how.labelled(replace(unit, detail=unit.detail | {"label": label}), label))
    exchanges = [replace(reply, id=f"{seed}/{reply.id}") for reply in run.exchanges]
    return replace(run, units=judged, exchanges=exchanges), true


@pytest.mark.slow
@pytest.mark.parametrize("name", RUNS)
def test_each_interval_covers_the_truth_though_the_judge_is_biased(name, request):
    base, suite = RUNS[name](), suite_named(name.split()[0])
    settings, found, truths = base.config.suites[suite.name], defaultdict(list), defaultdict(list)
    settings |= {"primary": "aligned_score"} if name == "survey" else {}
    trials = 1000 if request.config.getoption("whole") else 200
    for seed in range(trials):
        run, true = redrawn(base, suite, seed)
        sample, labels = RatingSample(run, suite), {unit.id: unit.detail["label"] for unit in true}
        (replies,) = sample._replies
        marks = {row: labels[u.id] for reply in replies[:80] for row, u in reply.asked.items()}
        rows = [row for row in sample.corrected(marks)[0] if row.value is not None]
        for row in rows:
            found[row.metric].append(row)
        if seed < 100:  # The suite's own arithmetic on the person's labels, over many runs.
            for row in suite.rescore(true, settings):
                labels = {name: value for name, value in row.labels.items() if name != "judge"}
                if any((r.metric, r.labels) == (f"{row.metric}_reviewed", labels) for r in rows):
                    truths[f"{row.metric}_reviewed"].append(row.value)
    assert found
    for metric, rows in found.items():
        truth = fmean(truths[metric])
        covered = fmean(row.low <= truth <= row.high for row in rows)
        width, error = fmean(r.high - r.low for r in rows), fmean(r.value for r in rows) - truth
        print(f"{metric}: {covered:.1%} of {len(rows)}, {width:.2f} wide, off by {error:+.3f}")
        assert covered >= 0.93, metric
