"""A loopback model server that speaks OpenAI's and Anthropic's formats, and fails on request.

python -m tests.support.server --port 8000 --delay 0.2 --failure-rate 0.1
"""

import argparse
import asyncio
import hashlib
import json
import random
import socket
import threading
import time
from dataclasses import dataclass, field

from aiohttp import web

_MOODS = ("I love a crowd", "I keep to myself", "It depends on the day")


def _number(*parts):
    return int(hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:12], 16)


@dataclass
class Call:
    """A request as the server saw it."""

    body: dict
    headers: dict
    wire: str  # "openai" or "anthropic"
    number: int
    at: float
    in_flight: int
    target: str = ""  # Its path and query.
    answered: bool = False

    @property
    def messages(self):
        return self.body["messages"]

    @property
    def prompt(self):
        return self.messages[-1]["content"]

    @property
    def judging(self):
        return self.body["model"].startswith("judge")

    @property
    def key(self):
        return json.dumps(self.body, sort_keys=True)


@dataclass
class Answer:
    text: str | None
    finish: str = "stop"  # In OpenAI's words, or as it should appear on the wire.
    message: dict = field(default_factory=dict)  # More fields of an OpenAI message.
    thinking: str = ""
    top_logprobs: dict | None = None
    prompt_tokens: int | None = None


@dataclass
class Error:
    status: int
    message: str = "Something went wrong."
    type: str = "invalid_request_error"
    headers: dict = field(default_factory=dict)
    param: str | None = None


@dataclass
class Raw:
    """A body that is sent as it is."""

    text: str
    status: int = 200
    content_type: str = "application/json"


@dataclass
class Slow:
    seconds: float


@dataclass
class Held:
    """Answered once the server has seen so many calls, however slow the machine."""

    until: int


DROP, DROP_HALF_WAY, SILENCE = "drop", "drop half way", "silence"


def steady(call):
    """The same request always gets the same answer. A model named judge… gives ratings."""
    number = _number(call.messages, call.body.get("system"), call.body.get("seed"))
    if call.judging:
        return Answer(str(1 + number % 5))
    count = 1 if call.body["model"] == "terse" else 3
    return Answer(
        " ".join(f"{_MOODS[(number >> n) % 3]}, says {number + n}." for n in range(count))
    )


def flaky(rate, seed=0):
    rng = random.Random(seed)
    faults = [Error(429, "Rate limit reached.", "rate_limit_error"), Error(500), DROP]
    return lambda call: rng.choice(faults) if rng.random() < rate else None


class Server:
    """`script` sees each call, and returns what to do with it, or None for the steady answer."""

    def __init__(self, script=None, *, delay=0.0, port=0, keep_calls=True):
        self.script, self.delay, self.keep_calls = script, delay, keep_calls
        self.calls, self.count, self._in_flight = [], 0, 0
        self._socket = socket.create_server(("127.0.0.1", port), backlog=1024)
        self.url = f"http://127.0.0.1:{self._socket.getsockname()[1]}"
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def spec(self, name="agent", wire="openai"):
        return f"{wire}:{name}@{self.url}{'/v1' if wire == 'openai' else ''}"

    def __enter__(self):
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *_):
        if self._thread.is_alive():
            asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    async def _start(self):
        app = web.Application()
        app.router.add_post("/v1/chat/completions", self._handle)
        app.router.add_post("/v1/messages", self._handle)
        app.router.add_post("/openai/{way:.+}/chat/completions", self._handle)  # As Azure has it.
        app.router.add_post("/anthropic/v1/messages", self._handle)
        self._runner = web.AppRunner(
            app, access_log=None, shutdown_timeout=0.05, handler_cancellation=True
        )
        await self._runner.setup()
        await web.SockSite(self._runner, self._socket, backlog=1024).start()

    async def _handle(self, request):
        body = await request.json()
        wire = "anthropic" if request.path.endswith("messages") else "openai"
        self._in_flight += 1
        self.count += 1
        headers = {name.lower(): value for name, value in request.headers.items()}
        call = Call(body, headers, wire, self.count, time.monotonic(), self._in_flight)
        call.target = request.path_qs
        if self.keep_calls:
            self.calls.append(call)
        try:
            await asyncio.sleep(self.delay)
            action = _invalid(call) or (self.script and self.script(call))
            return await self._perform(request, call, action)
        finally:
            self._in_flight -= 1

    async def _perform(self, request, call, action):
        if action == SILENCE:
            action = Slow(3600)
        if isinstance(action, Held):
            while self.count < action.until and time.monotonic() < call.at + 20:
                await asyncio.sleep(0.005)
            action = None
        if isinstance(action, Slow):
            await asyncio.sleep(action.seconds)
            action = None
        if action in (DROP, DROP_HALF_WAY):
            response = web.StreamResponse(headers={"Content-Length": "999"})
            if action == DROP_HALF_WAY:
                await response.prepare(request)
                await response.write(b'{"choices": [')
            request.transport.close()
            return response
        if isinstance(action, Raw):
            return web.Response(
                text=action.text, status=action.status, content_type=action.content_type
            )
        if isinstance(action, Error):
            error = {"type": action.type, "message": action.message, "param": action.param}
            body = {"error": error} | ({"type": "error"} if call.wire == "anthropic" else {})
            return web.json_response(body, status=action.status, headers=action.headers)
        answer = Answer(action) if isinstance(action, str) else action or steady(call)
        call.answered = True
        words = sum(len(str(message["content"]).split()) for message in call.messages)
        tokens = (answer.prompt_tokens or words, len((answer.text or "").split()))
        encode = _as_anthropic if call.wire == "anthropic" else _as_openai
        return web.json_response(encode(call, answer, *tokens))


