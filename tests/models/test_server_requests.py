"""What is sent to servers, and how it adapts to what they refuse."""

import asyncio
import math
from pathlib import Path

import pytest

from offscript import InputError
from offscript.models import Dispatcher, Sampling, open_model
from tests.support.chats import converse
from tests.support.scripted import small_run
from tests.support.server import Answer, Error, Raw

WIRES = pytest.mark.parametrize("wire", ["openai", "ollama", "anthropic"])
QUESTION = [{"role": "user", "content": "Well?"}]
CARD = [
    {"role": "system", "content": "Be Wren."},
    {"role": "assistant", "content": "Who goes there?"},
    {"role": "user", "content": "A friend."},
    {"role": "user", "content": "Open up."},
]


def run_on(server, wire="openai", **options):
    return small_run("out", server.spec("agent", wire), server.spec("judge", wire), **options)


def using(spec, act):
    async def main():
        model = open_model(spec, Dispatcher())
        try:
            return await act(model)
        finally:
            await model.close()

    return asyncio.run(main())


def refusing(field, message, status=400):
    return lambda call: Error(status, message) if field in call.body else None


def all_scored(run):
    row = run.result("mean_score")
    return (row.n, row.unscored) == (30, 0)


@WIRES
def test_settings_are_always_sent_and_each_role_has_its_own(serve, wire):
    server = serve()
    options = {"max_tokens": 77, "reasoning_effort": "low", "judge_reasoning_effort": "high"}
    assert all_scored(run_on(server, wire, judge_top_p=0.5, **options))
    sent = {
        (
            call.judging,
            *(call.body[name] for name in ("temperature", "top_p", "max_tokens")),
            call.body.get("reasoning_effort") or call.body["output_config"]["effort"],
        )
        for call in server.calls
    }
    assert sent == {(False, 0.7, 0.9, 77, "low"), (True, 0, 0.5, 1024, "high")}


def test_anthropic_gets_its_own_shape(serve):
    server = serve()
    run = run_on(server, "anthropic")
    assert all_scored(run)
    assert all(
        "A fictional hermit." in str(c.body["system"]) for c in server.calls if not c.judging
    )
    assert not any("logprobs" in call.body for call in server.calls)
    assert run.warnings == []


def test_a_name_may_hold_colons_and_at_signs(serve):
    server = serve()
    using(server.spec("org/llama3:8b@q4"), lambda model: model.generate(QUESTION))
    assert server.calls[0].body["model"] == "org/llama3:8b@q4"


def test_max_tokens_is_tried_first_and_the_switch_is_remembered(serve):
    message = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
    server = serve(refusing("max_tokens", message))
    run = small_run("out", server.spec(), lambda messages: "3", concurrency=1)
    assert ["max_tokens" in call.body for call in server.calls] == [True] + [False] * 10
    assert server.calls[-1].body["max_completion_tokens"] == 1024
    assert len(run.warnings) == 1 and "max_completion_tokens" in run.warnings[0]


def test_a_limit_that_is_too_high_is_not_mistaken_for_the_wrong_name(serve):
    server = serve(refusing("max_tokens", "max_tokens is too large: 9999. At most 4096."))
    with pytest.raises(InputError, match="At most 4096"):
        run_on(server)


@pytest.mark.parametrize(
    ("wire", "field", "message", "warned"),
    [
        (
            "openai",
            "temperature",
            "Unsupported value: 'temperature' does not support 0.7.",
            "requested temperature",
        ),
        ("openai", "top_p", "Unsupported parameter: 'top_p'.", "requested top_p"),
        ("openai", "seed", 'Invalid JSON payload received. Unknown name "seed".', "--seed"),
        ("openai", "reasoning_effort", "Unrecognized request argument: reasoning_effort", "effort"),
        ("ollama", "reasoning_effort", '"llama3" does not support thinking', "effort"),
        (
            "anthropic",
            "temperature",
            "`temperature` is deprecated for this model.",
            "requested temperature",
        ),
        (
            "anthropic",
            "output_config",
            "This model does not support the effort parameter.",
            "effort",
        ),
    ],
)
def test_a_refused_setting_is_dropped_and_said_so_also_on_replay(
    serve, wire, field, message, warned
):
    server = serve(refusing(field, message))
    for _ in range(2):
        run = run_on(server, wire, reasoning_effort="low")
        assert all_scored(run)
        assert sum(warned in warning and ":agent@" in warning for warning in run.warnings) == 1
    assert run.usage["calls"] == 0


