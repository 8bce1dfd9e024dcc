"""The viewer on an audit of 100,000 turns. Exits 1 if the report takes over a second.

python -m benchmarks.viewer [TURNS]
"""

import json
import re
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

from benchmarks.audit_scale import JUDGE, write_log

MOST_SECONDS = 1
OFFSCRIPT = [sys.executable, "-m", "offscript"]


def fetched(url, mark=None):
    body = mark and json.dumps(mark).encode()
    request = urllib.request.Request(url, body, {"Content-Type": "application/json"})
    with urllib.request.urlopen(request) as response:
        return response.read().decode()


def timed(times, name, work):
    started = time.perf_counter()
    outcome = work()
    times[name] = time.perf_counter() - started
    return outcome


def until_reviewed(marks):
    while json.loads(fetched(marks))["updating"]:
        time.sleep(0.1)


def measure(address):
    """Each page is asked for once, of a viewer that has just started."""
    times = {}
    listing = timed(times, "the list of runs", lambda: fetched(address))
    run = address + re.search(r'href="(/runs/\w+/)"', listing)[1]
    report = timed(times, "the report", lambda: fetched(run))
    results = re.search(r'"of": "(\w+)"', report)[1]
    marks = f"{run}marks?of={results}"
    mark = {"id": re.search(r'"id": "(f\w+)"', report)[1], "label": 0}
    timed(times, "all findings, at first", lambda: fetched(f"{run}findings"))
    timed(times, "their next page", lambda: fetched(f"{run}findings?page=2"))
    timed(times, "all chats, at first", lambda: fetched(f"{run}chats"))
    timed(times, "their next page ", lambda: fetched(f"{run}chats?page=2"))
    timed(times, "saving a mark", lambda: fetched(marks, mark))
    timed(times, "the review and report after it", lambda: until_reviewed(marks))
    return times


def main():
    turns = int(sys.argv[1]) if sys.argv[1:] else 100_000
    with tempfile.TemporaryDirectory() as name:
        write_log(Path(name, "log.jsonl"), turns)
        Path(name, "trivial.py").write_text(JUDGE)
        audit = ["audit", "log.jsonl", "--judge", "py:trivial.py:judge", "--quiet"]
        subprocess.run([*OFFSCRIPT, *audit], cwd=name, stdout=subprocess.DEVNULL, check=True)
        view = [*OFFSCRIPT, "view", "--port", "0"]
        with subprocess.Popen(view, cwd=name, stdout=subprocess.PIPE, text=True) as viewer:
            try:
                times = measure(re.search(r"http\S+", viewer.stdout.readline())[0])
            finally:
                viewer.terminate()
        again = [*OFFSCRIPT, "report", *Path(name, "runs").iterdir()]
        timed(times, "offscript report", lambda: subprocess.run(again, capture_output=True))
    for step, seconds in times.items():
        print(f"{step:32} {seconds:6.2f} s {seconds / times['offscript report']:6.3f}")
    is_met = times["the report"] <= MOST_SECONDS
    print(f"{'met' if is_met else 'MISSED'}: the report opens within {MOST_SECONDS} s")
    sys.exit(not is_met)


if __name__ == "__main__":
    main()
