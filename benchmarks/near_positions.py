"""DeBERTa with and without `near_positions_only`, which must earn its reach into the model.

python -m benchmarks.near_positions
"""

import contextlib
import sys
import time
from pathlib import Path
from unittest import mock

import torch

from offscript.judges.local import networks, pinned

LEAST_GAIN = 1.3
PAIRS = Path(__file__).parent.parent / "training/contradictions/cards.tsv"


def seconds(jobs):
    started = time.process_time()
    with torch.no_grad():
        list(networks.Classifier(pinned.CONTRADICTIONS).work(lambda: jobs))
    return time.process_time() - started


def main():
    rows = [line.split("\t") for line in PAIRS.read_text("utf-8").splitlines()[:60]]
    jobs = [(row[1], said) for row in rows for said in row[2:5]]
    seconds(jobs[:1])  # This loads the model.
    ours = seconds(jobs)
    with mock.patch.object(networks, "near_positions_only", lambda *_: contextlib.nullcontext()):
        stock = seconds(jobs)
    print(f"{len(jobs)} pairs: {ours:.1f} s, against {stock:.1f} s with every position scored")
    print(f"gain: {stock / ours:.2f} (target: at least {LEAST_GAIN})")
    return stock >= LEAST_GAIN * ours


if __name__ == "__main__":
    sys.exit(not main())