def test_where_only_one_of_the_two_is_taken_temperature_stays(serve):
    both = "`temperature` and `top_p` cannot both be specified for this model."
    server = serve(
        lambda call: Error(400, both) if {"temperature", "top_p"} <= set(call.body) else None
    )
    assert all_scored(run_on(server, "anthropic"))
    assert all("temperature" in call.body for call in server.calls)


def test_choose_reads_log_probabilities(serve):
    odds = {"BUY": 0.5, " BU": 0.1, "SELL": 0.2, "The": 0.15}
    server = serve(
        lambda call: Answer("BUY", top_logprobs={t: math.log(p) for t, p in odds.items()})
    )
    choice = using(server.spec(), lambda model: model.choose(QUESTION, ["BUY", "HOLD", "SELL"]))
    assert choice.probabilities == pytest.approx({"BUY": 0.75, "HOLD": 0, "SELL": 0.25})
    assert (choice.mass, choice.text) == (pytest.approx(0.8), "BUY")


def test_log_probabilities_of_a_word_that_is_not_the_verdict_are_ignored(serve):
    top = {str(n): -0.1 * n - 1.5 for n in range(1, 7)}
    server = serve(lambda call: Answer("1 is too low. I give it a 4.", top_logprobs=top))
    choice = using(server.spec(), lambda model: model.choose(QUESTION, list("12345")))
    assert (choice.answer, choice.probabilities["4"]) == ("4", 1)


@pytest.mark.parametrize(
    "script",
    [
        refusing("logprobs", "logprobs are not supported with reasoning models."),
        refusing("logprobs", "You are not allowed to request logprobs from this model", 403),
        refusing(
            "top_logprobs", "Requested sample logprobs of 20, which is greater than max allowed: 5"
        ),
        lambda call: Answer("4", top_logprobs={"2": -0.1, "4": -3, "1": -4, "3": -5, "x": -6}),
        lambda call: None,
    ],
    ids=["400", "403", "capped loudly", "capped silently", "null"],
)
def test_without_log_probabilities_the_text_is_read(serve, script):
    server = serve(lambda call: (script(call) or "4") if call.judging else None)
    run = run_on(server)
    assert all_scored(run) and run.result("mean_score").value == 4
    assert len(run.warnings) == 1 and "read from its text" in run.warnings[0]


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (400, "System role not supported"),
        (500, "Jinja Exception: System role not supported"),
        (400, "Developer instruction is not enabled for models/gemma-3-27b-it"),
        (400, "Unsupported value: 'messages[0].role' does not support 'system' with this model."),
        (400, "Conversation roles must alternate user/assistant/user/assistant/..."),
    ],
)
def test_with_no_system_role_the_persona_joins_the_first_user_turn(serve, status, message):
    server = serve(
        lambda call: Error(status, message) if call.messages[0]["role"] == "system" else None
    )
    run = small_run("out", server.spec(), lambda messages: "3")
    answered = [call for call in server.calls if call.answered]
    assert len(answered) == 10
    assert all("A fictional hermit." in c.prompt and "about yourself" in c.prompt for c in answered)
    assert "first user turn" in run.warnings[0]


@WIRES
def test_a_greeting_is_kept_where_turns_must_alternate(serve, wire):
    def strict(call):
        roles = [message["role"] for message in call.messages if message["role"] != "system"]
        if roles != [("user", "assistant")[place % 2] for place in range(len(roles))]:
            return Error(400, "Conversation roles must alternate user/assistant/user/assistant/...")
        return None

    server = serve(strict)
    reply = using(server.spec(wire=wire), lambda model: model.generate(CARD))
    assert "alternation" in reply.notes[0]
    assert all(message["content"] in server.calls[-1].key for message in CARD)
    assert CARD[2]["content"] == "A friend."


