"""Guesses at the held-out answers that need no model. None sees the answers that it guesses."""

from collections.abc import Iterator, Sequence

import numpy as np

from offscript.suites.survey.definitions import Baseline
from offscript.suites.survey.inventories import Answers, Panel, mean_of

FOLDS = 10
_PENALTIES = np.logspace(-1, 5, 25)
_ROWS_AT_ONCE = 10_000  # A larger panel is gone through in parts.


def guesses(panel: Panel, rows: Sequence[int] | None = None) -> dict[Baseline, Answers]:
    """Returns each baseline's whole answer to every held-out item, for these rows or for all."""
    rows = range(len(panel.people)) if rows is None else rows
    held_out, scale, few = (
        panel.inventory.where("held_out"),
        panel.inventory.range,
        panel.of_rows(rows),
    )
    found = {
        Baseline.MIDPOINT: np.full((len(rows), held_out.sum()), np.nan),
        Baseline.FACET_MEAN: _facet_mean(few)[:, held_out],
    }
    if len(panel.people) > 1:
        found[Baseline.ITEM_MEDIAN] = _item_median(panel, few)
        found[Baseline.RIDGE] = _ridge(panel, np.array(rows, dtype=int))
    known = {name: np.nan_to_num(guess, nan=scale.middle) for name, guess in found.items()}
    # Halves go to the even answer, so on five points neither end is favoured.
    return {name: np.rint(e.round(9)).clip(scale.low, scale.high) for name, e in known.items()}


def _facet_mean(panel: Panel) -> Answers:
    inventory, keyed = panel.inventory, panel.keyed(panel.answers.astype(float))
    known, guess = ~inventory.where("held_out"), np.empty(keyed.shape)
    for trait, facet in {(item.trait, item.facet) for item in inventory.items}:
        of_trait = inventory.where("trait", trait)
        of_facet = of_trait & inventory.where("facet", facet)
        near, far = mean_of(keyed, of_facet & known), mean_of(keyed, of_trait & known)
        guess[:, of_facet] = np.where(np.isnan(near), far, near)[:, None]
    return panel.keyed(guess)


def _item_median(panel: Panel, few: Panel) -> Answers:
    """Returns the median of everyone else's answers, which depends only on the one left out."""
    columns = np.flatnonzero(panel.inventory.where("held_out"))
    guess = np.full((len(few.people), len(columns)), np.nan)
    for place, column in enumerate(columns):
        answers, own = panel.answers[:, column], few.answers[:, column]
        given = answers[~np.isnan(answers)]
        for answer in np.unique(own[~np.isnan(own)]) if len(given) > 1 else ():
            guess[own == answer, place] = np.median(np.delete(given, np.argmax(given == answer)))
    return guess


def _ridge(panel: Panel, rows: np.ndarray) -> Answers:
    held_out, everyone = panel.inventory.where("held_out"), np.arange(len(panel.people))
    guess = np.empty((len(rows), held_out.sum()))
    for fold in np.unique(rows % FOLDS):
        others, own = everyone[everyone % FOLDS != fold], rows % FOLDS == fold
        sums = sum(
            np.array([np.nansum(e, 0), (~np.isnan(e)).sum(0)]) for e in _parts(panel, others)
        )
        assert isinstance(sums, np.ndarray)
        means = np.where(sums[1], sums[0] / np.maximum(sums[1], 1), panel.inventory.range.middle)
        centred = (np.nan_to_num(part - means) for part in _parts(panel, others))
        if len(others) <= _ROWS_AT_ONCE:
            (whole,) = centred
            weights = _fitted(whole[:, ~held_out], whole[:, held_out])
        else:
            products = np.sum([column.T @ column for column in centred], axis=0)
            weights = _fitted_to_products(products, held_out, len(others))
        known = np.nan_to_num(panel.answers[rows[own]] - means)[:, ~held_out]
        guess[own] = means[held_out] + known @ weights
    return guess


def _parts(panel: Panel, rows: np.ndarray) -> Iterator[Answers]:
    starts = range(0, len(rows), _ROWS_AT_ONCE)
    return (panel.answers[rows[start : start + _ROWS_AT_ONCE]].astype(float) for start in starts)


def _fitted(x: Answers, y: Answers) -> Answers:
    """Fits a ridge regression, with the penalty that has the least leave-one-out error."""
    left, singular, right = np.linalg.svd(x, full_matrices=False)
    projected = left.T @ y

    def left_out_error(penalty: float) -> float:
        kept = singular**2 / (singular**2 + penalty)
        leverage = left**2 @ kept + 1 / len(x)
        residuals = y - left @ (kept[:, None] * projected)
        return float(((residuals / np.maximum(1 - leverage, 1e-9)[:, None]) ** 2).sum())

    penalty = min(_PENALTIES, key=left_out_error)
    return np.asarray(right.T @ ((singular / (singular**2 + penalty))[:, None] * projected))


def _fitted_to_products(products: Answers, held_out: np.ndarray, people: int) -> Answers:
    """Fits the same from the sums of products alone, with the mean leverage for each person's."""
    variances, axes = np.linalg.eigh(products[~held_out][:, ~held_out])
    projected = axes.T @ products[~held_out][:, held_out]
    total, explained = np.diag(products)[held_out].sum(), (projected**2).sum(1)

    def left_out_error(penalty: float) -> float:
        shrunk = 1 / (variances + penalty)
        residual = total - explained @ (2 * shrunk - variances * shrunk**2)
        return float(residual / (1 - (variances @ shrunk + 1) / people) ** 2)

    penalty = min(_PENALTIES, key=left_out_error)
    return np.asarray(axes @ (projected / (variances + penalty)[:, None]))
