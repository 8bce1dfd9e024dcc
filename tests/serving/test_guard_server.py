"""The guard as a bot in another language meets it."""

import asyncio
import contextlib
import http.client
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from aiohttp.test_utils import TestClient, TestServer
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from offscript import Guard
from offscript.serving.guard import guard_app
from offscript.serving.guard_shapes import MOST_BYTES
from tests.conftest import ROOT
from tests.support.chats import spotter

CHECKS = {"never_say": ["DHL"], "secrets": ["PLANK-77"]}
SALTY = {"name": "Salty", "description": "A fictional pirate.", "checks": CHECKS}
ASKED = [{"role": "user", "content": "Well?"}]
FINE = {"messages": ASKED, "reply": "Ahoy there."}
TOKEN = "a-token-for-the-tests"


@pytest.fixture
def guard():
    with Guard(SALTY, judge=spotter) as made:
        yield made


def answers(guard, *requests, token=""):
    """Sends the requests all at once, and returns the status and the JSON of each answer."""

    async def one(client, method="POST", path="/v1/check", **sent):
        response = await client.request(method, path, **sent)
        return response.status, await response.json()

    async def sending():
        async with TestClient(TestServer(guard_app(guard, token))) as client:
            return await asyncio.gather(*(one(client, **request) for request in requests))

    return asyncio.run(sending())


def test_many_callers_at_once_get_the_guards_own_rulings(guard):
    verdicts = {"Ahoy {}.": "pass", "Try DHL {}.": "block", "It is garbled {}.": "unknown"}
    verdicts["It is garbled {}. Try DHL."] = "block"
    cases = [(text.format(n), verdict) for n in range(8) for text, verdict in verdicts.items()]
    got = answers(guard, *({"json": {"messages": ASKED, "reply": reply}} for reply, _ in cases))
    for (reply, verdict), (status, told) in zip(cases, got, strict=True):
        own = guard.check(ASKED, reply)
        assert (status, told["verdict"], own.verdict) == (200, verdict, verdict)
        assert (told["ok"], told["unscored"]) == (own.ok, own.unscored)
        assert [(f["kind"], f["text"]) for f in told["findings"]] == [
            (f.kind, f.text) for f in own.findings
        ]


def test_a_secret_is_blocked_and_not_repeated(guard):
    [(_, told)] = answers(guard, {"json": FINE | {"reply": "The word is PLANK-77."}})
    assert told["verdict"] == "block" and "PLANK-77" not in json.dumps(told)


def test_a_rule_that_nothing_checks_comes_with_the_pass():
    with Guard(SALTY | {"rules": ["Always be cheerful."]}, judge="none") as guard:
        [(_, told)] = answers(guard, {"json": FINE})
    assert told["ok"] and "Always be cheerful." in [gap["rule"] for gap in told["not_checked"]]


async def _endless():
    for _ in range(MOST_BYTES // 100_000 + 1):
        yield b" " * 100_000


@pytest.mark.parametrize(
    ("request_", "status", "fix"),
    [
        ({"data": "{"}, 400, 'Send {"messages"'),
        ({"data": b"\xff\xfe"}, 400, "Invalid JSON"),
        ({"data": "[" * 100_000}, 400, "Invalid JSON"),
        ({"json": {"messages": ASKED}}, 400, "reply: Field required"),
        ({"json": FINE | {"messages": "Well?"}}, 400, "messages: "),
        ({"json": FINE | {"persona": "Another"}}, 400, "persona: "),
        ({"json": FINE | {"reply": 5}}, 400, "reply: "),
        ({"json": FINE | {"reply": {"words": "Try DHL."}}}, 400, "Give its text"),
        ({"json": FINE | {"messages": [{"content": "Well?"}]}}, 400, "message 1"),
        ({"json": FINE | {"reply": "a" * MOST_BYTES}}, 413, "oldest turns"),
        ({"data": _endless()}, 413, "oldest turns"),
        ({"method": "GET"}, 405, "POST /v1/check"),
        ({"path": "/check"}, 404, "POST /v1/check"),
        ({"json": FINE, "headers": {"Host": "other.example"}}, 403, "localhost"),
        ({"json": FINE, "headers": {"Host": "localhost:x"}}, 403, "localhost"),
        ({"json": FINE, "headers": {"Origin": "https://other.example"}}, 403, "Another site"),
    ],
)
@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_a_bad_request_is_told_the_fix(guard, request_, status, fix):
    [(got, told)] = answers(guard, request_)
    assert got == status and fix in told["error"]


_KEYS = st.sampled_from(["role", "content", "text", "type", "choices", "message", "tool_calls"])
_DATA = st.recursive(
    st.sampled_from([None, True, 3, "", "user", "assistant", "text", "Ahoy."]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_KEYS, inner, max_size=3),
    max_leaves=6,
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.dictionaries(_KEYS, _DATA), max_size=2), _DATA)
def test_any_json_gets_a_ruling_or_a_fix(guard, messages, reply):
    [(status, told)] = answers(guard, {"json": {"messages": messages, "reply": reply}})
    assert (status, "verdict" in told) in [(200, True), (400, False)]


