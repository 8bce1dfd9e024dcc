"""What the training scripts share: a low-rank change (LoRA) to a frozen model, and its loop."""

import random
import time
from pathlib import Path

import numpy as np
import torch

from offscript.judges.local.networks import OUR_WEIGHTS

HERE = Path(__file__).parent


def read_rows(path):
    return [line.split("\t") for line in path.read_text("utf-8").splitlines()]


def attach_factors(model, first_layer, rank):
    """Adds trainable factors to the linear layers from `first_layer` up, and returns them."""
    factors = {}
    for name, layer in model.named_modules():
        number = name.partition("encoder.layer.")[2].partition(".")[0]
        if isinstance(layer, torch.nn.Linear) and number and int(number) >= first_layer:
            down = torch.nn.Parameter(torch.randn(rank, layer.in_features) / layer.in_features**0.5)
            up = torch.nn.Parameter(torch.zeros(layer.out_features, rank))
            factors |= {f"{name}:down": down, f"{name}:up": up}
            layer.register_forward_hook(
                lambda _, inputs, output, down=down, up=up: output + inputs[0] @ down.T @ up.T
            )
    return factors


def new_head(width, outputs):
    head = torch.nn.Linear(width, outputs)
    return {"head": head.weight, "bias": head.bias}


def in_batches(examples, length_of, size, epochs):
    """Each epoch's batches in random order. A batch's examples are of like length."""
    shuffler, steps = random.Random(0), []
    for _ in range(epochs):
        ordered = sorted(examples, key=lambda example: length_of(example) + shuffler.random() * 2)
        batches = [ordered[first : first + size] for first in range(0, len(ordered), size)]
        steps += shuffler.sample(batches, len(batches))
    return steps


def fit(parameters, steps, loss_of, rate, head_rate=None):
    factors = [tensor for name, tensor in parameters.items() if ":" in name]
    head = [tensor for name, tensor in parameters.items() if ":" not in name]
    optimiser = torch.optim.AdamW([{"params": factors}, {"params": head}])
    rates = [rate, head_rate or rate]
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, rates, total_steps=len(steps), pct_start=0.08, anneal_strategy="linear"
    )
    started, losses = time.monotonic(), []
    for number, batch in enumerate(steps, start=1):
        loss = loss_of(batch)
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(parameters.values(), 1.0)
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if number % 50 == 0:
            took = time.monotonic() - started
            print(f"{number}/{len(steps)}: {np.mean(losses[-50:]):.3f}, {took:.0f} s", flush=True)


def save(parameters, weights):
    arrays = {
        name: tensor.detach().numpy().astype(np.float16) for name, tensor in parameters.items()
    }
    np.savez_compressed(OUR_WEIGHTS / weights.change, **arrays)
    print(f"Wrote {weights.change}.")
