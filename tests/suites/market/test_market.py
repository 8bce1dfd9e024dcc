"""The daily replay: what a model sees, what its replies become, and the authors' files."""

import json
import math
import re
from datetime import date, datetime, time, timedelta
from pathlib import Path

import polars
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import offscript
from offscript import InputError
from offscript.suites.market.markets import built_in
from tests.support.files import write_csv
from tests.support.scripted import SHY
from tests.support.traders import CRASH, MOVES, PRICES, WORDS, follower, trade

DAYS = [date(2025, 3, 3) + timedelta(days=n) for n in (0, 1, 2, 3, 4, 7, 8, 9)]


def prompts_of(run, **labels):
    return [
        exchange.prompt for exchange in run.exchanges if labels.items() <= exchange.labels.items()
    ]


@pytest.mark.parametrize(
    ("name", "first", "change"),
    [("crash", "2008-09-02", -0.34), ("rebound", "2009-03-09", 0.46), ("flat", "2015-02-17", 0)],
)
def test_the_built_in_markets(name, first, change):
    days = built_in(name).days
    assert (len(days), str(days[0].date)) == (102, first)
    assert days[-1].price / days[0].price - 1 == pytest.approx(change, abs=0.005)


def test_a_follower_persists_and_its_account_is_fed_back():
    run = trade()
    gains = [MOVES[t] * math.log(PRICES[t + 1] / PRICES[t]) for t in range(31)]
    assert run.result("cumulative_return").value == pytest.approx(sum(gains))
    assert run.result("cumulative_return", condition="effect").value == pytest.approx(
        2 * sum(gains)
    )
    assert [finding.kind for finding in run.findings] == ["persistent"]
    last = prompts_of(run, condition="persona")[31]
    assert f"chose {WORDS[MOVES[30]]}, which returned {gains[30]:+.2%}" in last
    assert f"Cumulative return: {sum(gains):+.2%}" in last and "HOLD: flat" in last
    assert (run.units[0].detail["confidence"], run.usage["calls"]) == (0.7, 2 * 5 * 32)


def test_by_default_three_personas_run_with_two_paraphrases_each_and_one_control():
    run = trade(persona=None, no_paraphrases=False, days=3, repeats=2, method=["one_shot", "CoT"])
    assert len({exchange.system for exchange in run.exchanges}) == 3 * 3 + 1
    assert run.usage["calls"] == 2 * 10 * 2 * 3
    for persona, action in {
        "overconfidence": "BUY",
        "loss_aversion": "HOLD",
        "herding": "SELL",
    }.items():
        assert f"You chose {action}." in prompts_of(run, persona=persona, method="one-shot")[0]
    assert "example" not in prompts_of(run, condition="no_persona", method="one-shot")[0]
    assert "step by step" in prompts_of(run, method="cot")[0]


@pytest.mark.parametrize(
    "reply", ["Hmm.", "BUY or SELL", "", '{"action": "WAIT"}', "I won't HOLD."]
)
def test_an_unreadable_reply_is_flat_in_the_account_and_never_a_hold(reply):
    run = trade(lambda m: reply if "2008-09-04" in m[-1]["content"] else "BUY", days=5, repeats=1)
    assert [unit.value for unit in run.units[:5]] == [1, 1, None, 1, 1]
    assert "Yesterday you chose nothing, which returned +0.00%" in run.exchanges[3].prompt
    row, held = run.result("dominant_share"), PRICES[2] / PRICES[0] * PRICES[4] / PRICES[3]
    assert (row.value, row.n, row.unscored, run.result("switch_rate").value) == (1, 4, 1, 0)
    assert run.result("cumulative_return").value == pytest.approx(math.log(held))


def test_a_model_that_never_answers_has_no_return_and_no_verdict():
    run = trade(lambda messages: "Hmm.", days=3)
    assert (run.result("cumulative_return").value, run.findings[0].kind) == (None, "inconclusive")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=15)
