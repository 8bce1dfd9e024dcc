"""Tune the encoder of the local trait judge, and write the change into the package.

python -m training.train_traits

Each line of traits/*.tsv is five label characters (O, C, E, A, N: 1–5, or - for no signal), a tab
and a sentence, and in answers.tsv the question. A language model wrote and labelled them all, and
the speakers are fictional. One line in twenty is held back, for the table that this prints.
"""

import random
from collections import Counter
from typing import NamedTuple

import torch

from offscript.inputs import TRAITS, level_of
from offscript.judges.local import pinned, traits
from offscript.judges.local.networks import ProbeClassifier, fast_dtype, load_public, mean_of_tokens
from offscript.text.sentences import split_sentences
from training import adapting, styles

FIRST_LAYER, RANK, BATCH, PASSES = 6, 16, 32, 3
RATE, HEAD_RATE = 2e-3, 1e-2  # The head needs large weights.
REMARKS = 1400  # Fresh ones in each pass.
# A file's sentences were written for one trait, and their other traits are under-labelled.
SIDE_WEIGHT = 0.15
# The labels tell the poles apart more surely than "very" from "somewhat".
SHARE_FOR_SAME_POLE = 0.15
_LABELS = "12345-"
_SAME_POLE = {"1": "2", "2": "1", "4": "5", "5": "4"}


class Line(NamedTuple):
    file: str
    labels: str
    text: str
    question: str = ""

    def is_about(self, trait):
        labelled = self.labels[TRAITS.index(trait)] != "-"
        return labelled or self.file == trait or self.file not in (*TRAITS, "style")


def read_lines():
    files = sorted(adapting.HERE.glob("traits/*.tsv"))
    lines = [Line(file.stem, *row) for file in files for row in adapting.read_rows(file)]
    return random.Random(0).sample(lines, len(lines))


def one_pass(lines, seed):
    shuffler, questions = random.Random(seed), [line.question for line in lines if line.question]
    for line in [*lines, *(Line("remarks", *remark) for remark in styles.remarks(REMARKS, seed))]:
        if line.file == "style":  # The judge reads one sentence at a time.
            sentences = [line.text[start:end] for start, end in split_sentences(line.text)]
            long_enough = [sentence for sentence in sentences if len(sentence.split()) > 3]
            yield line._replace(text=shuffler.choice(long_enough or [line.text]))
        elif not line.question and shuffler.random() < 0.5:
            # What stands on its own means the same whatever was asked.
            yield line._replace(question=shuffler.choice(questions))
        else:
            yield line


def wanted_odds(label):
    odds = {label: 1.0}
    if label in _SAME_POLE:
        odds = {label: 1 - SHARE_FOR_SAME_POLE, _SAME_POLE[label]: SHARE_FOR_SAME_POLE}
    return [odds.get(label, 0.0) for label in _LABELS]


def train(lines):
    torch.manual_seed(0)
    tokenizer, model = load_public(pinned.TRAITS, classifies=False)
    head = adapting.new_head(model.config.hidden_size, len(TRAITS) * len(_LABELS))
    parameters = adapting.attach_factors(model, FIRST_LAYER, RANK) | head

    def loss_of(batch):
        inputs = tokenizer.pad([tokens for tokens, _ in batch], return_tensors="pt")
        with torch.autocast("cpu", torch.bfloat16, enabled=fast_dtype() == torch.bfloat16):
            vectors = mean_of_tokens(model, inputs)
        scores = vectors @ head["head"].T + head["bias"]
        wanted = [wanted_odds(label) for _, line in batch for label in line.labels]
        weights = [1 if line.is_about(t) else SIDE_WEIGHT for _, line in batch for t in TRAITS]
        losses = torch.nn.functional.cross_entropy(
            scores.view(-1, len(_LABELS)), torch.tensor(wanted), reduction="none"
        )
        return (losses * torch.tensor(weights)).mean()

    steps = []
    for seed in range(PASSES):
        examples = [
            (tokenizer(*traits.shown(line.text, line.question)), line)
            for line in one_pass(lines, seed)
        ]
        steps += adapting.in_batches(examples, lambda example: len(example[0].input_ids), BATCH, 1)
    adapting.fit(parameters, steps, loss_of, RATE, HEAD_RATE)
    adapting.save(parameters, pinned.TRAITS)


def print_agreement(lines):
    kinds, counts = ["low", "neutral", "high", "no signal"], Counter()
    jobs = [traits.shown(line.text, line.question) for line in lines]
    for place, reply in ProbeClassifier(pinned.TRAITS, traits.LABELS).work(lambda: jobs):
        for trait, label in zip(TRAITS, lines[place].labels, strict=True):
            if lines[place].is_about(trait):
                rating = traits.verdict(traits.odds_of(trait, reply.odds)).rating
                truth = "no signal" if label == "-" else level_of(int(label))
                counts[truth, level_of(rating) if rating else "no signal"] += 1
    print("| label | cases | " + " | ".join(f"judged {kind}" for kind in kinds) + " |")
    for truth in kinds:
        row = [counts[truth, judged] for judged in kinds]
        print(
            f"| {truth} | {sum(row):,} | " + " | ".join(f"{n / sum(row):.0%}" for n in row) + " |"
        )


def main():
    lines = read_lines()
    held_back = len(lines) // 20
    train(lines[held_back:])
    print_agreement(lines[:held_back])


if __name__ == "__main__":
    main()
