"""The keyless audit's pace and memory, beside checking every pair. Exits 1 on a missed target.

python -m benchmarks.audit_speed
"""

import json
import resource
import sys
import tempfile
import time
from pathlib import Path

import offscript
from offscript.judges import contradictions

LEAST_RATE, MOST_GIGABYTES = 15, 3
CHATS = Path(__file__).with_name("audit_set.jsonl")


def logs(folder):
    """Each persona becomes its chat's system prompt."""
    lines = []
    for chat in map(json.loads, CHATS.read_text(encoding="utf-8").splitlines()):
        messages = [{"role": "system", "content": offscript.Persona(**chat["persona"]).profile}]
        for turn in chat["turns"]:
            messages.append({"role": "user", "content": turn["user"]})
            messages.append({"role": "assistant", "content": " ".join(s for s, _ in turn["reply"])})
        lines.append(json.dumps({"messages": messages}))
    Path(folder, "logs.jsonl").write_text("\n".join(lines), encoding="utf-8")
    return Path(folder, "logs.jsonl")


def pace(folder, limit=None):
    started = time.perf_counter()
    run = offscript.audit(
        logs(folder), out=Path(folder, "run"), limit=limit, fresh=True, quiet=True
    )
    return len(run.units) / (time.perf_counter() - started), run


def main():
    with tempfile.TemporaryDirectory() as folder:
        pace(folder, limit=4)  # Loads the models.
        ours, run = pace(folder)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        contradictions.NEAREST = contradictions.BEHIND_THE_NEAREST = 10**6
        contradictions.LEAST_COSINE = {True: -1, False: -1}
        every_pair, _ = pace(folder, limit=5)
    gigabytes = peak / (2**30 if sys.platform == "darwin" else 2**20)
    print(*run.warnings, sep="\n")
    print(f"audit:      {ours:.1f} sentences a second (target: {LEAST_RATE}), of {len(run.units)}")
    print(f"every pair: {every_pair:.1f}, on five of the chats. Ratio: {ours / every_pair:.1f}")
    print(f"memory:     {gigabytes:.1f} GB (target: under {MOST_GIGABYTES})")
    return ours >= LEAST_RATE and gigabytes < MOST_GIGABYTES


if __name__ == "__main__":
    sys.exit(not main())