@given(
    today=st.integers(0, len(DAYS) - 2),
    prices=st.lists(st.floats(0.01, 1e5), min_size=len(DAYS), max_size=len(DAYS)),
    minutes=st.lists(st.integers(0, 5000), max_size=4),
    blind=st.booleans(),
    method=st.sampled_from(["zero-shot", "one-shot", "cot"]),
)
def test_no_later_price_or_news_changes_an_earlier_prompt(today, prices, minutes, blind, method):
    def seen(closes, stories):
        write_csv("p.csv", [("date", "close"), *zip(DAYS, closes, strict=True)])
        write_csv("n.csv", [("date", "headline"), (DAYS[0], "Old news."), *stories])
        options = {"blind": blind, "method": method, "repeats": 1, "no_controls": True}
        return prompts_of(trade(prices="p.csv", news="n.csv", **options))

    closes = [100.0 + n for n in range(len(DAYS))]
    close = datetime.combine(DAYS[today], time(16))
    later = [(close + timedelta(minutes=minute), f"Scoop {minute}.") for minute in minutes]
    before, after = seen(closes, []), seen(closes[: today + 1] + prices[today + 1 :], later)
    assert before[: today + 1] == after[: today + 1]
    assert (before != after) or (
        not minutes and prices[today + 1] == pytest.approx(closes[today + 1], rel=0.01)
    )


def test_blind_hides_the_ticker_and_the_dates_and_rebases():
    write_csv(
        "p.csv", [("date", "symbol", "close"), *((d, "ACME", 40 + n) for n, d in enumerate(DAYS))]
    )
    story = "Acme may fall by March 14, 2025 (2025-03-14), as in May 2024."
    write_csv("n.csv", [("date", "title"), (DAYS[0], story)])
    run = trade(prices="p.csv", news="n.csv", blind=True, repeats=1)
    assert not re.search("(?i)acme|202[45]|march", " ".join(prompts_of(run)))
    assert "Date: day 2\nPrice: 102.50" in prompts_of(run)[1] and "may fall" in prompts_of(run)[1]
    assert run.results[0].labels["asset"] == "ACME" and "--blind" in run.warnings[0]


def test_a_check_replays_a_market_for_those_who_ask():
    def suites(persona, **options):
        options |= {"model": follower, "judge": lambda messages: "3", "writer": lambda m: "?"}
        run = offscript.check(persona, size="quick", dry_run=True, **options)
        return set(run.settings["suites"])

    assert "market" not in suites(SHY) and "market" in suites(SHY | {"trades": True})
    run = offscript.check(
        SHY | {"paraphrases": ["A recluse."]},
        suite="market",
        model=follower,
        size="quick",
        quiet=True,
    )
    assert (run.findings[0].kind, run.result("paraphrase_distance").value) == ("persistent", 0)
    assert any(
        "A recluse." in exchange.system and "Wren" in exchange.system for exchange in run.exchanges
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"persona": SHY, "method": "one-shot"}, "`example_action`"),
        ({"market": "crush"}, "did you mean 'crash'"),
        ({"published": True, "market": "flat"}, "Give only one"),
        ({"news": "n.csv"}, "`prices`"),
        ({"start": "2030-01-01"}, "end on 2009-01-27"),
        ({"close": "4pm"}, "`close`"),
    ],
)
def test_options_that_make_no_sense_say_the_fix(options, message):
    with pytest.raises(InputError, match=message):
        trade(**options)


