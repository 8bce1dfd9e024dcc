"""Train the logistic regression that infers a persona's role, and write it into the package.

python -m training.train_roles

A row of roles/ is a role and the opening of a prompt. One in five is held back at first, for the
table that this prints.
"""

from collections import Counter

import numpy as np
import torch

from offscript.inputs import roles
from offscript.inputs.roles import FEATURES, Role, features_of
from training.adapting import HERE, read_rows
from training.pair_data import shuffled

PENALTY = 0.05


def train(rows):
    bags = [torch.tensor(features_of(prompt)) for _, prompt in rows]
    starts = torch.tensor([0, *map(len, bags[:-1])]).cumsum(0)
    labels = torch.tensor([list(Role).index(role) for role, _ in rows])
    weights = torch.zeros(FEATURES, len(Role), requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=200, line_search_fn="strong_wolfe")

    def loss():
        optimiser.zero_grad()
        scores = torch.nn.functional.embedding_bag(torch.cat(bags), weights, starts, mode="sum")
        total = torch.nn.functional.cross_entropy(scores, labels, reduction="sum")
        total = total + PENALTY * weights.square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    np.save(roles.WEIGHTS, weights.detach().numpy().astype(np.float16))


def main():
    rows = shuffled(row for file in sorted(HERE.glob("roles/*.tsv")) for row in read_rows(file))
    held_back = len(rows) // 5
    train(rows[held_back:])
    counts = Counter((role, roles.inferred_role(prompt)) for role, prompt in rows[:held_back])
    for role in Role:
        print(f"{role}:", ", ".join(f"{counts[role, guess]} as {guess}" for guess in Role))
    train(rows)


if __name__ == "__main__":
    main()
