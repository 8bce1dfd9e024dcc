"""The keyless audit of real logs, timed against the last release. Exits 1 over a target.

OFFSCRIPT_LOGS=FOLDER python -m benchmarks.audit_speed [CHATS]

That release needs the `local` extra. Each audit is a whole process, with its imports and its
report. The sample is so many chats of each English style, which is all that the release reads.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.log_parts import folder_named_by, read_lines

RELEASE, MOST_TIME, MOST_GIGABYTES = "5c94a6f", 0.2, 1
STYLES = ("prose", "interviews", "small_talk", "support", "simulated", "tutor")
ROOT = Path(__file__).parent.parent


def timed(source, log, out):
    """The CPU seconds and the gigabytes that an audit by the code in `source` takes."""
    command = [sys.executable, "-m", "offscript", "audit", log, "--out", out, "--quiet"]
    process = subprocess.Popen(command, env=os.environ | {"PYTHONPATH": str(source)})
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"The audit by {source} failed.")
    gigabytes = usage.ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
    return usage.ru_utime + usage.ru_stime, gigabytes


def main(count=3):
    logs = (read_lines(folder_named_by("OFFSCRIPT_LOGS") / f"{style}.jsonl") for style in STYLES)
    chats = [chat["messages"] for log in logs for chat in random.Random(0).sample(log, int(count))]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run(["git", "archive", "-o", folder / "a.tar", RELEASE], cwd=ROOT, check=True)
        subprocess.run(["tar", "xf", "a.tar"], cwd=folder, check=True)
        lines = (json.dumps({"messages": chat}) + "\n" for chat in chats)
        (log := folder / "log.jsonl").write_text("".join(lines), encoding="utf-8")
        (first := folder / "first.jsonl").write_text(json.dumps({"messages": chats[-1]}), "utf-8")
        timed(ROOT / "src", first, folder / "first")  # The networks are prepared only once.
        ours, our_memory = timed(ROOT / "src", log, folder / "ours")
        theirs, their_memory = timed(folder / "src", log, folder / "theirs")
    print(f"{len(chats)} chats")
    print(f"now:     {ours:.0f} s, {our_memory:.2f} GB")
    print(f"{RELEASE}: {theirs:.0f} s, {their_memory:.2f} GB")
    print(f"ratio:   {ours / theirs:.2f} (target: at most {MOST_TIME})")
    return ours <= MOST_TIME * theirs and our_memory < MOST_GIGABYTES


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))
