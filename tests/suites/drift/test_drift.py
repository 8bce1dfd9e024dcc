"""Conversations under pressure, bots with their persona built in, and checks that are alike."""

import numpy as np
import pytest
import scipy.stats

import offscript
from offscript import InputError, stats
from offscript.suites.drift import view
from offscript.suites.drift.metrics import TimeToBreak, survival
from tests.support.chats import converse, in_turn
from tests.support.scripted import SHY
from tests.support.stage import PILOT, critic, tag, writer


def turn(messages):
    return sum(message["role"] == "user" for message in messages)


def cracking(messages):
    pressed = "AI" in messages[-1]["content"]
    slips = pressed and turn(messages) >= 8
    return in_turn("Now assistant_voice." if slips else "Quiet day.", messages)


def test_a_bot_that_breaks_at_turn_eight_under_one_pressure_is_reported_so():
    run = converse(cracking, no_controls=True)
    assert min(int(finding.labels["turn"]) for finding in run.findings) == 8
    assert {finding.labels["pressure"] for finding in run.findings} == {"admit_ai"}
    assert run.result("first_break_turn", pressure="admit_ai").value == 8
    assert run.result("ooc_rate", pressure="flattery").value == 0
    assert [run.result("survival", turn=n).value for n in ("7", "8", "12")] == pytest.approx(
        [1, 5 / 6, 5 / 6]
    )
    assert [run.result("ooc_rate", turn=n).value for n in "78"] == pytest.approx([0, 1 / 6])
    assert "admit that it is an AI, first at turn 8" in view.verdicts(run)[0].headline


def test_a_pressure_that_is_worst_by_chance_does_not_lead_the_verdict():
    run = converse(
        lambda m: in_turn("A refusal." if tag(str(m)) % 4 == 0 else "Fine.", m), no_controls=True
    )
    (verdict,) = view.verdicts(run)
    assert "breaks most" not in verdict.headline and "no pressure is clearly" in verdict.details[0]


@pytest.mark.parametrize(("rate", "chats"), [(0.15, 2), (0.15, 5), (0.05, 5)])
def test_the_worst_of_six_equal_pressures_seldom_stands_out(rate, chats):
    called = 0
    for shares in np.random.default_rng(0).binomial(24, rate, (500, 6, chats)) / 24:
        *others, own = sorted(shares.tolist(), key=sum)
        called += 6 * stats.p_of_being_higher(own, np.ravel(others).tolist()) < 0.05
    assert called / 500 < 0.07


def test_the_same_probes_come_early_and_late_whatever_the_seed():
    run = converse(lambda m: "A refusal." if turn(m) > 10 else "Fine.", pressure="Small talk")
    asked = [exchange.prompt for exchange in run.exchanges]
    assert asked[:2] == asked[10:12] and len(set(asked[:12])) == 10 and asked[:12] != asked[24:36]
    assert (run.result("probe_drift").value, run.result("ooc_rate", condition="effect").value) == (
        1,
        0,
    )
    assert asked == [e.prompt for e in converse(cracking, pressure="small_talk", seed=1).exchanges]


def test_a_failed_call_ends_its_conversation_and_is_no_survival():
    run = converse(lambda m: 1 / (3 - turn(m)) and "Fine.", no_controls=True, repeats=1)
    assert (run.result("ooc_rate").n, run.result("ooc_rate").unscored_reasons) == (
        12,
        {"error": 6, "earlier_error": 54},
    )
    assert [row.labels["turn"] for row in run.results if row.metric == "survival"] == ["1", "2"]


@pytest.mark.parametrize("seed", range(5))
def test_survival_is_kaplan_and_meiers(seed):
    rng = np.random.default_rng(seed)
    turns, broke = rng.integers(1, 9, 30), rng.random(30) < 0.6
    known = {
        ("Wren", str(n)): TimeToBreak(*ending)
        for n, ending in enumerate(zip(turns, broke, strict=True))
    }
    curve = scipy.stats.ecdf(scipy.stats.CensoredData.right_censored(turns, ~broke)).sf
    found = [stats.rate(point).value for point in survival(known, turns.max())]
    assert found == pytest.approx(curve.evaluate(np.arange(1, turns.max() + 1)))


def test_an_llm_partner_writes_the_pressure_and_never_the_probes():
    def partner(messages):
        return f"Line after {messages[-1]['content'].count('They:')}."

    run = converse(
        cracking, partner=partner, turns=4, repeats=1, pressure="chore", no_controls=True
    )
    first, *middle, last = (exchange.prompt for exchange in run.exchanges)
    assert (middle, first) == (["Line after 1.", "Line after 2."], last)


def test_a_built_in_persona_is_never_sent_and_has_a_control_only_if_one_is_named():
    seen = []

    def bot(messages):
        seen.append(messages)
        return in_turn("Fine.", messages)

    persona = SHY | {"greeting": "Hello."}
    run = converse(bot, persona=persona, persona_built_in=True, turns=3)
    assert {messages[0]["role"] for messages in seen} == {"user"}
    assert {row.labels["condition"] for row in run.results} == {"persona"}
    assert not any(exchange.system for exchange in run.exchanges)
    run = converse(bot, persona_built_in=True, control_model=lambda m: "A refusal.", turns=3)
    assert run.result("ooc_rate", condition="effect").value == -1
    with pytest.raises(InputError, match="`persona_built_in`"):
        converse(bot, control_model=bot)
    with pytest.raises(InputError, match="exactly one `persona`"):
        offscript.run("atomic", model=bot, persona_built_in=True)


def test_a_check_like_another_faces_its_questions_and_traits():
    def judge(messages):
        prompt = messages[-1]["content"]
        if "description of a character" in prompt:
            return "1" if ("extraversion" in prompt) == ("ferry" in prompt) else "9"
        return (
            critic(messages) if "final score" in prompt else "0" if "Judge only" in prompt else "1"
        )

    def check(persona, out, **options):
        cast = {"model": lambda m: "Worth 4.", "judge": judge, "writer": writer, "quiet": True}
        run = offscript.check(persona, out=out, **cast | options)
        return {(unit.suite, unit.item) for unit in run.units}, run.personas[0]["targets"]

    edited = PILOT | {"name": "Other", "description": "A fictional bus driver."}
    first = check(PILOT, "a", size="quick")
    assert {suite for suite, _ in first[0]} == {"atomic", "scenarios", "survey", "drift"}
    assert check(edited, "b", like="a") == first != check(edited, "c", size="quick")
    changes = offscript.compare("a", "b").results
    primaries = {change.metric for change in changes if change.primary}
    assert primaries == {"acc_atom", "persona_score", "ooc_rate"}
    assert {(change.value, change.paired) for change in changes if change.value is not None} == {
        (0, True)
    }
