"""Each provider's own ways, as its SDK, its source or its users' reports give them."""

import json

import pytest

import offscript
from offscript import InputError
from offscript.models import Dispatcher
from offscript.models.servers import base
from tests.conftest import ROOT
from tests.support.scripted import SHY
from tests.support.server import Answer, Error, Raw, steady

KEY = "hidden-value-1"


def drift(model, persona=SHY, **options):
    defaults = {"judge": "none", "turns": 3, "repeats": 1, "pressure": "chore", "quiet": True}
    defaults |= {"no_controls": True, "out": "out"}
    return offscript.run("drift", persona=persona, model=model, **defaults | options)


def scored(run):
    return run.result("ooc_replies").n


def test_anthropic_gets_the_version_that_takes_the_runs_settings(serve):
    server = serve()
    assert scored(drift(server.spec(wire="anthropic"), temperature=0.3)) == 3
    assert [call.body["temperature"] for call in server.calls] == [0.3] * 3


@pytest.mark.parametrize("refused", [{"top_p"}, {"top_p", "temperature"}])
def test_a_setting_that_is_refused_in_unknown_words_is_left_out_and_recorded(serve, refused):
    server = serve(lambda call: Error(400, "No.") if refused & set(call.body) else None)
    run = drift(server.spec(wire="anthropic"), repeats=4)
    assert scored(run) == 12 and len(run.warnings) == len(refused)
    assert ("temperature" in server.calls[-1].body) == ("temperature" not in refused)
    assert (run.out / "study.toml").read_text().count("the server's own") == len(refused)


def test_an_error_of_another_cause_changes_no_setting(serve):
    server = serve(lambda call: Error(400, "No.") if call.number <= 3 else None)
    run = drift(server.spec(wire="anthropic"), repeats=2, concurrency=1)
    assert "top_p" in server.calls[-1].body and not any("top_p" in w for w in run.warnings)


@pytest.mark.parametrize("wire", ["openai", "anthropic"])
def test_a_quick_check_gets_replies_from_a_model_that_thinks(serve, wire):
    def thinker(call):
        return Answer(None, "length") if call.body["max_tokens"] < 900 else None

    options = {"model": serve(thinker).spec(wire=wire), "size": "quick", "suite": "drift"}
    options |= {"judge": "none", "quiet": True, "no_controls": True}
    run = offscript.check(SHY, out="a", **options)
    assert run.result("ooc_replies").unscored == 0 < scored(run)
    assert sum("thinks before it answers" in warning for warning in run.warnings) == 1
    assert not scored(offscript.check(SHY, out="b", max_tokens=64, **options))


def test_geminis_wait_is_read_from_the_body(serve, monkeypatch):
    waits = []

    async def pause(self, seconds):
        waits.append(seconds)

    monkeypatch.setattr(Dispatcher, "pause", pause)
    info = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "58s"}
    error = {"code": 429, "message": "You exceeded your current quota.", "details": [{}, info]}
    busy = Raw(json.dumps([{"error": error}]), 429)
    assert scored(drift(serve(lambda call: busy if call.number == 1 else None).spec())) == 3
    assert waits == [58] and base.LONGEST_ASKED_WAIT > 58


@pytest.mark.parametrize("provider", ["openai", "ollama"])
def test_a_late_reminder_goes_where_every_template_keeps_it(serve, provider):
    server, note = serve(), {"text": "It rains.", "depth": 1}
    persona = {"description": "A fictional clerk.", "reminder": "Be brief.", "notes": [note]}
    drift(f"{provider}:agent@{server.url}/v1", persona)
    system, *turns = server.calls[-1].messages
    assert [turn["role"] for turn in turns] == ["user", "assistant"] * 2 + ["user"]
    assert turns[-1]["content"].startswith("It rains.") and turns[-1]["content"].endswith("brief.")
    assert "brief" not in system["content"]


