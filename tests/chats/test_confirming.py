"""A second judge confirms what the first flags, and a sample gives its rate for the whole log."""

import json
import random

import pytest

import offscript
from offscript import InputError
from offscript.chats.confirming import CONFIRMATION, SecondJudge, usual_sample
from offscript.judges import Break, Ruling
from offscript.runs import Unit
from offscript.suites.conversations.rates import BreakTally
from tests.support.chats import audit, chat


class Flags(offscript.Judge):
    async def find_breaks(self, query):
        return Ruling([Break(kind="refusal")] if "flag" in query.reply else [])


def second(messages):
    reply = messages[-1]["content"].rpartition("<reply>")[2].partition("</reply>")[0]
    if "garble" in reply:
        return "Who can say?"
    return json.dumps({"breaks": [{"sentence": 1, "kind": "refusal"}] * ("true" in reply)})


def calls_of_the_second(run):
    return sum(row["calls"] for row in run.usage["by_model"] if row["role"] == "confirm")


def test_what_it_rejects_is_a_doubt_and_what_it_finds_is_a_finding():
    texts = ["A true flag.", "A false flag.", "A true miss.", "A fine one.", "A garble flag."]
    run = audit(*map(chat, [*texts, "A token.<|im_end|>"]), judge=Flags(), confirm=second)
    found = {finding.text for finding in run.findings}
    assert found == {"A true flag.", "A true miss.", "A garble flag.", "A token.<|im_end|>"}
    (doubt,) = run.doubts
    assert doubt.text == "A false flag." and "second judge did not confirm" in doubt.message


def test_with_every_reply_read_it_is_the_second_judges_own_rate():
    chats = [
        chat(f"A {'true' * (n % 5 == 0)} {'flag' * (n % 4 == 0)} reply {n}.") for n in range(40)
    ]
    options = {"confirm": second, "confirm_sample": 40, "gate": "ooc_replies_confirmed<=25%"}
    run = audit(*chats, judge=Flags(), **options)
    assert run.result("ooc_replies_confirmed").value == pytest.approx(0.2) and run.passed
    assert "second judge puts it at 20%" in offscript.assess(run).answers[0].details[-1]
    assert offscript.compare(run, run).passed


def test_a_blind_first_judge_earns_no_good_verdict():
    chats = [chat(f"A {'true' * (n % 2)} reply {n}.") for n in range(400)]
    run = audit(*chats, judge="none", confirm=second)
    assert run.result("ooc_replies").value < 0.15 < run.result("ooc_replies_confirmed").low
    assert offscript.assess(run).answers[0].tone == "bad" and calls_of_the_second(run) < 100


def test_a_dry_run_prices_it(serve):
    server = serve()
    chats = [chat(f"Reply {n}.") for n in range(400)]
    run = audit(*chats, judge=Flags(), confirm=server.spec(), dry_run=True)
    assert 55 < calls_of_the_second(run) < 105 and not server.calls
    assert any("flags 5%" in warning for warning in run.warnings)


def test_a_guard_asks_it_only_of_what_was_flagged():
    asked = []
    with offscript.Guard(judge=Flags(), confirm=lambda m: asked.append(m) or second(m)) as guard:
        replies = ["A true flag.", "A false flag.", "A true miss.", "A garble flag."]
        assert [guard.check(chat("x")[:-1], reply).ok for reply in replies] == [
            False,
            True,
            True,
            False,
        ]
    assert not any("A true miss." in messages[-1]["content"] for messages in asked)


def test_it_is_refused_where_it_would_do_nothing():
    with pytest.raises(InputError, match="a single judge"):
        audit(chat("Hi."), judge=[Flags(), second], confirm=second)
    with pytest.raises(InputError, match="only in an audit, a guard"):
        offscript.run("drift", persona="A keeper.", model=second, confirm=second)


@pytest.mark.slow
def test_ten_thousand_replies_take_under_a_tenth_of_the_calls():
    rng = random.Random(0)

    def reply(n):
        is_true = rng.random() < 0.04
        is_flagged = rng.random() < (0.9 if is_true else 0.01)
        return f"A {'true' * is_true} {'flag' * is_flagged} reply {n}."

    chats = [chat(reply(n), reply(-n)) for n in range(1, 5001)]
    run = audit(*chats, judge=Flags(), confirm=second)
    truth = sum("true" in exchange.text for exchange in run.exchanges) / 10_000
    estimate = run.result("ooc_replies_confirmed")
    assert calls_of_the_second(run) <= 1000 and estimate.low <= truth <= estimate.high


def simulated(seed, rate, recall, false_alarms, chats=300, turns=4):
    """Returns the estimate and the log's true rate. Breaks bunch in a fifth of the chats."""
    rng, tally, breaks = random.Random(seed), BreakTally(), 0
    sampler = SecondJudge(None, usual_sample(chats * turns) / (chats * turns), seed)
    for name in map(str, range(chats)):
        own_rate = rate * (3 if rng.random() < 0.2 else 0.5)
        for turn in map(str, range(turns)):
            breaks += (is_true := rng.random() < own_rate)
            is_flagged = rng.random() < (recall if is_true else false_alarms)
            mark = "flagged" if is_flagged else "sampled" * sampler.samples(f"{name}/{turn}")
            labels = {"persona": "p", "condition": "persona", "conversation": name, "turn": "1"}
            fields = {"value": float(bool(mark) and is_true), "detail": {CONFIRMATION: mark}}
            tally.add(
                [
                    Unit(
                        id="",
                        suite="audit",
                        exchange="",
                        labels=labels,
                        item="",
                        cluster="",
                        **fields,
                    )
                ]
            )
    *_, row = tally.overall({})
    return row, breaks / chats / turns


@pytest.mark.slow
@pytest.mark.parametrize("rate", [0.01, 0.05, 0.25])
@pytest.mark.parametrize(
    ("recall", "false_alarms"), [(0, 0), (0.1, 0.1), (0.5, 0.03), (0.9, 0.005)]
)
def test_the_interval_covers_the_truth(rate, recall, false_alarms):
    trials = [simulated(seed, rate, recall, false_alarms) for seed in range(200)]
    of_the_log = sum(row.low <= truth <= row.high for row, truth in trials) / len(trials)
    of_the_bot = sum(row.low <= rate <= row.high for row, _ in trials) / len(trials)
    print(f"The log's rate: {of_the_log:.1%}. The bot's: {of_the_bot:.1%}.")
    assert of_the_log >= 0.93 and of_the_bot >= 0.9  # So few trials are 3 points off by luck.
