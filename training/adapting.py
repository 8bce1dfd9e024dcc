"""What the training scripts share: a low-rank change (LoRA) to a frozen model, and its loop."""

import random
import time
from pathlib import Path

import numpy as np
import torch

HERE = Path(__file__).parent


def read_rows(path):
    return [line.split("\t") for line in path.read_text("utf-8").splitlines() if line]


def load_base(pinned, kind):
    """The tokenizer and the frozen model. `kind` is a class of transformers."""
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_pretrained(pinned.repository, pinned.revision)
    tokenizer.no_padding()
    tokenizer.enable_truncation(96)
    model = kind.from_pretrained(pinned.repository, revision=pinned.revision, dtype="float32")
    return tokenizer, model.requires_grad_(False)


def linear_layers(model):
    """Each linear layer of the encoder, with its name and the number of its block."""
    for name, layer in model.base_model.named_modules():
        if isinstance(layer, torch.nn.Linear) and name.startswith("encoder.layer."):
            yield name, layer, int(name.split(".")[2])


def attach_factors(model, first_layer, rank):
    """Adds trainable factors to the linear layers from `first_layer` up, and returns them."""
    factors = {}
    for name, layer, number in linear_layers(model):
        if number >= first_layer:
            down = torch.nn.Parameter(torch.randn(rank, layer.in_features) / layer.in_features**0.5)
            up = torch.nn.Parameter(torch.zeros(layer.out_features, rank))
            factors |= {f"{name}:down": down, f"{name}:up": up}
            layer.register_forward_hook(
                lambda _, inputs, output, down=down, up=up: output + inputs[0] @ down.T @ up.T
            )
    return factors


def padded(rows):
    return torch.nn.utils.rnn.pad_sequence([torch.tensor(row) for row in rows], batch_first=True)


def in_batches(examples, length_of, size, seed=0):
    """Batches in random order. A batch's examples are of like length."""
    shuffler = random.Random(seed)
    ordered = sorted(examples, key=lambda example: length_of(example) + shuffler.random() * 3)
    batches = [ordered[first : first + size] for first in range(0, len(ordered), size)]
    return shuffler.sample(batches, len(batches))


def fit(parameters, steps, loss_of, rate, head_rate=None):
    factors = [tensor for name, tensor in parameters.items() if ":" in name]
    head = [tensor for name, tensor in parameters.items() if ":" not in name]
    optimiser = torch.optim.AdamW([{"params": factors}, {"params": head}])
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser,
        [rate, head_rate or rate],
        total_steps=len(steps),
        pct_start=0.06,
        anneal_strategy="linear",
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


def checkpoint(pinned, stage):
    return HERE.parent / "build" / f"{pinned.name}_{stage}.npz"


def save(parameters, path):
    arrays = {
        name: tensor.detach().numpy().astype(np.float16) for name, tensor in parameters.items()
    }
    path.parent.mkdir(exist_ok=True)
    np.savez_compressed(path, **arrays)
    print(f"Wrote {path}.")


def restore(parameters, path):
    with np.load(path) as stored:
        for name, tensor in parameters.items():
            tensor.data.copy_(torch.from_numpy(stored[name]))
