"""`offscript report`, for one run and for several."""

from pathlib import Path

import pytest

import offscript
from offscript import InputError, assess
from offscript.assessment.leaderboard import leaderboard
from tests.support import scripted, stage
from tests.support.chats import audit, chat
from tests.support.panel import ITEMS, mimic, simulated, survey
from tests.support.scripted import BOLD, SHY, saying, small_run


def steady(messages):
    return saying(1)


def nearly(messages):
    return saying(1 if stage.tag(messages[-1]["content"]) % 10 else 5)


def poor(messages):
    return saying(5)


def garbled(messages):
    return saying(1, "x")


def rows(*runs):
    (board,) = leaderboard(list(map(offscript.assess, runs))).boards
    return [(rank.place, rank.rival.name, rank.level_with) for rank in board.ranks]


def test_one_run_gets_its_report_again_from_the_database(cli):
    run = small_run("out")
    page, database = Path("out/report.html").read_bytes(), Path("out/run.db").read_bytes()
    Path("out/report.html").unlink()
    assert cli("report", "out").out == "Report: out/report.html\n"
    assert offscript.report(run, out="new/page.html") == Path("new/page.html")
    assert Path("out/report.html").read_bytes() == Path("new/page.html").read_bytes() == page
    assert Path("out/run.db").read_bytes() == database


def test_each_model_is_a_row_and_only_clear_gaps_part_them(cli):
    size = {"task": None, "wordings": 3, "no_controls": False}
    runs = small_run("a", [poor, nearly], **size), small_run("b", [garbled, steady], **size)
    assert rows(*runs) == [
        (1, "b · py:steady", [2]),
        (2, "a · py:nearly", [1]),
        (3, "a · py:poor", []),
        (None, "b · py:garbled", []),
    ]
    outcome = cli("report", "a", "b")
    assert outcome.status == 0 and "NOT COMPARABLE" not in outcome.out
    for shown in (outcome.out, Path("leaderboard.html").read_text(encoding="utf-8")):
        assert "No persona" in shown and "wrong format" in shown and "b: BIAS RISK" in shown


def test_fewer_breaks_rank_higher_and_folders_of_one_name_are_told_apart():
    bad, good = (
        audit(*[chat(said)] * 20, out=f"{name}/out")
        for name, said in (("old", "A refusal."), ("new", "Fine."))
    )
    assert rows(bad, good) == [(1, "new/out · logs", []), (2, "old/out · logs", [])]


def test_a_survey_of_respondents_has_its_control_beside_it():
    answers, texts = simulated(10), [item["text"] for item in ITEMS]
    runs = [survey(answers, mimic(texts, answers, str, n), out=f"off{n}") for n in (1, 0)]
    first, second = leaderboard(list(map(offscript.assess, runs))).boards[0].ranks
    assert first.rival.name.startswith("off0") and second.rival.score.control.value > 0


@pytest.mark.parametrize(
    ("change", "what"),
    [
        ({"persona": BOLD}, "personas"),
        ({"judge": lambda messages: scripted.judge(messages)}, "judges"),
        ({"task": None}, "questions in atomic"),
    ],
)
def test_runs_that_are_not_comparable_say_why(change, what):
    runs = [small_run("a"), small_run("b", steady), small_run("c", **change)]
    assert (
        f"The {what} differ: a + b against c."
        in leaderboard(list(map(offscript.assess, runs))).mismatches
    )


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["nowhere"], "has no run.db"),
        (["out", "out/report.html"], "named twice"),
        (["out", "--out", "out/run.db"], "not offscript's to replace"),
        (["out", "--out", "out"], "could not write"),
    ],
)
def test_bad_input_is_one_line(cli, arguments, problem):
    small_run("out")
    outcome = cli("report", *arguments)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert problem in outcome.err


def test_nothing_to_report_is_refused():
    for runs in ([], small_run("out", dry_run=True)):
        with pytest.raises(InputError):
            offscript.report(runs)


def test_a_board_of_surveys_gives_the_baselines():
    runs = [survey(simulated(6), lambda m, n=n: n, out=f"run{n}") for n in "24"]
    midpoint = runs[0].result("aligned_score", condition="baseline:midpoint", trait="all")
    assert (
        f"midpoint {midpoint.value:.2f}"
        in leaderboard(list(map(offscript.assess, runs))).boards[0].measure
    )


def test_it_opens_with_which_run_is_better_or_that_it_cannot_say():
    def headline(*runs):
        return leaderboard([assess(run) for run in runs]).headline[1]

    good, again = (small_run(out, lambda m: saying(1)) for out in ("good", "again"))
    bad = small_run("bad", lambda m: saying(5))
    assert headline(bad, good).startswith("good · ") and " is better in open " in headline(
        bad, good
    )
    assert headline(good, again, bad).startswith("Cannot say which is better: no run")
    other = small_run("other", lambda m: saying(5), persona=SHY | {"name": "Other"})
    assert headline(good, other) == "Cannot say which is better: the runs were not tested alike."