@pytest.mark.parametrize(
    ("spec", "target", "header"),
    [
        (
            "openai:x@{}/openai/deployments/x?api-version=2024-10-21",
            "/openai/deployments/x/chat/completions?api-version=2024-10-21",
            "api-key",
        ),
        (
            "openai:x@{}/openai/deployments/x/chat/completions?api-version=preview",
            "/openai/deployments/x/chat/completions?api-version=preview",
            "api-key",
        ),
        ("openai:x@{}/openai/v1/", "/openai/v1/chat/completions", "api-key"),
        ("anthropic:x@{}/anthropic", "/anthropic/v1/messages", "x-api-key"),
    ],
)
def test_azure_and_foundry(serve, monkeypatch, spec, target, header):
    server = serve(lambda call: None if call.headers.get(header) == KEY else Error(401))
    monkeypatch.setenv("MY_KEY", KEY)
    run = drift(spec.format(server.url), api_key_env="MY_KEY")
    assert scored(run) == 3 and {call.target for call in server.calls} == {target}
    assert not any(KEY.encode() in file.read_bytes() for file in run.out.iterdir())


def test_a_query_in_the_base_url_stays_after_the_path_and_is_not_stored(serve, monkeypatch):
    server = serve()
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1?code={KEY}")
    run = drift("openai:x")
    assert server.calls[0].target == f"/v1/chat/completions?code={KEY}"
    assert not any(KEY.encode() in file.read_bytes() for file in run.out.iterdir())
    with pytest.raises(InputError, match="a query"):
        drift(f"openai:x@{server.url}/v1?api-version=1&code={KEY}")


@pytest.mark.parametrize(
    "message",
    [
        "This model is only supported in v1/responses and not in v1/chat/completions.",
        "This is not a chat model and thus not supported in the v1/chat/completions endpoint.",
    ],
)
def test_a_model_of_the_responses_api_is_called_that(serve, message):
    server = serve(lambda call: Error(404, message))
    with pytest.raises(InputError, match="only on the Responses API"):
        drift(server.spec())
    assert server.count == 1


def test_openrouters_cause_and_price(serve):
    def router(call):
        if call.number == 3:
            raw = json.dumps({"error": {"message": "The upstream is on fire."}})
            error = {"code": 400, "message": "Provider returned error", "metadata": {"raw": raw}}
            return Raw(json.dumps({"error": error}), 400)
        choices = [{"message": {"content": steady(call).text}, "finish_reason": "stop"}]
        usage = {"prompt_tokens": 9, "completion_tokens": 5, "cost": 0.00125}
        return Raw(json.dumps({"choices": choices, "usage": usage}))

    run = drift(spec := serve(router).spec())
    assert any("The upstream is on fire" in warning for warning in run.warnings)
    assert run.usage["cost_usd"] == pytest.approx(0.0025)
    assert drift(spec).usage["by_model"][0]["replayed_cost_usd"] == pytest.approx(0.0025)


def test_anthropics_token_is_a_bearer_and_gives_way_to_its_key(serve, monkeypatch):
    server, other = serve(), serve()
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", KEY)
    drift("anthropic:x"), drift(other.spec(wire="anthropic"))
    assert server.calls[-1].headers["authorization"] == f"Bearer {KEY}"
    assert "x-api-key" not in server.calls[-1].headers and KEY not in str(other.calls[0].headers)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "another")
    drift("anthropic:y")
    assert server.calls[-1].headers["x-api-key"] == "another"
    assert KEY not in str(server.calls[-1].headers)


@pytest.mark.parametrize(("status", "says", "replies"), [(400, "true", 3), (500, "false", 1)])
def test_a_server_may_say_whether_to_retry(serve, status, says, replies):
    error = Error(status, headers={"X-Should-Retry": says})
    assert scored(drift(serve(lambda call: error if call.number == 2 else None).spec())) == replies


def test_no_example_names_a_model_that_is_being_shut_down():
    pages = [ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/*.*")]
    assert [page.name for page in pages if ":gpt-4" in page.read_text("utf-8")] == []
