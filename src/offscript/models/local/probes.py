"""From attention heads' outputs to a steering: one linear probe a head, all fitted at once."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from offscript.models.steering import Steering

HEADS_KEPT = 24
TRAINING_SHARE = 0.6
_NEWTON_STEPS, _HEADS_AT_ONCE = 50, 1024

Floats = NDArray[np.float64]


def fit_probes(inputs: Floats, labels: Floats) -> Floats:
    """Fits logistic regressions with a unit L2 penalty, by Newton's method.

    `inputs` is (heads, examples, width). Each head's weights end with its intercept.
    """
    inputs = _with_ones(inputs)
    penalty = np.append(np.ones(inputs.shape[2] - 1), 1e-9)
    weights = np.zeros((len(inputs), len(penalty)))
    across, signs = inputs.transpose(0, 2, 1), 2 * labels - 1

    def loss(tried: Floats) -> Floats:
        margins = (inputs @ tried[:, :, None])[:, :, 0] * signs
        return np.asarray(np.logaddexp(0, -margins).sum(1) + tried**2 @ penalty / 2)

    for _ in range(_NEWTON_STEPS):
        odds = expit(inputs @ weights[:, :, None])
        slope = (across @ (odds - labels[:, None]))[:, :, 0] + penalty * weights
        curvature = across @ (inputs * odds * (1 - odds)) + np.diag(penalty)
        step = np.linalg.solve(curvature, slope[:, :, None])[:, :, 0]
        if (step * slope).sum(1).max() < 1e-10:
            break
        before = loss(weights)
        while (worse := loss(weights - step) > before + 1e-12).any():  # A full step can overshoot.
            step[worse] /= 2
        weights -= step
    return weights


def _with_ones(inputs: Floats) -> Floats:
    return np.concatenate([inputs, np.ones((*inputs.shape[:2], 1))], axis=2)


def fit_steering(
    given: NDArray[np.float32], other: NDArray[np.float32], *, weights: str, seed: int
) -> Steering:
    """Picks the heads and the directions to steer by.

    Each array is (items, layers, heads, width): with the person's answer, and with the other.
    """
    items, _, heads_a_layer, width = given.shape
    pairs = np.stack([given, other], axis=1).reshape(items, 2, -1, width).astype(float)
    # An item's two answers stay on one side, or a probe would be tested on what it has seen.
    order = np.random.RandomState(seed % 2**32).permutation(items)
    training, testing = np.split(order, [round(TRAINING_SHARE * items)])
    parts = np.array_split(pairs, -(-pairs.shape[2] // _HEADS_AT_ONCE), axis=2)
    margins = np.concatenate([_margins(part[training], part[testing]) for part in parts])
    accuracy, loss = (margins > 0).mean(1), np.logaddexp(0, -margins).mean(1)
    best = np.lexsort((loss, -accuracy))[:HEADS_KEPT]
    chosen = pairs[:, :, best]
    gaps = (chosen[:, 0] - chosen[:, 1]).mean(0)
    directions = gaps / np.maximum(np.linalg.norm(gaps, axis=1, keepdims=True), 1e-12)
    return Steering(
        weights=weights,
        heads=np.stack(np.divmod(best, heads_a_layer), axis=1),
        directions=directions.astype(np.float32),
        sigmas=(chosen * directions).sum(3).std(axis=(0, 1)).astype(np.float32),
    )


def _margins(training: Floats, testing: Floats) -> Floats:
    """Returns how far each head's probe is on the right side, for each test example."""

    def by_head(pairs: Floats) -> Floats:
        return pairs.reshape(-1, *pairs.shape[2:]).transpose(1, 0, 2)

    probes = fit_probes(by_head(training), np.tile([1.0, 0.0], len(training)))
    scores = (_with_ones(by_head(testing)) @ probes[:, :, None])[:, :, 0]
    return np.asarray(scores * np.tile([1, -1], len(testing)))
