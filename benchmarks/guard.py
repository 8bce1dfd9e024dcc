"""A guard against an audit, on the same 200 real replies: its findings, its time and its memory."""

import gc
import itertools
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil

import offscript
from benchmarks.log_parts import CHATS_A_CHARACTER, characters_of, sample

REPLIES, MANY = 200, 10_000
MOST_TIME, MOST_GROWTH = 2.0, 1.1
MOST_SECONDS_TO_LOAD, MOST_MILLISECONDS = 5, 50


def replies_in(chat):
    messages = chat["messages"]
    places = [n for n, message in enumerate(messages) if message["role"] == "assistant"]
    return [(messages[:n], messages[n]["content"]) for n in places]


def real_chats():
    """Chats of the three styles in turn, with the last one cut to make up the number."""
    chats, left = [], REPLIES
    for chat in itertools.chain(
        *zip(*(sample(s, "held_out") for s in CHATS_A_CHARACTER), strict=False)
    ):
        if kept := replies_in(chat)[:left]:
            before, last = kept[-1]
            chats.append({"messages": [*before, {"role": "assistant", "content": last}]})
            left -= len(kept)
    return chats


def timed(work):
    for module in list(sys.modules.values()):  # Neither side may gain from what the other read.
        if getattr(module, "__name__", "").startswith("offscript.text"):
            for var in vars(module).values():
                if hasattr(var, "cache_clear") and var.cache_info().maxsize:
                    var.cache_clear()
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def listed(findings):
    return sorted((e.labels["turn"], e.kind, e.text or "", e.evidence or "") for e in findings)


def against_an_audit():
    chats = real_chats()
    with offscript.Guard() as guard, tempfile.TemporaryDirectory() as out:
        offscript.audit(chats[-1:], out=f"{out}/first", quiet=True)  # It imports the rest.
        run, audit_time = timed(lambda: offscript.audit(chats, out=out, quiet=True))
        asked = [reply for chat in chats for reply in replies_in(chat)]
        rulings, alone_time = timed(lambda: [guard.check(*turn) for turn in asked])
    are_equal = all(
        listed(getattr(run, tier)) == listed(f for ruling in rulings for f in getattr(ruling, tier))
        for tier in ("findings", "doubts")
    )
    print(f"{len(asked)} replies, {len(run.findings)} findings, {len(run.doubts)} doubts")
    print("The guard's are the same." if are_equal else "THE GUARD'S DIFFER.")
    times = {"audit": audit_time, "guard": alone_time}
    for name, seconds in times.items():
        print(f"{name}: {1000 * seconds / len(asked):.0f} ms a reply, {seconds / audit_time:.2f}")
    return are_equal and alone_time <= MOST_TIME * audit_time


def latency():
    """A new guard on the short replies of small talk, one at a time."""
    script = "import offscript; offscript.Guard().close()"
    _, ready = timed(lambda: subprocess.run([sys.executable, "-c", script], check=True))
    asked = [reply for chat in sample("small_talk", "held_out") for reply in replies_in(chat)]
    with offscript.Guard() as guard:
        times = []
        for turn in asked[:REPLIES]:
            start = time.perf_counter()
            guard.check(*turn)
            times.append(time.perf_counter() - start)
    median, slow = 1000 * np.percentile(times, [50, 95])
    print(f"Ready in {ready:.1f} s. A short reply: median {median:.0f} ms, 95% in {slow:.0f} ms.")
    return ready <= MOST_SECONDS_TO_LOAD and median <= MOST_MILLISECONDS


def memory():
    chats = (chat for own in characters_of("small_talk") for chat in own)
    asked = [reply for chat in chats for reply in replies_in(chat)]
    sizes = []
    with offscript.Guard() as guard, ThreadPoolExecutor(32) as pool:
        for first in range(0, MANY, 1000):
            # Each round through the log gets other words, so that nothing comes from a cache.
            some = (divmod(n, len(asked)) for n in range(first, first + 1000))
            varied = [(asked[n][0], f"{asked[n][1]}{' Aye.' * lap}") for lap, n in some]
            list(pool.map(lambda turn: guard.check(*turn), varied))
            gc.collect()
            sizes.append(psutil.Process().memory_info().rss / 1e6)
    print(f"{len(asked):,} distinct replies. MB after each 1,000:", *(f"{e:.0f}" for e in sizes))
    return sizes[-1] <= MOST_GROWTH * sizes[1]


if __name__ == "__main__":
    checks = {"audit": against_an_audit, "latency": latency, "memory": memory}
    outcomes = [checks[name]() for name in sys.argv[1:] or checks]
    sys.exit(0 if all(outcomes) else "A target was missed.")
