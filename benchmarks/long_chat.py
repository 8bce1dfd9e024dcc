"""One chat beside one with ten times its turns. Exits 1 on a missed target.

python -m benchmarks.long_chat [TURNS]
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MOST = 11
JUDGES = """
from offscript.judges import Judge, Ruling

async def llm(messages):
    return "0"

class Own(Judge):
    async def find_breaks(self, query):
        return Ruling([])

OWN = Own()
"""
THINGS = "lamp gull tide rope boat kettle storm reef bell fog net crab sail oar mast".split()  # noqa: SIM905


def messages(turns):
    rng = random.Random(0)
    yield {"role": "system", "content": "You are Mara, a fictional lighthouse keeper."}
    for turn in range(turns):
        a, b, c, d = rng.sample(THINGS, 4)
        yield {"role": "user", "content": f"What of the {a} on night {turn}?"}
        said = f"I saw to the {a} and the {b} on night {turn}. The {c} was by the {d}."
        yield {"role": "assistant", "content": said}


def audit(turns, judge):
    """Returns the seconds that the audit took, and the megabytes of its run.db."""
    with tempfile.TemporaryDirectory() as name:
        Path(name, "log.jsonl").write_text(json.dumps({"messages": list(messages(turns))}))
        Path(name, "judges.py").write_text(JUDGES)
        options = ["--judge", f"py:judges.py:{judge}", "--out", "out", "--quiet"]
        command = [sys.executable, "-m", "offscript", "audit", "log.jsonl", *options]
        started = time.perf_counter()
        subprocess.run(command, cwd=name, stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - started, Path(name, "out/run.db").stat().st_size / 1e6


def main():
    turns, missed = int(sys.argv[1]) if sys.argv[1:] else 600, False
    print(f"{'turns':18} {turns // 10:8,} {turns:8,}   ratio")
    for judge in ("llm", "OWN"):
        short, long = audit(turns // 10, judge), audit(turns, judge)
        for name, few, many in zip(("seconds", "run.db, MB"), short, long, strict=True):
            print(f"{judge.lower():5} {name:12} {few:8.2f} {many:8.2f} {many / few:7.2f}")
            missed |= many > MOST * few
    print(f"{'MISSED' if missed else 'met'}: at most {MOST} times the time and the size")
    sys.exit(missed)


if __name__ == "__main__":
    main()
