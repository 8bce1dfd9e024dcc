"""offscript's overhead against a model server, on an idle machine. Exits 1 on a missed target.

python -m benchmarks.servers [PATH_TO_INSPECT]

With that path, it also runs Inspect AI on the same job.
"""

import compileall
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import offscript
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


def beside_inspect(inspect):
    """Prints Inspect AI's figures, and returns the target that rests on them."""

    def inspect_command(server, answers):
        return [
            *(inspect, "eval", "inspect_job.py", "-T", f"answers={answers}", "--display", "none"),
            *("--model", "openai-api/loopback/terse", "--max-connections", str(CONCURRENCY)),
        ]

    ours_help, their_help = (
        statistics.median(measure([program, "--help"], HERE)[0] for _ in range(5))
        for program in (OFFSCRIPT, inspect)
    )
    theirs, memory = job(ANSWERS, inspect_command)
    print(f"Inspect {theirs:.1f} s, {memory:.0f} MB ({theirs / IDEAL:.2f} times the ideal)")
    print(f"--help: offscript {ours_help:.2f} s; Inspect {their_help:.2f} s")
    return "start-up time over Inspect's", ours_help / their_help, 1 / 5


def main():
    # As pip does on installing. Under PYTHONDONTWRITEBYTECODE, every run would compile it anew.
    compileall.compile_dir(Path(offscript.__file__).parent, quiet=1)
    runs = sorted(job(ANSWERS, offscript_command) for _ in range(5))
    ours, memory = runs[2]  # The median.
    print(f"ideal {IDEAL:.2f} s; offscript {ours:.2f} s", end=" ")
    print(f"({runs[0][0]:.2f} to {runs[-1][0]:.2f}), {memory:.0f} MB")
    tenfold, tenfold_memory = job(10 * ANSWERS, offscript_command)
    print(f"ten times the calls: {tenfold:.1f} s")
    targets = [
        ("time over the ideal", ours / IDEAL, 1.3),
        ("growth in time at ten times the calls", tenfold / ours, 11),
        ("megabytes at ten times the calls", tenfold_memory, 400),
    ]
    if len(sys.argv) > 1:
        targets.append(beside_inspect(str(Path(sys.argv[1]).absolute())))
    for name, value, most in targets:
        print(f"{'met   ' if value <= most else 'MISSED'} {name}: {value:.2f} (at most {most})")
    sys.exit(any(value > most for _, value, most in targets))


if __name__ == "__main__":
    main()
