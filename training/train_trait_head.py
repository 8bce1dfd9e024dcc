"""Train the local trait judge's head, and write its weights into the package.

Each line of traits/*.tsv is five label characters (O, C, E, A, N: 1–5, or - for no signal), a tab
and a sentence. A language model wrote and labelled them all; the speakers are fictional.
"""

from pathlib import Path

import numpy as np
import torch

from offscript.inputs import TRAITS, level_of
from offscript.judges.networks import Encoder
from offscript.judges.sentences import split_sentences
from offscript.judges.trait_head import (
    CLASSES,
    ENCODER,
    ENCODER_REVISION,
    WEIGHTS,
    TraitHead,
    verdict,
)
from offscript.models import Traffic

HIDDEN, EPOCHS, BATCH = 512, 40, 128
# A file's sentences were written for one trait, and their other traits are under-labelled.
SIDE_WEIGHT = 0.15
SILENT = len(CLASSES) - 1


def read_sentences():
    """With the number of the line that each came from."""
    texts, labels, in_focus, lines = [], [], [], []
    files = sorted(Path(__file__).with_name("traits").glob("*.tsv"))
    rows = ((file.stem, line) for file in files for line in file.read_text("utf-8").splitlines())
    for number, (name, line) in enumerate(rows):
        code, text = line.split("\t")
        for each in style_examples(text) if name == "style" else [text]:
            texts.append(each)
            labels.append(["12345-".index(character) for character in code])
            in_focus.append([name == trait or name not in (*TRAITS, "style") for trait in TRAITS])
            lines.append(number)
    return texts, np.array(labels), np.array(in_focus), np.array(lines)


def style_examples(text):
    """The judge reads one sentence at a time. These lines are few, so each counts twice."""
    sentences = (text[start:end] for start, end in split_sentences(text))
    return [text, *(each for each in sentences if each != text and len(each.split()) > 3)] * 2


def fit(embeddings, labels, in_focus):
    torch.manual_seed(0)
    centre, scale = embeddings.mean(axis=0), embeddings.std(axis=0) + 1e-3
    inputs, targets = torch.tensor((embeddings - centre) / scale), torch.tensor(labels)
    weights = torch.tensor(np.where(in_focus | (labels != SILENT), 1, SIDE_WEIGHT)).float()
    hidden = torch.nn.Linear(inputs.shape[1], HIDDEN)
    output = torch.nn.Linear(HIDDEN, len(TRAITS) * len(CLASSES))
    network = torch.nn.Sequential(
        torch.nn.Dropout(0.65), hidden, torch.nn.ReLU(), torch.nn.Dropout(0.3), output
    )
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.3)
    steps = EPOCHS * -(-len(inputs) // BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, total_steps=steps)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(inputs)).split(BATCH):
            scores = network(inputs[batch]).view(-1, len(CLASSES))
            loss = torch.nn.functional.cross_entropy(
                scores, targets[batch].view(-1), reduction="none"
            )
            optimiser.zero_grad()
            (loss * weights[batch].view(-1)).mean().backward()
            optimiser.step()
            schedule.step()
    # The standardisation is folded into the first layer.
    first = hidden.weight.detach().numpy() / scale
    arrays = {
        "hidden": first,
        "hidden_bias": hidden.bias.detach().numpy() - first @ centre,
        "output": output.weight.detach().numpy(),
        "output_bias": output.bias.detach().numpy(),
    }
    return {name: array.astype(np.float16) for name, array in arrays.items()}


def print_cross_validation(embeddings, labels, in_focus, lines, folds=5):
    kinds = ["low", "neutral", "high", "no signal"]
    counts = np.zeros((len(kinds), len(kinds)))
    fold_of = np.random.default_rng(0).permutation(lines.max() + 1)[lines] % folds
    for fold in range(folds):
        rest = fold_of != fold
        head = TraitHead(fit(embeddings[rest], labels[rest], in_focus[rest]))
        for row, trait in np.argwhere(in_focus & ~rest[:, None]):
            rating = verdict(head.odds(embeddings[row], TRAITS[trait])).rating
            truth = (
                "no signal" if labels[row, trait] == SILENT else level_of(labels[row, trait] + 1)
            )
            counts[
                kinds.index(truth), kinds.index(level_of(rating) if rating else "no signal")
            ] += 1
    print("| label | cases | " + " | ".join(f"judged {kind}" for kind in kinds) + " |")
    for kind, row in zip(kinds, counts, strict=True):
        print(
            f"| {kind} | {row.sum():,.0f} | "
            + " | ".join(f"{n / row.sum():.0%}" for n in row)
            + " |"
        )


def main():
    texts, labels, in_focus, lines = read_sentences()
    embeddings = Encoder(ENCODER, ENCODER_REVISION, Traffic()).encode(texts)
    np.savez_compressed(WEIGHTS, **fit(embeddings, labels, in_focus))
    print(f"Wrote {WEIGHTS.name} from {lines.max() + 1:,} lines.")
    print_cross_validation(embeddings, labels, in_focus, lines)


if __name__ == "__main__":
    main()
