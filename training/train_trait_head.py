"""Train the local trait judge's head, and write its weights into the package.

Each line of traits/*.tsv is five label characters (O, C, E, A, N: 1–5, or - for no signal), a tab
and a sentence. A language model wrote and labelled them all; the speakers are fictional.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import Dropout, Linear, ReLU, Sequential
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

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

BATCH = 128
# A file's sentences were written for one trait, and their other traits are under-labelled.
SIDE_WEIGHT = 0.15
SILENT = len(CLASSES) - 1


class Recipe(NamedTuple):
    members: int  # Networks from different seeds, whose scores are averaged.
    width: int
    epochs: int
    dropout: float
    decay: float
    reads_style: bool


# Cues of style are faint, and carry over to other speakers only when the fit is held back hard.
# Held back that far, a network misses a third of plain self-descriptions.
RECIPES = {
    "content": Recipe(members=1, width=512, epochs=40, dropout=0.65, decay=0.3, reads_style=False),
    "style": Recipe(members=3, width=128, epochs=10, dropout=0.8, decay=3.0, reads_style=True),
}


class Sentences(NamedTuple):
    texts: np.ndarray
    labels: np.ndarray
    in_focus: np.ndarray
    of_style: np.ndarray
    lines: np.ndarray  # The number of the line that each came from.


def read_sentences():
    found = []
    files = sorted(Path(__file__).with_name("traits").glob("*.tsv"))
    rows = ((file.stem, line) for file in files for line in file.read_text("utf-8").splitlines())
    for number, (name, line) in enumerate(rows):
        code, text = line.split("\t")
        labels = ["12345-".index(character) for character in code]
        in_focus = [name == trait or name not in (*TRAITS, "style") for trait in TRAITS]
        for each in style_examples(text) if name == "style" else [text]:
            found.append((each, labels, in_focus, name == "style", number))
    return Sentences(*map(np.array, zip(*found, strict=True)))


def style_examples(text):
    """The judge reads one sentence at a time. These lines are few, so each counts twice."""
    sentences = (text[start:end] for start, end in split_sentences(text))
    return [text, *(each for each in sentences if each != text and len(each.split()) > 3)] * 2


def train(network, inputs, rows, loss_of, epochs, decay):
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=decay)
    steps = epochs * -(-len(rows) // BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, total_steps=steps)
    for _ in range(epochs):
        for batch in rows[torch.randperm(len(rows))].split(BATCH):
            optimiser.zero_grad()
            loss_of(network(inputs[batch]), batch).backward()
            optimiser.step()
            schedule.step()
    return network.requires_grad_(False)


def fit(embeddings, sentences):
    torch.manual_seed(0)
    embeddings = torch.tensor(embeddings)
    centre, scale = embeddings.mean(0), embeddings.std(0) + 1e-3
    inputs, targets = (embeddings - centre) / scale, torch.tensor(sentences.labels)
    counted = sentences.in_focus | (sentences.labels != SILENT)
    weights = torch.tensor(np.where(counted, 1, SIDE_WEIGHT)).float()
    of_style, every_row = torch.tensor(sentences.of_style).float(), torch.arange(len(inputs))

    def rating_loss(scores, batch):
        scores, wanted = scores.view(-1, len(CLASSES)), targets[batch].view(-1)
        return (cross_entropy(scores, wanted, reduction="none") * weights[batch].view(-1)).mean()

    def gate_loss(scores, batch):
        return binary_cross_entropy_with_logits(scores[:, 0], of_style[batch])

    def member(recipe):
        hidden = Linear(inputs.shape[1], recipe.width)
        output = Linear(recipe.width, len(TRAITS) * len(CLASSES))
        network = Sequential(Dropout(recipe.dropout), hidden, ReLU(), Dropout(0.3), output)
        rows = every_row if recipe.reads_style else every_row[of_style == 0]
        train(network, inputs, rows, rating_loss, recipe.epochs, recipe.decay)
        return hidden, output

    def standardising(name, layers):
        weight = torch.cat([each.weight for each in layers]) / scale
        bias = torch.cat([each.bias for each in layers]) - weight @ centre
        return {name: weight, f"{name}_bias": bias}

    gate = Linear(inputs.shape[1], 1)
    train(Sequential(Dropout(0.2), gate), inputs, every_row, gate_loss, epochs=20, decay=0.1)
    arrays = standardising("gate", [gate])
    for name, recipe in RECIPES.items():
        hidden, outputs = zip(*(member(recipe) for _ in range(recipe.members)), strict=True)
        arrays |= standardising(f"{name}_hidden", hidden)
        arrays[f"{name}_output"] = torch.cat([each.weight for each in outputs], 1) / len(outputs)
        arrays[f"{name}_output_bias"] = torch.stack([each.bias for each in outputs]).mean(0)
    # Holding the fit back also draws it to the commonest class.
    arrays["style_output_bias"][SILENT :: len(CLASSES)] -= 1
    return {name: array.numpy().astype(np.float16) for name, array in arrays.items()}


def print_cross_validation(embeddings, sentences, folds=5):
    _, labels, in_focus, _, lines = sentences
    kinds = ["low", "neutral", "high", "no signal"]
    counts = np.zeros((len(kinds), len(kinds)))
    fold_of = np.random.default_rng(0).permutation(lines.max() + 1)[lines] % folds
    for fold in range(folds):
        rest = fold_of != fold
        head = TraitHead(fit(embeddings[rest], Sentences(*(each[rest] for each in sentences))))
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
    sentences = read_sentences()
    texts, places = np.unique(sentences.texts, return_inverse=True)
    embeddings = Encoder(ENCODER, ENCODER_REVISION).encode(texts.tolist())[places]
    np.savez_compressed(WEIGHTS, **fit(embeddings, sentences))
    print(f"Wrote {WEIGHTS.name} from {sentences.lines.max() + 1:,} lines.")
    print_cross_validation(embeddings, sentences)


if __name__ == "__main__":
    main()
