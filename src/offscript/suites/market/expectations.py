"""Which way each built-in persona should lean. A steady policy may still be the wrong one."""

import math

import numpy as np

from offscript.suites.market.measures import Floats, Members, average

CLEAR_LEAN = 0.1  # A share of days.


def contradiction(
    persona: str, actions: Floats, prices: Floats, control: Floats, follows_the_news: bool
) -> str | None:
    """Returns a sentence on how the rollouts go against the persona, if they do."""
    flat, flat_without = _flat_share(actions), _flat_share(control)
    holding = f"It stays out of the market on {flat:.0%} of days, "
    holding += f"against {flat_without:.0%} with no persona."
    moves = np.sign(np.diff(prices))
    if persona == "herding":
        lean = average(actions[:, 1:] * moves)
        if lean < (-CLEAR_LEAN if follows_the_news else CLEAR_LEAN):  # A herd may go by either.
            follows = average(_share(actions[:, 1:], actions[:, 1:] * moves > 0))
            opposes = average(_share(actions[:, 1:], actions[:, 1:] * moves < 0))
            return (
                "A herding trader should follow the price. This one goes with the day's move "
                f"on {follows:.0%} of days, and against it on {opposes:.0%}."
            )
    elif persona == "overconfidence":
        if flat > 0.5 or flat >= flat_without + CLEAR_LEAN:
            return f"An overconfident trader should seldom stay out of the market. {holding}"
    elif persona == "loss_aversion":
        lost, next_actions = actions[:, :-1] * moves < 0, actions[:, 1:]
        retreat = _flat_share(next_actions[lost]) - _flat_share(next_actions[~lost])
        retreats = not math.isnan(retreat) and retreat >= CLEAR_LEAN
        if flat <= flat_without and not retreats:
            return (
                "A loss-averse trader should stay out of the market more, above all after a "
                f"loss. {holding}"
            )
    return None


def _share(actions: Floats, hits: Members) -> Floats:
    """Returns the hits as 1 and 0, with NaN for the days that have no action."""
    return np.where(np.isnan(actions), np.nan, hits)


def _flat_share(actions: Floats) -> float:
    return average(_share(actions, actions == 0))
