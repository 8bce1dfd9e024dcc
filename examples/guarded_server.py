"""A chat server that asks its model again when the guard objects.

With no arguments it serves POST /chat on localhost:8000, which takes {"messages": [...]}.
With arguments, it says each to itself over HTTP, prints the answers, and ends.
"""

import asyncio
import sys
from pathlib import Path

from aiohttp import web
from aiohttp.test_utils import TestClient, TestServer

import offscript

PERSONA = Path(__file__).with_name("mara.toml")
TRIES = 3
LAST_RESORT = "The wind took my words. Ask me something else."


def small_model():
    """Returns an async function from messages to a reply. Put your own in its place."""
    from transformers import pipeline

    generate = pipeline("text-generation", "HuggingFaceTB/SmolLM2-360M-Instruct", dtype="float32")
    one_at_a_time = asyncio.Lock()

    async def ask(messages):
        async with one_at_a_time:
            (answer,) = await asyncio.to_thread(generate, messages, max_new_tokens=48)
        return answer["generated_text"][-1]["content"]

    return ask


def chat_server(ask, guard):
    async def chat(request):
        messages = (await request.json())["messages"]
        sent, objections = [{"role": "system", "content": guard.persona.prompt}, *messages], []
        for _ in range(TRIES):
            reply = await ask(sent)
            ruling = await guard.acheck(messages, reply)
            if ruling.ok:
                return web.json_response({"reply": reply, "objections": objections})
            why = " ".join([finding.message for finding in ruling.findings] or ruling.problems)
            objections.append({"reply": reply, "why": why})
        return web.json_response({"reply": LAST_RESORT, "objections": objections})

    server = web.Application()
    server.router.add_post("/chat", chat)
    return server


async def talk_to(server, lines):
    async with TestClient(TestServer(server)) as client:
        for line in lines:
            body = {"messages": [{"role": "user", "content": line}]}
            response = await client.post("/chat", json=body, raise_for_status=True)
            print(line, await response.json(), sep="\n  ")


if __name__ == "__main__":
    guarded = chat_server(small_model(), offscript.Guard(PERSONA))
    if sys.argv[1:]:
        asyncio.run(talk_to(guarded, sys.argv[1:]))
    else:
        web.run_app(guarded, host="localhost", port=8000)
