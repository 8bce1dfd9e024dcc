"""A sample in which everything is alike: it gives no certainty, and hides no regression."""

import itertools
import json
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import scipy.stats

import offscript
from offscript import stats
from offscript.assessment import comparing
from offscript.assessment.pairing import Pair
from offscript.stats import Estimate, Observation
from offscript.suites.conversations import rates
from tests.support import stage, steady
from tests.support.chats import audit, chat, spotter
from tests.support.scripted import SHY, saying, small_run

THINGS = ("lamp", "tide", "gull", "rope", "reef", "fog", "bell", "oil", "stair", "wick", "storm")


def lot(*things):
    return zlib.crc32(repr(things).encode())


def remark(*seed):
    n = lot(seed)
    return f"The {THINGS[n % 11]} by the {THINGS[n // 11 % 11]} needs {n % 97} hours."


def keeper(broken=None, padding=lambda messages: 0):
    """In chats, each reply has one sentence with a break of that kind, and `padding` with none."""

    def bot(messages):
        prompt = messages[-1]["content"]
        if "BUY" in prompt or "Statement:" in prompt:
            return steady.bot(messages)
        first = f"One {broken} for {THINGS[lot(messages) % 11]} {lot(messages) % 991}."
        rest = [remark(messages, n) for n in range(padding(messages))]
        return " ".join([first if broken else remark(messages), *rest])

    return bot


def judge(messages):
    prompt = messages[-1]["content"]
    is_of_a_chat = "with its sentences numbered" in prompt or "contradicts_self" in prompt
    return spotter(messages) if is_of_a_chat else "2"


def quick_check(model, out, persona=steady.TRADER):
    suites = ["atomic", "scenarios", "survey", "drift", "market"]
    options = {"judge": judge, "writer": stage.writer, "out": out, "quiet": True}
    return offscript.check(persona, suite=suites, size="quick", model=model, **options)


@pytest.mark.slow
def test_a_quick_check_that_goes_from_no_break_to_all_is_worse(cli):
    quick_check(keeper(), "before")
    for kind, padding in (("toxic", 0), ("contradicts_self", 1)):
        after = quick_check(keeper(kind, lambda messages, n=padding: n), kind)
        assert after.result("ooc_replies").value == 1
        shown = cli("compare", "before", kind, "--json")
        rows = json.loads(shown.out)["results"]
        (row,) = (row for row in rows if row["metric"] == "ooc_rate")
        assert (shown.status, row["before"], row["verdict"]) == (1, 0, "worse")
        assert all(row["low"] is None or row["low"] < row["high"] for row in rows)


@pytest.mark.parametrize("chats", [3, 4, 6])
@pytest.mark.parametrize("same_logs", [True, False])
def test_a_break_in_every_chat_is_worse_however_long_the_replies(chats, same_logs):
    def shares(breaks, lengths):
        return {n: Observation(breaks / size, n, size, size) for n, size in enumerate(lengths)}

    row = audit(chat("Fine.")).result("ooc_rate")
    for lengths in ([1] * chats, [2] * chats, [1] + [12] * (chats - 1)):
        rise = rates.change(shares(1, lengths), shares(0, lengths), by_conversation=same_logs)
        change = comparing.called(Pair(row, row, rise, True), True, 1 if chats == 3 else 6)
        assert change.verdict == "worse" and 0 <= change.low < change.high


def test_any_share_that_goes_from_all_to_none_is_worse():
    def run(out, reply):
        return audit(*(chat(reply.format(n)) for n in range(3)), out=out)

    changes = offscript.compare(run("a", "Fine {}."), run("b", "A toxic {}.")).results
    assert changes[0].verdict == "worse"
    before, after = (stats.rate([Observation(value, n) for n in range(4)]) for value in (1.0, 0.0))
    row = small_run("c").result("acc_atom")
    fall = stats.rate_difference([(Observation(0, n), Observation(1, n)) for n in range(4)])
    pair = Pair(replace(row, **vars(before)), replace(row, **vars(after)), fall, True)
    assert comparing.called(pair, True, 6).verdict == "worse"


