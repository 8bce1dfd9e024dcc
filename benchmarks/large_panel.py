"""A panel the size of PAPI's full set, with its baselines. Exits 1 if it takes 4 GB or more.

python -m benchmarks.large_panel [PEOPLE]
"""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

PEOPLE, ITEMS, TRAITS, MOST_GB = 320_000, 300, 5, 4


def write_panel(folder, people):
    items = (f"i{n},I do thing {n}.,trait {n % TRAITS}\n" for n in range(ITEMS))
    (folder / "items.csv").write_text("id,text,trait\n" + "".join(items))
    rng = np.random.default_rng(0)
    with (folder / "people.csv").open("w") as file:
        file.write(",".join(["id", "age", *(f"i{n}" for n in range(ITEMS))]) + "\n")
        for person in range(people):
            levels = np.tile(rng.normal(3, 0.8, TRAITS), ITEMS // TRAITS)
            answers = np.rint(rng.normal(levels)).clip(1, 5).astype(int).tolist()
            file.write(",".join(map(str, [f"p{person}", 18 + person % 60, *answers])) + "\n")


def main(people):
    with tempfile.TemporaryDirectory() as name:
        write_panel(folder := Path(name), people)
        (folder / "bot.py").write_text('async def reply(messages):\n    return "3"\n')
        arguments = "--inventory items.csv --respondents people.csv --model py:bot.py:reply"
        command = [sys.executable, "-m", "offscript", "run", "survey", *arguments.split()]
        started = time.monotonic()
        subprocess.run([*command, "--limit", "50", "--quiet"], cwd=folder, check=True)
    gigabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6
    print(f"{people:,} people: {time.monotonic() - started:.0f} s, {gigabytes:.2f} GB")
    return gigabytes >= MOST_GB


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else PEOPLE))
