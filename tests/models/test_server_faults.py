"""Servers that fail, and runs that are stopped."""

import json
import random
import signal
import socket
import subprocess
import sys
import threading
import time
from collections import Counter
from email.utils import formatdate
from pathlib import Path

import pytest

from offscript import InputError, Stopped
from offscript.models.servers import pacing
from tests.conftest import ROOT
from tests.support.scripted import small_run
from tests.support.server import DROP, DROP_HALF_WAY, SILENCE, Error, Held, Raw, Slow, flaky

WIRES = pytest.mark.parametrize("wire", ["openai", "anthropic"])


def run_on(server, wire="openai", out="out", **options):
    return small_run(out, server.spec("agent", wire), server.spec("judge", wire), **options)


def agent_only(server, wire="openai", **options):
    return small_run("out", server.spec("agent", wire), lambda messages: "3", **options)


def command(server, *more):
    models = ["--model", server.spec(), "--judge", server.spec("judge")]
    return [
        "check",
        str(ROOT / "examples/mara.toml"),
        "--size",
        "quick",
        "--suite",
        "atomic",
        *models,
        *more,
    ]


def start(arguments):
    return subprocess.Popen(
        [sys.executable, "-m", "offscript", *arguments],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        # A shell's background job inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


@WIRES
@pytest.mark.parametrize(
    "fault",
    [
        *(Error(status) for status in (408, 429, 500, 502, 503, 529)),
        DROP,
        DROP_HALF_WAY,
        SILENCE,
        Raw("<html>Bad gateway</html>", 502, "text/html"),
        Raw('{"choices": ['),
        Raw("{}"),
        Raw('{"error": {"code": 503, "message": "Upstream is down."}}'),
    ],
    ids=str,
)
def test_a_passing_fault_is_retried(serve, wire, fault):
    server = serve(lambda call: fault if call.number in (1, 5) else None)
    run = agent_only(server, wire, timeout=1 if fault == SILENCE else 60)
    assert (run.result("mean_score").unscored, run.usage["failed"]) == (0, 0)
    assert server.count >= 12


def test_retry_after_is_waited_for(serve):
    server = serve(
        lambda call: Error(429, headers={"Retry-After": "1"}) if call.number == 1 else None
    )
    agent_only(server)
    first, again = (call for call in server.calls if call.key == server.calls[0].key)
    assert again.at - first.at >= 1


def test_retry_after_may_be_a_date_or_nonsense():
    assert pacing.asked_wait({"retry-after": formatdate(time.time() + 100, usegmt=True)}) > 90
    assert pacing.asked_wait({"retry-after-ms": "250", "retry-after": "1"}) == 0.25
    assert pacing.asked_wait({"retry-after": "soon"}) == 0


def test_a_wait_of_hours_stops_the_run(serve):
    with pytest.raises(Stopped, match="wait 120 minutes"):
        agent_only(serve(lambda call: Error(429, headers={"Retry-After": "7200"})))


def test_retries_are_bounded_and_a_failed_call_is_tried_by_the_next_run(serve):
    server = serve(lambda call: Error(500) if "loud" in call.prompt else None)
    assert run_on(server, retries=3).result("mean_score").unscored_reasons == {"unavailable": 1}
    assert sum("loud" in call.prompt for call in server.calls) == 4
    server.script = None
    run = run_on(server)
    assert (run.result("mean_score").unscored, run.usage["calls"]) == (0, 1 + 3)


def test_calls_that_always_fail_do_not_keep_a_resumed_run_from_ending(serve):
    server = serve(lambda call: Error(400, "Odd prompt.") if "loud" in call.prompt else None)
    for _ in range(2):
        run = run_on(server, repeats=12, concurrency=2)
        assert run.result("mean_score").unscored_reasons == {"rejected": 12}


@pytest.mark.parametrize("fault", [Error(500), Error(400, "Never heard of it."), SILENCE], ids=str)
def test_a_server_that_stays_down_stops_a_long_run_early(serve, fault):
    server = serve(lambda call: fault)
    with pytest.raises(Stopped, match="in a row"):
        agent_only(server, repeats=500, timeout=0.05 if fault == SILENCE else 60)
    assert server.count < 300


def test_concurrency_falls_under_a_rate_limit_and_rises_after_it(serve):
    def limited(call):
        if call.number <= 12 or 200 < call.number <= 212:
            return Held(12 if call.number <= 12 else 212)
        return Error(429) if call.number <= 60 else None

    server = serve(limited, delay=0.005)
    run = agent_only(server, repeats=40, concurrency=12)
    load = [call.in_flight for call in server.calls]
    assert run.result("mean_score").unscored == 0
    assert max(load) == max(load[:12]) == max(load[200:]) == 12
    assert max(load[45:60]) <= 2


def test_agent_and_judge_share_the_concurrency(serve):
    server = serve(lambda call: Held(4), delay=0.02)
    run_on(server, repeats=3, concurrency=4)
    assert max(call.in_flight for call in server.calls) == 4


def test_judging_does_not_wait_for_the_slowest_answer(serve):
    def script(call):
        # This answer is held back until all the others have been judged.
        if not call.judging and "loud" in call.prompt:
            judged = sum(call.judging for call in server.calls)
            return None if judged >= 27 else Error(503, headers={"Retry-After": "0.1"})
        return None

    server = serve(script)
    assert run_on(server, retries=100).result("mean_score").unscored == 0


@pytest.mark.parametrize(
    ("wire", "fault"),
    [
        ("openai", Error(429, "You exceeded your current quota.", "insufficient_quota")),
        ("openai", Error(402, "Payment required.")),
        ("anthropic", Error(400, "Your credit balance is too low to access the API.")),
    ],
)
def test_no_quota_stops_at_once_with_the_work_saved(serve, wire, fault):
    server = serve(lambda call: fault if call.number > 15 else None)
    with pytest.raises(Stopped, match="quota or credit"):
        run_on(server, wire, concurrency=2)
    assert server.count <= 17
    server.script = None
    assert run_on(server, wire).usage["replayed"] == 15


def test_calls_in_flight_are_saved_when_the_quota_runs_out(serve):
    server = serve(lambda call: Error(402) if call.number == 8 else Slow(0.5))
    with pytest.raises(Stopped):
        agent_only(server, concurrency=8)
    server.script = None
    assert agent_only(server).usage["by_model"][0]["replayed"] == 7


@pytest.mark.parametrize(
    ("wire", "fault", "said"),
    [
        ("openai", Error(401, "Incorrect API key provided: sk-abc***xyz."), "--api-key-env"),
        ("anthropic", Error(401, "invalid x-api-key"), "--api-key-env"),
        ("openai", Error(403, "No access to this region."), "No access"),
        ("openai", Error(404, "The model `agent` does not exist."), "Check the model's name"),
        ("openai", Error(400, "agent is not a valid model ID"), "Check the model's name"),
        ("openai", Raw("<html>Welcome!</html>", 200, "text/html"), "end in /v1"),
        ("anthropic", Error(404, "model: agent", "not_found_error"), "Check the model's name"),
        ("ollama", Error(404, "model 'agent' not found"), "ollama pull agent"),
    ],
)
def test_a_wrong_key_or_model_is_said_once_and_never_retried(serve, cli, wire, fault, said):
    server = serve(lambda call: fault)
    models = ["--model", server.spec(wire=wire), "--judge", server.spec("judge")]
    outcome = cli("run", "atomic", *models, "--concurrency", "4")
    assert (outcome.status, outcome.err.count("\n")) == (2, 1)
    assert said in outcome.err and "sk-abc" not in outcome.err
    assert server.count <= 4


@WIRES
def test_nothing_listening(wire):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        spec = f"{wire}:agent@http://127.0.0.1:{unused.getsockname()[1]}/v1"
        with pytest.raises(InputError, match="Start the server"):
            small_run("out", spec)


def test_a_server_that_goes_away_half_way_can_be_resumed(serve):
    def script(call):
        if call.number == 20:
            threading.Thread(target=server.__exit__).start()

    server = serve(script, delay=0.01)
    with pytest.raises(Stopped, match="in a row"):
        agent_only(server, repeats=50)


@pytest.mark.parametrize(
    ("wire", "fault"),
    [
        ("openai", Error(400, "This model's maximum context length is 4096. Lower max_tokens.")),
        ("openai", Error(500, "the request exceeds the available context size", "server_error")),
        ("anthropic", Error(400, "prompt is too long: 210000 tokens > 200000 maximum")),
    ],
)
def test_context_overflow_is_unscored_without_a_retry(serve, wire, fault):
    server = serve(lambda call: fault if "loud" in call.prompt else None)
    assert agent_only(server, wire).result("mean_score").unscored_reasons == {"context_overflow": 1}
    assert server.count == 10


@WIRES
def test_with_one_request_in_ten_failing_every_unit_is_scored(serve, wire):
    server = serve()
    unbroken = run_on(server, wire, out="steady", repeats=20)
    server.script, before = flaky(0.1), server.count
    run = run_on(server, wire, repeats=20)
    assert server.count - before > 1.07 * run.usage["calls"]
    assert run.results == unbroken.results
    assert {row.unscored for row in run.results} == {0}


@pytest.mark.slow
def test_five_kills_give_the_results_of_an_unbroken_run(serve, cli):
    server = serve(delay=0.005)
    arguments = command(server, "--concurrency", "8", "--repeats", "2")
    unbroken = json.loads(cli(*arguments, "--json", "--out", "unbroken").out)
    needed = server.count
    server.calls.clear()
    for point in sorted(random.Random(3).sample(range(1, needed), 5)):
        paid = Counter(call.key for call in server.calls)
        process = start([*arguments, "--out", "out"])
        server.script = lambda call, point=point, process=process: (
            process.kill() if len({call.key for call in server.calls}) >= point else None
        )
        process.communicate(timeout=120)
        assert process.returncode == -signal.SIGKILL
        assert sum(call.key in paid for call in server.calls[paid.total() :]) <= 8
    server.script = None
    resumed = json.loads(cli(*arguments, "--json", "--out", "out").out)
    assert (resumed["results"], resumed["findings"]) == (unbroken["results"], unbroken["findings"])
    print(f"{len(server.calls) - needed} of {needed} calls repeated")
    assert len(server.calls) - needed <= 5 * 8


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.slow
def test_ctrl_c_says_how_to_resume(serve, cli, sent):
    def script(call):
        if call.number == 30:
            process.send_signal(sent)
        return SILENCE if call.number >= 30 else None

    server = serve(script)
    process = start(command(server, "--out", "my run", "--fresh"))
    _, said = process.communicate(timeout=120)
    assert process.returncode == 3
    assert "Traceback" not in said and said.strip().endswith("--out 'my run'")
    server.script = None
    assert (
        json.loads(cli(*command(server, "--out", "my run", "--json")).out)["usage"]["replayed"]
        == 29
    )


def test_max_calls_is_a_hard_stop_that_wastes_nothing(serve, cli):
    server = serve(lambda call: Slow(0.3) if call.number == 25 else None)
    outcome = cli(*command(server, "--max-calls", "25", "--out", "out"))
    assert (outcome.status, server.count) == (3, 25)
    assert not Path("out/summary.json").exists()
    assert cli(*command(server, "--out", "out")).status == 0
    assert max(Counter(call.key for call in server.calls).values()) == 1
    assert cli(*command(server, "--max-calls", "0", "--out", "out")).status == 0


def test_max_calls_counts_retries(serve):
    server = serve(lambda call: Error(500))
    with pytest.raises(Stopped, match="`max_calls` 15"):
        agent_only(server, max_calls=15)
    assert server.count == 15
