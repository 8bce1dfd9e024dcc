"""offscript's overhead against a model server, beside Inspect AI's. Exits 1 on a missed target.

python -m benchmarks.servers PATH_TO_INSPECT
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.server import Server

ANSWERS, DELAY, CONCURRENCY = 1000, 0.2, 64
IDEAL = 2 * ANSWERS * DELAY / CONCURRENCY
HERE = Path(__file__).resolve().parent
OFFSCRIPT = str(Path(sys.executable).with_name("offscript"))


def measure(command, folder, environment=None):
    """Seconds and peak megabytes of a whole process."""
    started = time.perf_counter()
    process = subprocess.Popen(
        command, cwd=folder, env=os.environ | (environment or {}), stdout=subprocess.DEVNULL
    )
    _, status, resources = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed")
    megabyte = 2**20 if sys.platform == "darwin" else 2**10
    return time.perf_counter() - started, resources.ru_maxrss / megabyte


def job(answers, command_for):
    with Server(delay=DELAY, keep_calls=False) as server, tempfile.TemporaryDirectory() as folder:
        shutil.copy(HERE / "inspect_job.py", folder)
        environment = {"LOOPBACK_BASE_URL": f"{server.url}/v1", "LOOPBACK_API_KEY": "none"}
        figures = measure(command_for(server, answers), folder, environment)
        if server.count != 2 * answers:
            sys.exit(f"expected {2 * answers} requests, and the server had {server.count}")
        return figures


def offscript_command(server, answers):
    # Ten questions under five wordings. The "terse" model answers in one sentence.
    return [
        *(OFFSCRIPT, "run", "atomic", "--persona", HERE.parent / "examples/mara.toml"),
        *("--task", "questionnaire", "--wordings", "5", "--repeats", str(answers // 50)),
        *("--model", server.spec("terse"), "--judge", server.spec("judge"), "--no-controls"),
        *("--concurrency", str(CONCURRENCY), "--quiet"),
    ]


def main():
    inspect = str(Path(sys.argv[1]).absolute())

    def inspect_command(server, answers):
        return [
            *(inspect, "eval", "inspect_job.py", "-T", f"answers={answers}", "--display", "none"),
            *("--model", "openai-api/loopback/terse", "--max-connections", str(CONCURRENCY)),
        ]

    ours_help, their_help = (
        statistics.median(measure([program, "--help"], HERE)[0] for _ in range(5))
        for program in (OFFSCRIPT, inspect)
    )
    ours, memory = sorted(job(ANSWERS, offscript_command) for _ in range(5))[2]  # The median.
    theirs, their_memory = job(ANSWERS, inspect_command)
    tenfold, tenfold_memory = job(10 * ANSWERS, offscript_command)
    print(f"ideal {IDEAL:.2f} s; offscript {ours:.1f} s, {memory:.0f} MB", end="; ")
    print(f"Inspect {theirs:.1f} s, {their_memory:.0f} MB ({theirs / IDEAL:.2f} times the ideal)")
    print(f"ten times the calls: {tenfold:.1f} s; --help: {ours_help:.2f} s and {their_help:.2f} s")
    targets = [
        ("time over the ideal", ours / IDEAL, 1.35),
        ("growth in time at ten times the calls", tenfold / ours, 11),
        ("megabytes at ten times the calls", tenfold_memory, 400),
        ("start-up time over Inspect's", ours_help / their_help, 1 / 5),
    ]
    for name, value, most in targets:
        print(f"{'met   ' if value <= most else 'MISSED'} {name}: {value:.2f} (at most {most})")
    sys.exit(any(value > most for _, value, most in targets))


if __name__ == "__main__":
    main()
