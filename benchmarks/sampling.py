"""Sampling a batch: ours beside transformers' own, on the same device in the same run.

python -m benchmarks.sampling

It exits 1 if ours is slower in any case.
"""

import statistics
import sys
import time

import torch
from transformers import TemperatureLogitsWarper, TopPLogitsWarper

from offscript.models import Sampling
from offscript.models.local.sampling import sample
from offscript.models.local.weights import best_device

ROWS, VOCABULARY, STEPS = 64, 128_000, 15


def stock(logits, sampling):
    """What `generate` does at each step. It leaves out the warpers that change nothing."""
    if sampling.temperature != 1:
        logits = TemperatureLogitsWarper(sampling.temperature)(None, logits)
    if sampling.top_p < 1:
        logits = TopPLogitsWarper(sampling.top_p)(None, logits)
    return torch.multinomial(logits.softmax(-1), 1)[:, 0].tolist()


def seconds(step):
    started = time.perf_counter()
    step()
    return time.perf_counter() - started


def ratio(logits, sampling):
    generators = [torch.Generator().manual_seed(row) for row in range(ROWS)]
    steps = lambda: sample(logits, [sampling] * ROWS, generators), lambda: stock(logits, sampling)
    turns = [list(map(seconds, steps)) for _ in range(STEPS)]
    ours, theirs = map(statistics.median, zip(*turns, strict=True))
    print(
        f"temperature {sampling.temperature}, top_p {sampling.top_p}: {1000 * ours:.1f} ms against "
        f"{1000 * theirs:.1f} ms, a ratio of {ours / theirs:.2f}"
    )
    return ours / theirs


def main():
    torch.manual_seed(0)
    print(f"{ROWS} rows of {VOCABULARY:,} logits on {(device := best_device())}")
    logits = 3 * torch.randn(ROWS, VOCABULARY, device=device)
    cases = [(1.0, 1.0), (0.7, 0.9), (1.0, 0.9), (1.0, 0.1)]
    return max(ratio(logits, Sampling(temperature=t, top_p=p)) for t, p in cases) <= 1


if __name__ == "__main__":
    sys.exit(not main())
