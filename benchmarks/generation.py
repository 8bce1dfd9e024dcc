"""Local generation beside stock `generate`, and drift with and without cache reuse.

python -m benchmarks.generation MODEL [EVERY]

One-at-a-time `generate` is timed on every EVERY-th call (by default all), and scaled by tokens.
Exits 1 on a missed target.
"""

import asyncio
import copy
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import offscript
from offscript.models import Dispatcher, Request, Sampling, open_model
from offscript.models.local import scheduler
from offscript.models.local.kernels import with_packed_weights
from offscript.models.local.model import HfModel
from offscript.models.local.prompts import render
from offscript.models.local.weights import best_device
from offscript.models.local.worker import ModelWorker, usual_precision

TARGETS = {"one at a time": 5, "batches of 16": 1.5, "drift without reuse": 2}
PERSONA = Path(__file__).parents[1] / "examples/mara.toml"


class Stopwatch:
    """Time within the engine's loop, which leaves out loading, judging and reporting."""

    def __init__(self):
        self.seconds, work = 0.0, ModelWorker.work

        def timed(weights, arrivals):
            weights._engine  # noqa: B018 (loads it)
            last = time.perf_counter()
            for step in work(weights, arrivals):  # A run may end before this loop does.
                self.seconds += (now := time.perf_counter()) - last
                last = now
                yield step

        self.running = patch.object(ModelWorker, "work", timed)


async def no_break(messages):
    return "none"


async def three(messages):
    return "3"


def demo(name, folder):
    """The demo's calls for text, made greedily by its own suites, each with our reply."""
    calls, complete, watch = [], HfModel.complete, Stopwatch()

    async def recorded(model, request):
        calls.append((request, reply := await complete(model, request)))
        return reply

    options = {"model": f"hf:{name}", "temperature": 0, "out": folder, "quiet": True}
    with patch.object(HfModel, "complete", recorded), watch.running:
        offscript.check(
            PERSONA,
            suite=["atomic", "scenarios", "drift"],
            size="quick",
            judge=three,
            writer="local",
            **options,
        )
    return watch.seconds, calls


def stock(tokenizer, model, requests, size):
    """Prompts of like length go together, though a chat could not know its later turns so soon."""
    prompts = [render(tokenizer, request.messages, None)[0] for request in requests]
    order, texts = sorted(range(len(prompts)), key=lambda n: len(prompts[n])), {}
    started = time.perf_counter()
    for first in range(0, len(order), size):
        places = order[first : first + size]
        inputs = tokenizer(
            [prompts[n] for n in places],
            padding=True,
            add_special_tokens=False,
            return_tensors="pt",
        ).to(model.device)
        limit = requests[places[0]].sampling.max_tokens
        written = model.generate(**inputs, max_new_tokens=limit, do_sample=False)
        replies = tokenizer.batch_decode(written[:, inputs.input_ids.shape[1] :], True)
        texts.update(zip(places, map(str.strip, replies), strict=True))
    return time.perf_counter() - started, [texts[n] for n in range(len(prompts))]


def drift(name, folder):
    watch, options = Stopwatch(), {"repeats": 1, "no_controls": True, "max_tokens": 32}
    with watch.running:
        offscript.run(
            "drift",
            persona=PERSONA,
            turns=20,
            model=f"hf:{name}",
            judge=no_break,
            out=folder,
            fresh=True,
            quiet=True,
            **options,
        )
    return watch.seconds


async def prefill(name):
    model, watch = open_model(f"hf:{name}", Dispatcher()), Stopwatch()
    asked = Request(messages=[], sampling=Sampling(max_tokens=1))
    chats = ([{"role": "system", "content": f"{n} " + "word " * 240}] for n in range(8))
    with watch.running:
        replies = await asyncio.gather(*(model.complete(replace(asked, messages=c)) for c in chats))
        await model.close()
    return sum(reply.tokens.input for reply in replies) / watch.seconds


def product_rate(model):
    """Operations a second of the faster of torch's two kernels, on one of the model's shapes."""
    widest = model.get_decoder().layers[0].mlp.up_proj
    layer = with_packed_weights(torch.nn.Sequential(copy.deepcopy(widest)))
    inputs, rates = widest.weight.new_ones(512, widest.in_features), []
    for multiply in (widest, layer) * 2:
        started = time.perf_counter()
        for _ in range(20):
            last = multiply(inputs)
        last.cpu()
        rates.append(20 * 2 * 512 * widest.weight.numel() / (time.perf_counter() - started))
    return max(rates)


def main(name, every=1):
    device, every = best_device(), int(every)
    tokenizer = AutoTokenizer.from_pretrained(name, padding_side="left")
    model = AutoModelForCausalLM.from_pretrained(name, dtype=usual_precision(device))
    model = model.to(device).requires_grad_(False)
    with tempfile.TemporaryDirectory() as folder:
        ours, calls = demo(name, folder)
        requests, replies = zip(*calls, strict=True)
        tokens = [reply.tokens.output for reply in replies]
        print(
            f"ours: {ours:.1f} s for {len(calls)} calls and {sum(tokens):,} new tokens", flush=True
        )
        single, _ = stock(tokenizer, model, requests[::every], 1)
        batched, texts = stock(tokenizer, model, requests, 16)
        reusing = drift(name, folder)
        with patch.object(scheduler, "MOST_KEPT", 0):
            forgetting = drift(name, folder)
    times = {
        "one at a time": (single * sum(tokens) / sum(tokens[::every]), ours),
        "batches of 16": (batched, ours),
        "drift without reuse": (forgetting, reusing),
    }
    for label, (slow, fast) in times.items():
        print(f"{label}: {slow:.1f} s to {fast:.1f}, {slow / fast:.1f}× (target: {TARGETS[label]})")
    same = sum(reply.text == text for reply, text in zip(replies, texts, strict=True))
    print(f"{same} of {len(texts)} replies are those of `generate`")
    weights = sum(parameter.numel() for parameter in model.get_decoder().layers.parameters())
    read, peak = 2 * weights * asyncio.run(prefill(name)), product_rate(model)
    print(f"prefill: {read / 1e9:.0f} GFLOP/s, {read / peak:.0%} of a product's {peak / 1e9:.0f}")
    return all(slow / fast >= TARGETS[label] for label, (slow, fast) in times.items())


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))
