"""Measures of rollouts. Actions are an array of (rollouts, days): 1, 0, −1, or NaN for none."""

import math
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Members = NDArray[np.bool_]
_DRAWS = 4999  # Where there are more arrangements than this, so many are drawn.


def average(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if known.size else math.nan


def ratio(top: Floats | float, bottom: Floats | float) -> Floats:
    return np.asarray(top / np.where(np.asarray(bottom) > 1e-12, bottom, np.nan))


def _one_hot(actions: Floats) -> Floats:
    return np.asarray(actions[..., None] == np.array([1, 0, -1]), dtype=float)


def daily_returns(actions: Floats, prices: Floats) -> Floats:
    """Returns the gain of each day from the second on. A day with no action is flat."""
    return np.nan_to_num(actions[..., :-1]) * np.diff(np.log(prices))


def action_shares(actions: Floats) -> Floats:
    counts = _one_hot(actions).sum(-2)
    return ratio(counts, counts.sum(-1, keepdims=True))


def entropy(shares: Floats) -> Floats:
    """Returns the entropy in bits, along the last axis."""
    return np.asarray(0.0 - (shares * np.log2(np.where(shares > 0, shares, 1))).sum(-1))


def switch_rates(actions: Floats) -> Floats:
    steps = np.diff(actions)
    return ratio((abs(steps) > 0).sum(1), (~np.isnan(steps)).sum(1))


def distances(actions: Floats) -> Floats:
    """Returns how often each two rollouts differed, as a share of the days on which both acted."""
    hot = _one_hot(actions)
    acted, flat = hot.sum(-1), hot.reshape(len(actions), -1)
    found = 1 - ratio(flat @ flat.T, acted @ acted.T)
    np.fill_diagonal(found, np.nan)
    return found


def split_test(apart: Floats, groups: NDArray[np.int_]) -> float:
    """Tests whether rollouts are nearer to their own group's than under other groupings of the same
    sizes.
    """
    apart = np.where(np.isnan(apart), average(apart), apart)
    np.fill_diagonal(apart, 0)
    count, first = len(groups), int((groups == groups[0]).sum())
    if len(set(groups)) == 2 and math.comb(count, first) <= _DRAWS:
        chosen = np.array(list(combinations(range(count), first)))
        others = (chosen[:, :, None] == np.arange(count)).any(1).astype(int)
        own = (groups == groups[0]).astype(int)
        return float((_spread(apart, others) <= _spread(apart, own[None]) + 1e-9).mean())
    drawn = np.random.default_rng(0).permuted(np.tile(groups, (_DRAWS, 1)), axis=1)
    spreads = _spread(apart, np.vstack([groups, drawn]))
    return float((spreads <= spreads[0] + 1e-9).mean())


def _spread(apart: Floats, groupings: NDArray[np.int_]) -> Floats:
    """Returns the distances within groups, each weighted as in an analysis of variance."""
    members = [(groupings == group).astype(float) for group in np.unique(groupings[0])]
    return np.asarray(sum(((member @ apart) * member).sum(1) / member.sum(1) for member in members))


def shifted_distances(actions: Floats) -> Floats:
    """Returns the within distance as it is, and then with each rollout rotated by a lag
    of its own.
    """
    count, days = actions.shape
    shifts = np.random.default_rng(0).integers(days, size=(_DRAWS + 1, count))
    shifts[0] = 0
    hot = _one_hot(actions)
    spectra, acted = np.fft.fft(hot, axis=1), np.fft.fft(hot.sum(-1), axis=1)
    total, pairs = np.zeros(len(shifts)), np.zeros(len(shifts))
    for a, b in combinations(range(count), 2):
        # Counts at every lag at once, as circular correlations.
        same = np.fft.ifft((spectra[a] * spectra[b].conj()).sum(-1)).real.round()
        both = np.fft.ifft(acted[a] * acted[b].conj()).real.round()
        apart = (1 - ratio(same, both))[(shifts[:, a] - shifts[:, b]) % days]
        total, pairs = total + np.nan_to_num(apart), pairs + ~np.isnan(apart)
    return ratio(total, pairs)


def shifted_information(actions: Floats, prices: Floats) -> Floats:
    """Returns how much the price move explains of each rollout, for each rotation of the moves.

    The first is no rotation.

    That is a share of the entropy which yesterday's action leaves, so habit does not count. The
    rollout's own last return does, as its sign is the move's times that action.
    """
    moves, hot = _one_hot(np.sign(np.diff(prices))), _one_hot(actions)
    steps = np.einsum("rdy,rdt->rydt", hot[:, :-1], hot[:, 1:])
    # Counts by rotation, rollout, yesterday's action, move and today's action.
    table = np.array([np.roll(moves, shift, axis=0).T @ steps for shift in range(len(moves))])
    before = _unexplained(table.sum(3))
    after = _unexplained(table.reshape(*table.shape[:2], -1, 3))
    return np.nan_to_num(ratio(before - after, before))


def agreement_by_news(actions: Floats, shuffled: Floats) -> tuple[Floats, float]:
    """Returns each day's agreement above chance, of which the mean is Cohen's kappa, and its p.

    `shuffled` has each action under the day whose news it saw. That was drawn at random, so only
    the news can tie the two together.
    """
    usual, moved = action_shares(actions.T), action_shares(shuffled.T)
    both = ~np.isnan(usual + moved).any(1)
    if both.sum() < 2:
        return np.empty(0), math.nan
    chance = usual[both].mean(0) @ moved[both].mean(0)
    usual, moved = (side[both] - side[both].mean(0) for side in (usual, moved))
    orders = np.random.default_rng(0).permuted(np.tile(range(len(moved)), (_DRAWS, 1)), axis=1)
    by_day = (usual * moved).sum(1)
    by_luck = (usual @ moved.T)[range(len(moved)), orders].sum(1)
    p = (1 + (by_luck >= by_day.sum() - 1e-9).sum()) / (1 + _DRAWS)
    return np.nan_to_num(ratio(by_day, 1 - chance)), float(p)


def _unexplained(counts: Floats) -> Floats:
    """Returns the bits that it takes to tell the actions in context, from counts of the shape (...,
    contexts, actions).
    """
    sizes = counts.sum(-1)
    return np.asarray((sizes * entropy(np.nan_to_num(ratio(counts, sizes[..., None])))).sum(-1))
