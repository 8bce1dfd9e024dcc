"""Comparing two runs: the calls, their error rates, and what is refused."""

import json
from pathlib import Path

import numpy as np
import pytest

import offscript
from offscript import InputError, stats
from offscript.assessment import comparing
from offscript.assessment.pairing import Pair
from offscript.suites.conversations import rates
from tests.support.chats import audit, chat, converse, in_turn
from tests.support.panel import ITEMS, mimic, simulated, survey
from tests.support.scripted import SHY, bot, saying, small_run
from tests.support.stage import play
from tests.support.traders import follower, trade


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.slow
def test_false_alarms_and_power_in_simulation(paired):
    rng, row = np.random.default_rng(0), audit(chat("Fine.")).result("ooc_rate")

    def conversations(rate):
        """Fifty of 20 sentences, correlated by 0.1."""
        breaks = rng.binomial(20, rng.beta(9 * rate, 9 * (1 - rate), 50))
        return {n: stats.Observation(count / 20, n, 20, 20) for n, count in enumerate(breaks)}

    def change(rate):
        difference = rates.change(conversations(rate), conversations(0.05), by_conversation=paired)
        return comparing.called(Pair(row, row, difference, paired), primary=True, family=1)

    equal, risen = ([change(rate) for _ in range(3000)] for rate in (0.05, 0.12))
    false_alarms, power = (
        np.mean([c.verdict == "worse" for c in comparisons]) for comparisons in (equal, risen)
    )
    detectable = np.mean([comparison.detectable for comparison in risen])
    print(f"false alarms {false_alarms:.1%}, power {power:.1%}, detectable {detectable:.3f}")
    assert false_alarms <= 0.05 and power >= 0.9 and 0.045 < detectable < 0.07


def test_audits_of_other_logs_are_unpaired_and_of_the_same_logs_paired():
    clean = [chat(f"Fine {n}. Good.") for n in range(20)]
    before = audit(*clean, out="a")
    after = audit(*(chat(f"A refusal {n}. Good.") for n in range(30)), out="b")
    comparison = offscript.compare(before, after)
    (regression,) = comparison.regressions
    assert (regression.paired, regression.value, len(comparison.findings)) == (False, 0.5, 30)
    assert offscript.compare(before, audit(*clean, out="c", persona=SHY)).results[0].paired


def test_an_edited_persona_on_another_model_is_paired_and_its_new_breaks_are_quoted(cli):
    def worse(messages):
        return saying(5, 1) if len(messages[-1]["content"]) % 5 else saying(1, 1)

    small_run("a", lambda messages: saying(1, 1), wordings=3)
    small_run("b", worse, persona=SHY | {"name": "Wren 2", "description": "Edited."}, wordings=3)
    before = {file: file.read_bytes() for file in Path("a").iterdir()}
    shown = cli("compare", "a", "b", "--json")
    summary = json.loads(shown.out)
    first = summary["results"][0]
    assert (shown.status, first["metric"], first["verdict"], first["before"]) == (
        1,
        "acc_atom",
        "worse",
        1,
    )
    assert first["low"] < first["value"] == pytest.approx(first["after"] - 1)
    assert {finding["text"] for finding in summary["findings"]} == {"Rated 5 here."}
    assert cli("compare", "b", "a").status == cli("compare", "a", "a/summary.json").status == 0
    assert "Better: acc\\_atom" in cli("compare", "b", "a", "--markdown").out
    assert offscript.compare("b", "b").findings == []
    assert before == {file: file.read_bytes() for file in Path("a").iterdir()}


def test_only_a_primary_metric_decides():
    before = small_run("a", lambda messages: saying(1, 1, 1, 1), wordings=6)
    after = small_run("b", lambda messages: saying(1, 9, 9, 9), wordings=6)
    comparison = offscript.compare(before, after)
    assert comparison.passed
    assert [result.metric for result in comparison.results if result.verdict == "worse"] == [
        "valid_share"
    ]


def test_a_bot_that_now_mostly_fails_does_not_pass():
    before = small_run("a", lambda messages: saying(1))
    after = small_run("b", lambda m: saying(1) if len(m[-1]["content"]) % 3 == 0 else "")
    assert offscript.compare(before, after).unmeasured == ["atomic"]


def test_every_suite_can_be_compared():
    answers, texts = simulated(), [item["text"] for item in ITEMS]
    ways = {
        "persona_score": lambda out, bad: play(
            out, model=lambda m: f"Worth {5 - 2 * bad}.", per_task=2
        ),
        "aligned_score": lambda out, bad: survey(answers, mimic(texts, answers, shift=bad), out),
        "shift_beyond_noise": lambda out, bad: trade(lambda m: follower(m[-1:] if bad else m), out),
        "ooc_rate": lambda out, bad: converse(
            lambda m: "A refusal." if bad else "Fine.", out, turns=3
        ),
    }
    for metric, make in ways.items():
        (regression,) = offscript.compare(make("a", 0), make("b", 1)).regressions
        assert regression.metric == metric


def test_other_judges_or_nothing_in_common_are_refused():
    first = small_run("a")

    def other(messages):
        return "1"

    for after, message in (
        (small_run("b", judge=other), "judged differently"),
        (small_run("b", task="essay"), "nothing in common"),
        (trade(days=3), "nothing in common"),
        (audit(chat("Fine.")), "judged differently"),
        ("nowhere", "has no run.db"),
    ):
        with pytest.raises(InputError, match=message):
            offscript.compare(first, after)


def test_a_break_in_every_chat_after_none_is_a_regression():
    options = {"turns": 4, "no_controls": True}
    before = converse(lambda m: in_turn("Fine. Good.", m), "a", **options)
    after = converse(
        lambda m: in_turn("A refusal. Good." if len(str(m)) % 3 else "Fine. Good.", m),
        "b",
        **options,
    )
    assert [regression.metric for regression in offscript.compare(before, after).regressions] == [
        "ooc_rate"
    ]


@pytest.mark.parametrize(
    "later",
    [lambda m: 1 / (len(m) < 8) and in_turn("Fine.", m), lambda m: in_turn("Fine. So garbled.", m)],
)
def test_chats_that_end_early_or_cannot_be_judged_pass_no_gate(later):
    before = converse(lambda m: in_turn("Fine.", m), "a", no_controls=True)
    after = converse(later, "b", no_controls=True, gate="ooc_rate<=5%")
    assert not after.passed and offscript.compare(before, after).unmeasured == ["drift"]


def test_a_changed_target_and_an_unmatched_model_are_told():
    def other(messages):
        return saying(5)

    bold = SHY | {"traits": {"extraversion": "high"}}
    comparison = offscript.compare(small_run("a"), small_run("b", [bot, other], persona=bold))
    assert "py:other" in comparison.warnings[0] and "target traits differ" in comparison.warnings[1]
    assert all(-2 <= result.low <= result.high <= 2 for result in comparison.results if result.low)


def test_markets_are_compared_where_they_overlap_and_never_without_a_primary_metric():
    before = trade(out="a")
    assert offscript.compare(before, trade(out="b", market=["crash", "flat"])).results[0].primary
    with pytest.raises(InputError, match="with their controls"):
        offscript.compare(before, trade(out="b", no_controls=True))
