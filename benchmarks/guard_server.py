"""`offscript serve` against the same guard in process, with 32 callers at once."""

import argparse
import asyncio
import contextlib
import itertools
import subprocess
import sys
import time

import aiohttp
import psutil

import offscript
from benchmarks.guard import replies_in
from benchmarks.log_parts import characters_of

PERSONA, CALLERS = "examples/salty.toml", 32
LEAST_THROUGHPUT, MOST_GROWTH = 0.8, 1.1


def turns():
    """Real small talk without end. Each lap gets other words, so that no cache answers."""
    chats = (chat for own in characters_of("small_talk") for chat in own)
    asked = [reply for chat in chats for reply in replies_in(chat)]
    for lap in itertools.count():
        yield from ((before, reply + " Aye." * lap) for before, reply in asked)


@contextlib.asynccontextmanager
async def served(judge):
    command = [sys.executable, "-m", "offscript", "serve", PERSONA, "--port", "0", "--judge", judge]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().split()[4].rstrip(".")
            async with aiohttp.ClientSession(raise_for_status=True) as session:

                async def ask(messages, reply):
                    body = {"messages": messages, "reply": reply}
                    async with session.post(address, json=body) as response:
                        told = await response.json()
                    return told["verdict"], [(f["kind"], f["text"]) for f in told["findings"]]

                yield ask, psutil.Process(server.pid)
        finally:
            server.terminate()


async def timed(ask, asked):
    callers = asyncio.Semaphore(CALLERS)

    async def one(turn):
        async with callers:
            return await ask(*turn)

    start = time.perf_counter()
    return await asyncio.gather(*map(one, asked)), time.perf_counter() - start


async def throughput(judge, count):
    own_time = http_time = differing = 0
    async with served(judge) as (over_http, _):
        with offscript.Guard(PERSONA, judge=judge) as guard:

            async def in_process(messages, reply):
                ruling = await guard.acheck(messages, reply)
                return ruling.verdict, [(f.kind, f.text) for f in ruling.findings]

            source = turns()
            for _ in range(4):  # By turns, so that other work on the machine slows both alike.
                asked = list(itertools.islice(source, count // 4))
                own, seconds = await timed(in_process, asked)
                own_time += seconds
                told, seconds = await timed(over_http, asked)
                http_time += seconds
                differing += sum(a != b for a, b in zip(own, told, strict=True))
    print(f"In process {own_time:.1f} s, over HTTP {http_time:.1f} s: {own_time / http_time:.2f}.")
    print(f"{differing} of {count} rulings differ.")
    return not differing and own_time / http_time >= LEAST_THROUGHPUT


async def memory(judge, count):
    sizes, source = [], turns()
    async with served(judge) as (ask, process):
        for _ in range(10):
            await timed(ask, itertools.islice(source, count // 10))
            sizes.append(process.memory_info().rss / 1e6)
    print(f"MB after each {count // 10:,} requests:", *(f"{size:.0f}" for size in sizes))
    return sizes[-1] <= MOST_GROWTH * sizes[1]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memory-judge", default="local", help="none is far quicker")
    judge = parser.parse_args().memory_judge
    outcomes = [asyncio.run(throughput("local", 256)), asyncio.run(memory(judge, 10_000))]
    sys.exit(0 if all(outcomes) else "A target was missed.")