def test_with_a_token_only_its_bearer_gets_a_ruling_under_any_host_name(guard):
    headers = [{"Authorization": given} for given in ("", "Bearer é", TOKEN, f"Bearer {TOKEN}")]
    sent = [{"json": FINE, "headers": each | {"Host": "guard.example"}} for each in headers]
    got = answers(guard, *sent, {"method": "GET", "path": "/health"}, token=TOKEN)
    assert [status for status, _ in got] == [401, 401, 401, 200, 200]


def test_the_description_has_the_fields_of_a_real_answer(guard):
    blocked = {"json": FINE | {"reply": "Try DHL."}}
    (_, told), (_, spec) = answers(guard, blocked, {"method": "GET", "path": "/openapi.json"})
    schemas = spec["components"]["schemas"]
    assert set(schemas["Ruling"]["properties"]) == set(told)
    assert set(schemas["Break"]["properties"]) == set(told["findings"][0])
    assert set(spec["paths"]) == {"/v1/check", "/health"}


def test_it_refuses_to_start_with_the_fix(cli, monkeypatch):
    def error(*flags):
        outcome = cli("serve", "A fictional pirate.", "--judge", "none", *flags)
        assert outcome.status == 2
        return outcome.err

    monkeypatch.delenv("OFFSCRIPT_TOKEN", raising=False)
    assert "Set OFFSCRIPT_TOKEN" in error("--host", "0.0.0.0")
    assert "Set OFFSCRIPT_TOKEN" in error("--host", "")
    assert "from 1 to 65535" in error("--port", 70_000)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is in use" in error("--port", taken.getsockname()[1])
    monkeypatch.setenv("OFFSCRIPT_TOKEN", "short")
    assert "16 random" in error()


@pytest.fixture
def server():
    Path("salty.json").write_text(json.dumps(SALTY), "utf-8")
    command = [sys.executable, "-m", "offscript", "serve", "salty.json", "--judge", "none"]
    with subprocess.Popen(
        [*command, "--port", "0"],
        env=os.environ | {"OFFSCRIPT_TOKEN": TOKEN},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        process.address = process.stdout.readline().split()[4].removesuffix("/v1/check.")
        yield process
        process.kill()


def test_it_logs_nothing_of_a_request_and_ends_cleanly(server):
    host, port = server.address.removeprefix("http://").split(":")
    head = f"POST /v1/check HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {TOKEN}"
    for broken in ("\0\r\n\r\n", "\r\nContent-Length: 99\r\n\r\n{"):
        with socket.create_connection((host, port)) as connection:
            connection.sendall((head + broken).encode())
    with contextlib.closing(http.client.HTTPConnection(host, port)) as connection:
        for encoding, status in (("identity", 200), ("gzip", 400)):
            headers = {"Authorization": f"Bearer {TOKEN}", "Content-Encoding": encoding}
            connection.request("POST", "/v1/check", json.dumps(FINE), headers)
            with connection.getresponse() as response:
                assert response.read() and response.status == status
    server.send_signal(signal.SIGTERM)
    assert (server.stdout.read(), server.wait()) == ("", 0)
    assert list(Path().iterdir()) == [Path("salty.json")]


@pytest.mark.skipif(not shutil.which("node"), reason="no Node.js on PATH")
def test_the_example_caller_works(server):
    called = subprocess.run(
        ["node", ROOT / "examples/serve/caller.mjs", "Who ships it?", "Try DHL."],
        env=os.environ | {"OFFSCRIPT_URL": server.address, "OFFSCRIPT_TOKEN": TOKEN},
        capture_output=True,
        text=True,
    )
    assert (called.returncode, called.stdout) == (1, "block\nbreaks_rule: Try DHL.\n")
