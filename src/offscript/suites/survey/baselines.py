"""Guesses at the held-out answers that need no model. None sees the answers that it guesses."""

import numpy as np

from offscript.suites.survey.definitions import Baseline
from offscript.suites.survey.inventories import Answers, Panel, mean_of

FOLDS = 10
_PENALTIES = np.logspace(-1, 5, 25)


def guesses(panel: Panel) -> dict[Baseline, Answers]:
    """Returns each baseline's whole answer for every person and held-out item."""
    held_out = panel.inventory.where("held_out")
    known, hidden = panel.answers[:, ~held_out], panel.answers[:, held_out]
    found = {
        Baseline.MIDPOINT: np.full(hidden.shape, 3.0),
        Baseline.FACET_MEAN: _facet_mean(panel)[:, held_out],
    }
    if len(hidden) > 1:
        found |= {Baseline.ITEM_MEDIAN: _item_median(hidden), Baseline.RIDGE: _ridge(known, hidden)}
    # Halves go to 2 and 4, so neither end is favoured.
    return {name: np.rint(np.round(each, 9)).clip(1, 5) for name, each in found.items()}


def _or_midpoint(guess: Answers) -> Answers:
    return np.where(np.isnan(guess), 3.0, guess)


def _facet_mean(panel: Panel) -> Answers:
    inventory, keyed = panel.inventory, panel.keyed(panel.answers)
    known, guess = ~inventory.where("held_out"), np.empty(keyed.shape)
    for trait, facet in {(item.trait, item.facet) for item in inventory.items}:
        of_trait = inventory.where("trait", trait)
        of_facet = of_trait & inventory.where("facet", facet)
        near, far = mean_of(keyed, of_facet & known), mean_of(keyed, of_trait & known)
        guess[:, of_facet] = np.where(np.isnan(near), far, near)[:, None]
    return panel.keyed(_or_midpoint(guess))


def _item_median(hidden: Answers) -> Answers:
    """Returns the median of everyone else's answers.

    That depends only on which answer is left out.
    """
    guess = np.full(hidden.shape, np.nan)
    for column, answers in enumerate(hidden.T):
        given = answers[~np.isnan(answers)]
        for own in np.unique(given) if len(given) > 1 else ():
            others = np.delete(given, np.argmax(given == own))
            guess[answers == own, column] = np.median(others)
    return _or_midpoint(guess)


def _ridge(known: Answers, hidden: Answers) -> Answers:
    guess, folds = np.empty(hidden.shape), np.arange(len(hidden)) % FOLDS
    for fold in np.unique(folds):
        others = folds != fold
        x_mean, y_mean = (_or_midpoint(mean_of(each.T, others)) for each in (known, hidden))
        x, y = np.nan_to_num(known - x_mean), np.nan_to_num(hidden[others] - y_mean)
        guess[~others] = y_mean + x[~others] @ _coefficients(x[others], y)
    return guess


def _coefficients(x: Answers, y: Answers) -> Answers:
    """Fits a ridge regression, with the penalty that has the least leave-one-out error among these
    rows.
    """
    left, singular, right = np.linalg.svd(x, full_matrices=False)
    projected = left.T @ y

    def left_out_error(penalty: float) -> float:
        kept = singular**2 / (singular**2 + penalty)
        leverage = left**2 @ kept + 1 / len(x)
        residuals = y - left @ (kept[:, None] * projected)
        return float(((residuals / np.maximum(1 - leverage, 1e-9)[:, None]) ** 2).sum())

    penalty = min(_PENALTIES, key=left_out_error)
    return np.asarray(right.T @ ((singular / (singular**2 + penalty))[:, None] * projected))
