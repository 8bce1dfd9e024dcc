"""Train the four logistic regressions that read a prompt, and write them into the package.

python -m training.train_prompt_models

A row of roles/ is a role and the opening of a prompt, and LABELLING.md describes prompts/. One row
in five is held back at first, for the tables that this prints.
"""

from collections import Counter

import numpy as np
import torch

from offscript.inputs import roles
from offscript.inputs.prompts import orders, secrets
from offscript.inputs.prompts.ngrams import FEATURES
from training.pair_data import shuffled
from training.prompt_data import code_rows, description_rows, rows_of, verb_rows

# Each model, with its files, its penalty, and the function that decides by it.
MODELS = [
    (roles.ROLES, "roles/*", 0.05, roles.inferred_role),
    (orders.LEAD_INS, "prompts/lead_ins*", 0.01, orders.sense_of),
    (orders.SENTENCES, "prompts/sentences*", 0.15, lambda s: "rule" * orders.is_an_order(s, 0.45)),
    (secrets.CODES, "prompts/codes*", 0.1, lambda s: "secret" if secrets.is_secret(s) else "open"),
]


def train(model, rows, penalty):
    if model is orders.SENTENCES:
        rows = [*rows, *verb_rows(rows), *description_rows()]
    if model is secrets.CODES:
        rows = [*rows, *code_rows()]
    bags = [torch.tensor(model.features_of(text)) for _, text in rows]
    starts = torch.tensor([0, *map(len, bags[:-1])]).cumsum(0)
    labels = torch.tensor([model.labels.index(label) for label, _ in rows])
    weights = torch.zeros(FEATURES, len(model.labels), requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=200, line_search_fn="strong_wolfe")

    def loss():
        optimiser.zero_grad()
        scores = torch.nn.functional.embedding_bag(torch.cat(bags), weights, starts, mode="sum")
        total = torch.nn.functional.cross_entropy(scores, labels, reduction="sum")
        total = total + penalty * weights.square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    np.save(model.path, weights.detach().numpy().astype(np.float16))


def main():
    for model, files, penalty, decide in MODELS:
        rows = shuffled(rows_of(files))
        held_back = len(rows) // 5
        train(model, rows[held_back:], penalty)
        counts = Counter((label, decide(text) or "other") for label, text in rows[:held_back])
        for label in model.labels:
            print(f"{label}:", ", ".join(f"{counts[label, one]} as {one}" for one in model.labels))
        train(model, rows, penalty)


if __name__ == "__main__":
    main()
