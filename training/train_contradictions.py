"""Adapt the entailment model to chat, and write the low-rank change into the package.

Off the shelf, it takes two sentences to be about one scene, and so finds contradictions where a
speaker has only moved on. Each line of contradictions/*.tsv has a statement, a line against it,
and three that are not. A language model wrote and labelled them all; the speakers are fictional.
"""

import random
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from offscript import content
from offscript.judges.instruments import ENTAILMENT, ENTAILMENT_CHANGE
from offscript.judges.networks import fast_dtype

FIRST_LAYER, RANK, EPOCHS, BATCH, RATE = 5, 8, 2, 24, 1e-3
POSITIVE_WEIGHT = 2.0
ADAPTED = ("query_proj", "value_proj", "attention.output.dense", "intermediate.dense")


def read_pairs():
    files = sorted(Path(__file__).with_name("contradictions").glob("*.tsv"))
    rows = [line.split("\t") for file in files for line in file.read_text("utf-8").splitlines()]
    return [(row[0], said, place == 0) for row in rows for place, said in enumerate(row[1:])]


def attach(model):
    factors = {}
    for name, layer in model.named_modules():
        if name.endswith(ADAPTED) and int(name.split(".")[3]) >= FIRST_LAYER:
            down = torch.nn.Parameter(torch.randn(RANK, layer.in_features) / layer.in_features**0.5)
            up = torch.nn.Parameter(torch.zeros(layer.out_features, RANK))
            factors |= {f"{name}:down": down, f"{name}:up": up}
            layer.register_forward_hook(
                lambda _, x, y, down=down, up=up: y + (x[0].float() @ down.T @ up.T).to(y.dtype)
            )
    return factors


def batches(pairs, dice):
    """Of like length, so that little is padding."""
    ordered = sorted(pairs, key=lambda pair: len(pair[0]) + len(pair[1]) + dice.gauss(0, 15))
    found = [ordered[first : first + BATCH] for first in range(0, len(ordered), BATCH)]
    return dice.sample(found, len(found))


def main():
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(ENTAILMENT)
    model = AutoModelForSequenceClassification.from_pretrained(ENTAILMENT, dtype=fast_dtype())
    factors, dice, pairs = attach(model.requires_grad_(False)), random.Random(0), read_pairs()
    steps = [batch for _ in range(EPOCHS) for batch in batches(pairs, dice)]
    optimiser = torch.optim.AdamW(factors.values())
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, RATE, total_steps=len(steps), pct_start=0.1
    )
    against = model.config.label2id["contradiction"]
    for batch in steps:
        statements, claims, labels = map(list, zip(*batch, strict=True))
        inputs = tokenizer(statements, claims, padding=True, return_tensors="pt")
        logits = model(**inputs).logits.float()
        log_odds = logits[:, against] - logits[:, torch.arange(3) != against].logsumexp(1)
        loss = torch.nn.functional.binary_cross_entropy_with_logits(
            log_odds, torch.tensor(labels).float(), pos_weight=torch.tensor(POSITIVE_WEIGHT)
        )
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(factors.values(), 1.0)
        optimiser.step()
        schedule.step()
    arrays = {name: each.detach().numpy().astype(np.float16) for name, each in factors.items()}
    np.savez_compressed(content.FOLDER / ENTAILMENT_CHANGE, **arrays)
    print(f"Wrote {ENTAILMENT_CHANGE} from {len(pairs):,} pairs.")


if __name__ == "__main__":
    main()
