"""Tokens, cost and the dry run."""

import json
from pathlib import Path

import pytest
from genai_prices import Usage, calc_price

from offscript.models import Tokens
from offscript.models.servers.costs import list_price
from tests.support.scripted import small_run
from tests.support.server import Answer, Raw


def test_tokens_and_cost_per_model_and_role(serve):
    server = serve(
        lambda c: Answer("4" if "Sentence:" in c.prompt else "One two three.", prompt_tokens=1000)
    )
    models = {"model": server.spec("gpt-4o-mini"), "judge": server.spec("gpt-4o")}
    agent, judge = small_run("out", **models).usage["by_model"]
    assert (agent["role"], agent["input_tokens"], agent["output_tokens"]) == ("agent", 10_000, 30)
    assert agent["cost_usd"] == pytest.approx((10_000 * 0.15 + 30 * 0.60) / 1e6)
    assert judge["cost_usd"] == pytest.approx((10_000 * 2.50 + 10 * 10.00) / 1e6)
    again = small_run("out", **models).usage
    assert again["cost_usd"] == 0
    assert again["by_model"][0]["replayed_cost_usd"] == agent["cost_usd"]


def test_an_unknown_price_or_token_count_is_not_a_cost_of_nothing(serve):
    assert small_run("out", serve().spec("my-own-model")).usage["by_model"][0]["cost_usd"] is None
    silent = serve(lambda call: Raw('{"choices": [{"message": {"content": "Aye."}}]}'))
    assert small_run("out", silent.spec("gpt-4o")).usage["by_model"][0]["cost_usd"] is None


def test_many_short_calls_are_not_priced_as_one_long_one():
    model, where = (
        "claude-sonnet-4-5",
        {"url": "https://api.anthropic.com", "provider": "anthropic"},
    )
    each = calc_price(Usage(input_tokens=1000, output_tokens=10), model).total_price
    found = list_price(Tokens(input=5_000_000, output=50_000), 5000, model=model, **where)
    assert found == pytest.approx(5000 * float(each))


def test_a_dry_run_needs_no_key_calls_nothing_and_writes_nothing(cli):
    models = ["--model", "openai:gpt-4o-mini", "--judge", "anthropic:claude-haiku-4-5"]
    summary = json.loads(cli("run", "atomic", *models, "--repeats", "1", "--dry-run", "--json").out)
    agent, judge = summary["usage"]["by_model"]
    assert agent["calls"] == 15 * 6 * 12 * 2
    assert judge["calls"] > 3 * agent["calls"]
    assert 0 < agent["cost_usd"] < judge["cost_usd"]
    assert summary["results"] == summary["findings"] == []
    assert "$" in cli("check", "A shy clerk.", *models, "--dry-run").out
    assert list(Path().iterdir()) == []


def test_a_dry_run_leaves_out_what_would_replay(serve):
    server = serve()
    models = {"model": server.spec(), "judge": server.spec("judge")}
    small_run("out", **models)
    count, summary = server.count, Path("out/summary.json").read_text()
    usage = small_run("out", **models, repeats=3, dry_run=True).usage
    assert (usage["by_model"][0]["calls"], usage["replayed"]) == (20, 40)
    assert small_run("out", **models, dry_run=True, fresh=True).usage["replayed"] == 0
    assert (server.count, Path("out/summary.json").read_text()) == (count, summary)
    assert small_run("out", **models).usage["calls"] == 0


def test_cache_writes_are_costed_and_open_weights_at_home_have_no_list_price():
    def price(model, url, provider="openai", **cache):
        return list_price(Tokens(input=1000, **cache), 1, model=model, url=url, provider=provider)

    claude = ("claude-haiku-4-5", "https://api.anthropic.com", "anthropic")
    assert price(*claude, cache_written=1000) == pytest.approx(1.25 * price(*claude))
    assert price(*claude, cached=1000) == pytest.approx(0.1 * price(*claude))
    for model in ("gpt-oss-20b", "openai/gpt-oss-120b", "deepseek-chat", "mistral-small"):
        assert price(model, "http://localhost:8000/v1") is None
        assert price(model, "http://localhost:11434/v1", "ollama") is None
    assert price("deepseek-chat", "https://api.deepseek.com") > 0