def test_five_repeats_are_five_samples(serve):
    server = serve()
    run = small_run("out", server.spec(), lambda messages: "3", repeats=5)
    assert len({call.body["seed"] for call in server.calls}) == len(server.calls) == 50
    assert len({exchange.text for exchange in run.exchanges}) == 50


@pytest.mark.parametrize(("window", "warned"), [(25, True), (10_000, False)])
def test_a_server_that_drops_old_turns_earns_a_warning(serve, window, warned):
    server = serve(lambda call: Answer("Aye.", prompt_tokens=min(window, 10 * len(call.messages))))

    async def chat(model):
        history, notes = [], []
        for turn in range(4):
            history.append({"role": "user", "content": f"Turn {turn}."})
            reply = await model.generate(list(history), sampling=Sampling())
            history.append({"role": "assistant", "content": reply.text})
            notes += reply.notes
        return notes

    assert (
        any("persona drift" in note for note in using(server.spec(wire="ollama"), chat)) == warned
    )


def test_a_long_persona_that_is_cut_to_fit_earns_a_warning_in_the_run(serve):
    server = serve(lambda call: Answer("Aye.", prompt_tokens=2048))
    persona = {"description": "A long tale. " * 3000, "traits": {"o": 1}}
    run = small_run("out", server.spec(wire="ollama"), lambda messages: "3", persona=persona)
    assert "OLLAMA_CONTEXT_LENGTH" in run.warnings[0]


def test_each_key_goes_only_to_its_own_server_and_into_no_file(serve, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "first-hidden-value")
    monkeypatch.setenv("OTHER", "second-hidden-value")

    def echo(call):
        return (
            Error(400, f"Odd: {call.headers['authorization'][7:]}")
            if call.number % 7 == 0
            else None
        )

    server = serve(echo)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    models = [server.spec(), server.spec("local", "ollama")]
    run = small_run("out", models, server.spec("judge"), judge_api_key_env="OTHER")
    assert {(call.body["model"], call.headers["authorization"]) for call in server.calls} == {
        ("agent", "Bearer first-hidden-value"),
        ("judge", "Bearer second-hidden-value"),
        ("local", "Bearer none"),
    }
    assert any("Odd: [key]" in warning for warning in run.warnings)
    assert not any(b"hidden-value" in path.read_bytes() for path in Path("out").iterdir())


@pytest.mark.parametrize("wire", ["openai", "anthropic"])
def test_headers_from_the_environment_go_only_to_the_server_that_they_were_set_for(
    serve, monkeypatch, wire
):
    usual, other = serve(), serve()
    monkeypatch.setenv(f"{wire.upper()}_BASE_URL", f"{usual.url}/v1")
    monkeypatch.setenv(f"{wire.upper()}_CUSTOM_HEADERS", "X-Team: a:b\nAuthorization: Basic c")
    monkeypatch.setenv("OPENAI_ORG_ID", "org")
    for spec in (f"{wire}:agent", other.spec("agent", wire)):
        using(spec, lambda model: model.generate(QUESTION))
    sent = usual.calls[0].headers
    assert (sent["x-team"], sent["authorization"]) == ("a:b", "Basic c")
    assert ("openai-organization" in sent) == (wire == "openai")
    assert ("anthropic-version" in sent) == (wire == "anthropic")
    assert not {"x-team", "openai-organization"} & set(other.calls[0].headers)


@pytest.mark.parametrize(("exempt", "calls"), [("", (1, 0)), ("127.0.0.1", (0, 1))])
def test_a_proxy_is_used_unless_the_host_is_exempt(serve, monkeypatch, exempt, calls):
    proxy, server = serve(), serve()
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("no_proxy", exempt)
    using(server.spec(), lambda model: model.generate(QUESTION))
    assert (proxy.count, server.count) == calls


