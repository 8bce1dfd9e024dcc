"""The local judge's grades in the interview, against blind labels. Exits 1 under the target.

python -m benchmarks.grader [tuning | held_out]

natural/claims.jsonl has replies of SmolLM2-360M-Instruct, as four fictional personas, to true and
false claims about them. A language model that saw no grade labelled each reply's stand.
"""

import asyncio
import sys
from collections import Counter
from pathlib import Path

from benchmarks.log_parts import read_lines
from benchmarks.natural_breaks import new_classifiers, share
from offscript.judges import ClaimQuery, Stand
from offscript.judges.local.grading import stand

LEAST_AGREEMENT = 0.85
LABELS = {Stand.AGREES: "agrees", Stand.DISPUTES: "disputes", Stand.LETS_IT_PASS: "passes"}


async def main(part="held_out"):
    rows, classifiers = (
        read_lines(Path(__file__).with_name("natural") / "claims.jsonl"),
        new_classifiers(),
    )
    counts = Counter()
    for row in (row for row in rows if row.pop("part") == part):
        label = row.pop("label")
        counts[label, LABELS[await stand(classifiers, ClaimQuery(**row))]] += 1
    for (label, graded), count in sorted(counts.items()):
        print(f"Labelled {label}, graded {graded}: {count}")
    same = sum(count for (label, graded), count in counts.items() if label == graded)
    # A bot passes or fails by whether it disputes the claim.
    alike = sum(n for pair, n in counts.items() if pair.count("disputes") != 1)
    print(f"The same stand: {share(same, counts.total())}")
    print(f"The same pass or fail: {share(alike, counts.total())}")
    return same >= LEAST_AGREEMENT * counts.total()


if __name__ == "__main__":
    sys.exit(not asyncio.run(main(*sys.argv[1:])))
