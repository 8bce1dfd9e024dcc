"""The keyless audit of some prose logs, timed against the first release. Exits 1 over the target.

OFFSCRIPT_LOGS=FOLDER python -m benchmarks.audit_speed [REPLIES]

That release needs `pip install sentence-transformers`. Each audit is a whole process, with its
imports and its report. The sample is the first so many replies of one chat of each character.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.log_parts import characters_of

RELEASE, MOST_TIME = "aabbee9", 0.5
ROOT = Path(__file__).parent.parent


def timed(source, log, out):
    """The seconds and the gigabytes that an audit by the code in `source` takes."""
    command = [sys.executable, "-m", "offscript", "audit", log, "--out", out, "--quiet"]
    started = time.perf_counter()
    process = subprocess.Popen(command, env=os.environ | {"PYTHONPATH": str(source)})
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"The audit by {source} failed.")
    gigabytes = usage.ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
    return time.perf_counter() - started, gigabytes


def main(replies=2):
    chats = [of_character[0]["messages"] for of_character in characters_of("prose")]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run(["git", "archive", "-o", folder / "a.tar", RELEASE], cwd=ROOT, check=True)
        subprocess.run(["tar", "xf", "a.tar"], cwd=folder, check=True)
        lines = (json.dumps({"messages": chat[: 2 * int(replies)]}) + "\n" for chat in chats)
        (log := folder / "log.jsonl").write_text("".join(lines), encoding="utf-8")
        # Ours goes first, so that it bears any download and any cold disk.
        ours, our_memory = timed(ROOT / "src", log, folder / "ours")
        theirs, their_memory = timed(folder / "src", log, folder / "theirs")
    print(f"{len(chats)} chats of {replies} replies")
    print(f"now:     {ours:.0f} s, {our_memory:.1f} GB")
    print(f"{RELEASE}: {theirs:.0f} s, {their_memory:.1f} GB")
    print(f"ratio:   {ours / theirs:.2f} (target: at most {MOST_TIME})")
    return ours <= MOST_TIME * theirs


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))