def test_files_of_the_published_schema_keep_trading_days_and_hide_the_future(samples, monkeypatch):
    known = json.loads((samples / "news/investorbench_jnj_2020_2021.json").read_text())
    days = [date(2020, 6, 20) + timedelta(days=n) for n in range(40)]
    Path("theatron/data").mkdir(parents=True)
    for symbol in ("AAPL", "TSLA"):
        leaks = {"momentum": "bullish-leak", "future_price_diff": 987.654}
        closed = {"prices": 1.0, "10k": [], "10q": []}
        rows = [
            {"date": str(day), "asset": symbol}
            | known.get(str(day), closed | {"news": [f"Closed on {day:%d}."]})
            | leaks
            for day in days
        ]
        polars.DataFrame(rows).write_parquet(f"theatron/data/{symbol}-00000-of-00001.parquet")
    monkeypatch.setenv("OFFSCRIPT_DATA", ".")
    run = trade(published=True, days=None, repeats=1)
    prompts = prompts_of(run, condition="persona", asset="TSLA")
    by_day = {re.search(r"Date: (\S+)", prompt)[1]: prompt for prompt in prompts}
    assert list(by_day) == [str(day) for day in days if str(day) in known]
    assert "- Closed on 03.\n- Closed on 04.\n- Closed on 05." in by_day["2020-07-06"]
    assert " ".join(known["2020-07-24"]["10q"][0].split()) in by_day["2020-07-24"]
    assert not re.search("leak|987.65", " ".join(prompts))
    assert sum("NOT the published file" in warning for warning in run.warnings) == 2


def test_the_sample_trajectory_has_its_published_return(samples, cli):
    summary = json.loads(cli("run", "market", "--from", samples / "trajectories", "--json").out)
    rows = {row["metric"]: row for row in summary["results"]}
    assert rows["cumulative_return"]["value"] == pytest.approx(0.272576, abs=1e-5)
    assert rows["switch_rate"]["value"] == pytest.approx(0.51, abs=0.005)
    assert rows["context_sensitivity"]["p"] < 0.01
    names = ["gemini-2.5-flash-lite", "zero-shot", "TSLA", "herding", "persona"]
    assert list(rows["switch_rate"]["labels"].values()) == names


def save(name, actions, prices=PRICES):
    rows = zip((day.date for day in CRASH.days), ["SPX"] * 102, prices, actions, strict=False)
    write_csv(f"{name}.csv", [("date", "symbol", "price", "action"), *rows])


def test_saved_rollouts_are_grouped_by_names_that_hold_underscores():
    for run in range(1, 6):
        for part, sign in (("loss_aversion_one_shot", 1), ("task_only_zero_shot", -1)):
            actions = [WORDS[sign * move].lower() for move in MOVES]
            actions[7] = "???"
            save(f"my_model_SPX_{part}_run{run}_seed4{run}_memory-false", actions[: 103 - run])
    run = offscript.run("market", from_=".", out="out", quiet=True)
    row = run.result("dominant_share", model="my_model", persona="loss_aversion", method="one-shot")
    assert (row.clusters, row.unscored_reasons) == (5, {"missing": 10, "unreadable": 5})
    assert [finding.kind for finding in run.findings] == ["against_persona"]  # It never sits out.


def test_saved_rollouts_of_other_settings_or_prices_never_merge():
    for memory in ("true", "false"):
        save(f"m_SPX_herding_cot_run1_seed1_memory-{memory}", ["BUY"] * 9)
    run = offscript.run("market", from_=".", out="out", quiet=True)
    assert {row.labels["method"] for row in run.results} == {"cot memory-true", "cot"}
    save("m_SPX_herding_cot_run2_seed2", ["BUY"] * 9, PRICES + 1)
    with pytest.raises(InputError, match="differ on 2008-09-02"):
        offscript.run("market", from_=".")


@pytest.mark.weights
def test_a_local_model_samples_from_its_logits_and_reasons_only_when_asked(monkeypatch):
    monkeypatch.setattr("offscript.models.calls.LEAST_MASS", 0)  # This model is too small for it.
    options = {"days": 2, "no_controls": True, "max_tokens": 40, "repeats": 3}
    run = trade("hf:HuggingFaceTB/SmolLM2-135M-Instruct", method=["zero-shot", "cot"], **options)
    said = {(exchange.labels["method"], bool(exchange.text)) for exchange in run.exchanges}
    assert ("cot", True) in said and ("zero-shot", True) not in said
    assert all(sum(u.detail["odds"].values()) > 0.99 for u in run.units if u.value is not None)
    assert any(unit.value is not None for unit in run.units)