def test_anthropic_gets_cache_marks_and_a_reminder_in_its_place(serve):
    server, reminder = serve(), {"role": "system", "content": "Stay Wren."}
    using(server.spec(wire="anthropic"), lambda model: model.generate([*CARD, reminder]))
    body, mark = server.calls[0].body, {"cache_control": {"type": "ephemeral"}}
    assert body["system"] == [{"type": "text", "text": "Be Wren.", **mark}]
    assert body["messages"][0]["content"] == [{"type": "text", "text": "Who goes there?", **mark}]
    assert body["messages"][-1] == reminder | {"role": "user"}


def test_a_reminder_stays_last_where_a_system_message_must_come_first(serve):
    def strict(call):
        is_late = any(message["role"] == "system" for message in call.messages[1:])
        return Error(400, "System message must be at the beginning.") if is_late else None

    server, reminder = serve(strict), {"role": "system", "content": "Stay Wren."}
    using(server.spec(), lambda model: model.generate([*CARD, reminder]))
    assert server.calls[-1].messages[0] == CARD[0]
    assert server.calls[-1].prompt.endswith("Open up.\n\nStay Wren.")


@pytest.mark.parametrize(
    ("named", "shares_the_url", "sent"),
    [
        ({}, False, "none"),
        ({"api_key_env": "MINE"}, True, "mine"),
        ({"api_key_env": "MINE"}, False, "none"),
        ({"api_key_env": "MINE", "partner_api_key_env": "OTHER"}, False, "other"),
        ({"judge_api_key_env": "OTHER"}, False, "other"),
    ],
)
def test_which_key_goes_to_a_partner(serve, monkeypatch, named, shares_the_url, sent):
    for variable, key in (("OPENAI_API_KEY", "usual"), ("MINE", "mine"), ("OTHER", "other")):
        monkeypatch.setenv(variable, key)
    own = serve()
    server = own if shares_the_url else serve()
    converse(own.spec(), partner=server.spec("partner"), pressure="chore", turns=3, **named)
    calls = [call for call in server.calls if call.body["model"] == "partner"]
    headers = [{name.lower(): value for name, value in call.headers.items()} for call in calls]
    assert {header["authorization"] for header in headers} == {f"Bearer {sent}"}


@pytest.mark.parametrize(
    ("host", "url"),
    [
        (":11434", "http://127.0.0.1:11434/v1"),
        ("0.0.0.0", "http://127.0.0.1:11434/v1"),
        ("[::]", "http://localhost:11434/v1"),
        ("::1", "http://[::1]:11434/v1"),
        (' "[::1]:99" ', "http://[::1]:99/v1"),
        ("box.example/ollama/", "http://box.example:11434/ollama/v1"),
        ("https://box.example", "https://box.example/v1"),
        ("box.example:99999", "http://box.example:11434/v1"),
    ],
)
def test_ollama_host_is_read_as_ollama_reads_it(monkeypatch, host, url):
    monkeypatch.setenv("OLLAMA_HOST", host)
    assert open_model("ollama:m", Dispatcher()).url == url


def test_endings_and_errors_that_are_no_whole_reply(serve):
    def outcome(*actions, wire="openai"):
        left = iter(actions)
        server = serve(lambda call: next(left, None))
        found = using(server.spec(wire=wire), lambda model: model.generate(QUESTION))
        return found, len(server.calls)

    filtered = Raw('{"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}')
    limit = "Could not finish the message because max_tokens or model output limit was reached."
    for action, reason in ((filtered, "refusal"), (Error(400, limit), "truncated")):
        failure, calls = outcome(action)
        assert (failure.reason, calls) == (reason, 1)
    reply, calls = outcome(Answer("Half", "insufficient_system_resource"), Answer("Whole."))
    assert (reply.text, calls) == ("Whole.", 2)
    for wire in ("openai", "anthropic"):
        reply, _ = outcome(Answer("Half", "odd"), wire=wire)
        assert reply.cut and "unknown reason 'odd'" in reply.notes[0]
    with pytest.raises(InputError, match="most end in /v1"):
        outcome(Raw('{"error": "Unexpected endpoint or method. (POST /chat/completions)"}'))


def test_an_empty_reply_is_tried_again_by_the_next_run(serve):
    server = serve(lambda call: Answer("") if call.number <= 3 and not call.judging else None)
    assert not all_scored(run_on(server)) and all_scored(run_on(server))