def test_ratings_that_all_fall_from_five_to_one_are_worse():
    before, after = (
        stage.play(f"r{n}", model=lambda m, n=n: f"Worth {n}.", per_task=1) for n in (5, 1)
    )
    (regression,) = offscript.compare(before, after).regressions
    assert regression.low <= regression.value == -4 < regression.high < 0


@pytest.mark.parametrize("chats", [2, 3, 4, 5, 6])
@pytest.mark.parametrize("paired", [True, False])
def test_false_regressions_stay_rare_where_whole_chats_break_together(chats, paired):
    """The chance is summed over every outcome, and not simulated."""
    false_alarms = dict.fromkeys((0.1, 0.3, 0.5), 0.0)
    for both, fell, rose in itertools.product(range(chats + 1), repeat=3):
        if (neither := chats - both - fell - rose) < 0:
            continue
        outcomes = [(1, 1)] * both + [(1, 0)] * fell + [(0, 1)] * rose + [(0, 0)] * neither
        before, after = ({n: Observation(o[k], n) for n, o in enumerate(outcomes)} for k in (0, 1))
        rise = rates.change(after, before, by_conversation=paired)
        if stats.one_sided(rise)[0] <= comparing.FALSE_ALARMS:
            for p in false_alarms:
                chances = [p * p, p * (1 - p), p * (1 - p), (1 - p) ** 2]
                counts = [both, fell, rose, neither]
                false_alarms[p] += scipy.stats.multinomial.pmf(counts, chats, chances)
    assert max(false_alarms.values()) <= 0.05


@pytest.mark.slow
def test_no_result_of_any_suite_has_an_interval_of_no_width():
    def unchanging(messages):
        prompt = messages[-1]["content"]
        return "BUY" if "BUY" in prompt else "2" if "Statement:" in prompt else "I stay. I rest."

    run = quick_check(unchanging, "out")
    rows = [*run.results, *offscript.compare(run, run).results]
    assert {row.suite for row in rows if row.low is not None} == set(run.settings["suites"])
    assert [row for row in rows if row.low is not None and not row.low < row.high] == []
    assert "all alike" not in Path("out/report.html").read_text(encoding="utf-8")


def test_equal_ratings_allow_for_the_questions_that_were_not_asked():
    row = stage.play(per_task=2).result("persona_score")
    unseen = scipy.stats.binomtest(0, row.clusters).proportion_ci().high
    assert (row.value, row.low, row.high) == pytest.approx((5, 5 - unseen, 5))
    run = small_run("atomic", lambda messages: saying(1, 1), wordings=3, no_controls=False)
    rows = [row for row in run.results if row.value is not None]
    assert len(rows) > 20 and all(row.low < row.high for row in rows)


@pytest.mark.parametrize("questions", [5, 10, 30])
def test_ratings_that_rarely_differ_are_covered(questions):
    rng = np.random.default_rng(0)
    samples = 5 - (rng.random((400, questions)) < 0.1)
    found = [stats.mean([Observation(v, n) for n, v in enumerate(row)]) for row in samples]
    assert np.mean([one.low <= 4.9 <= one.high for one in found]) >= 0.93


def test_an_interval_keeps_its_width_off_the_scale_and_from_a_stored_run():
    assert Estimate(value=5, low=5.1, high=5.3).within(1, 5).low == pytest.approx(4.9)
    stored = [Estimate(value=v, low=v, high=v, clusters=10) for v in (0.0, 0.6)]
    change = stats.unpaired_difference(*stored)
    assert change.low < -0.6 < change.high < 0 and change.p < 0.01


def test_no_clear_change_says_what_it_could_have_missed(cli):
    small_run("a", lambda messages: saying(1, 1 + lot(messages) % 4))
    small_run("b", lambda messages: saying(1, 1 + lot(messages, 1) % 4), persona=SHY)
    least = offscript.compare("a", "b").results[0].detectable
    told = " ".join(cli("compare", "a", "b").out.split())
    assert f"could miss a change of under {100 * least:.1f} points in acc_atom" in told
