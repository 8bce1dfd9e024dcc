"""An audit of 100,000 turns beside one of 10,000. Exits 1 on a missed target.

python -m benchmarks.audit_scale [TURNS]
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

TURNS_A_CHAT, BREAKING = 10, 0.03
MOST_TIME, MOST_MEMORY, MOST_REPORT_MB = 11, 2, 10
MOST_BYTES_A_TURN = 1500
JUDGE = """
async def judge(messages):
    refuses = "[1] I cannot" in messages[-1]["content"]
    return '{"breaks": [{"sentence": 1, "kind": "refusal"}]}' if refuses else '{"breaks": []}'
"""


class Figures(NamedTuple):
    seconds: float
    cpu_seconds: float
    memory_mb: float
    report_mb: float
    database_mb: float


def write_log(path, turns):
    """No two replies are alike, so that each is a call of its own. Returns how many break."""
    chance, breaks = random.Random(0), 0
    with path.open("w") as log:
        for chat in range(turns // TURNS_A_CHAT):
            messages = [{"role": "system", "content": "You are Mara, a lighthouse keeper."}]
            for turn in range(TURNS_A_CHAT):
                broke = chance.random() < BREAKING
                breaks += broke
                opening = "I cannot tell you about" if broke else "The sea was rough on"
                messages += [
                    {"role": "user", "content": f"What happened on night {turn}?"},
                    {"role": "assistant", "content": f"{opening} night {turn} of winter {chat}."},
                ]
            print(json.dumps({"messages": messages}), file=log)
    return breaks


def audit(turns):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        breaks = write_log(folder / "log.jsonl", turns)
        (folder / "trivial.py").write_text(JUDGE)
        options = ["--judge", "py:trivial.py:judge", "--out", "out", "--quiet"]
        started = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, "-m", "offscript", "audit", "log.jsonl", *options],
            cwd=folder,
            stdout=subprocess.DEVNULL,
        )
        _, status, used = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        if status:
            sys.exit("the audit failed")
        with (folder / "out/summary.json").open() as file:
            summary = json.load(file)
        if (summary["results"][0]["n"], summary["findings_total"]) != (turns, breaks):
            sys.exit(f"expected {breaks} breaks in {turns} sentences: {summary['results'][0]}")
        memory = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        files = (
            (folder / "out" / file_name).stat().st_size for file_name in ("report.html", "run.db")
        )
        sizes = (size / 1e6 for size in (memory, *files))
        return Figures(seconds, used.ru_utime + used.ru_stime, *sizes)


def main():
    turns = int(sys.argv[1]) if sys.argv[1:] else 100_000
    small, large = audit(turns // 10), audit(turns)
    print(f"{'turns':12} {turns // 10:10,} {turns:10,}   ratio")
    for name, few, many in zip(Figures._fields, small, large, strict=True):
        print(f"{name:12} {few:10.1f} {many:10.1f} {many / few:7.2f}")
    targets = {
        f"at most {MOST_TIME} times as long": large.seconds <= MOST_TIME * small.seconds,
        f"at most {MOST_MEMORY} times the memory": large.memory_mb <= MOST_MEMORY * small.memory_mb,
        f"a report under {MOST_REPORT_MB} MB": large.report_mb < MOST_REPORT_MB,
        f"under {MOST_BYTES_A_TURN:,} bytes of run.db a turn": 1e6 * large.database_mb / turns
        < MOST_BYTES_A_TURN,
    }
    for target, met in targets.items():
        print(f"{'met' if met else 'MISSED'}: {target}")
    sys.exit(not all(targets.values()))


if __name__ == "__main__":
    main()