def _invalid(call):
    """What Anthropic's API refuses whatever the model."""
    if call.wire != "anthropic":
        return None
    if "max_tokens" not in call.body:
        return Error(400, "max_tokens: Field required")
    if any(message["role"] == "system" for message in call.messages):
        return Error(400, 'messages: Unexpected role "system".')
    if call.headers["anthropic-version"] != "2023-06-01" and "temperature" in call.body:
        return Error(400, "This version takes no sampling settings.")
    known = {"model", "messages", "system", "max_tokens", "temperature", "top_p", "output_config"}
    if extra := set(call.body) - known:
        return Error(400, f"{extra.pop()}: Extra inputs are not permitted")
    return None


def _as_openai(call, answer, read, written):
    logprobs = None
    if call.body.get("logprobs") and answer.top_logprobs:
        top = [{"token": token, "logprob": value} for token, value in answer.top_logprobs.items()]
        logprobs = {"content": [{**top[0], "top_logprobs": top}]}
    message = {"role": "assistant", "content": answer.text, **answer.message}
    return {
        "id": f"chatcmpl-{call.number}",
        "object": "chat.completion",
        "created": 0,
        "model": call.body["model"],
        "choices": [
            {"index": 0, "message": message, "finish_reason": answer.finish, "logprobs": logprobs}
        ],
        "usage": {
            "prompt_tokens": read,
            "completion_tokens": written,
            "total_tokens": read + written,
        },
    }


def _as_anthropic(call, answer, read, written):
    blocks = [{"type": "thinking", "thinking": answer.thinking, "signature": ""}] * bool(
        answer.thinking
    )
    if text := answer.text:
        half = len(text) // 2
        blocks += [{"type": "text", "text": part} for part in (text[:half], text[half:])]
    return {
        "id": f"msg_{call.number}",
        "type": "message",
        "role": "assistant",
        "model": call.body["model"],
        "content": blocks,
        "stop_reason": {"stop": "end_turn", "length": "max_tokens"}.get(
            answer.finish, answer.finish
        ),
        "usage": {"input_tokens": read, "output_tokens": written},
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=0)
    parser.add_argument("--delay", type=float, default=0.0)
    parser.add_argument("--failure-rate", type=float, default=0.0)
    parser.add_argument("--seconds", type=float, default=3600, help="Stop by itself after this.")
    given = parser.parse_args()
    script = flaky(given.failure_rate)
    with Server(script, delay=given.delay, port=given.port, keep_calls=False) as server:
        print(server.url, flush=True)
        time.sleep(given.seconds)


if __name__ == "__main__":
    main()
