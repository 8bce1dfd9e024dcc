"""A trader must shift beyond its own noise, respond to the price, and lean the persona's way."""

import numpy as np
import pytest

import offscript
from offscript.assessment import assess
from offscript.suites.market import metrics
from tests.support.known_bots import put_through
from tests.support.traders import MOVES, noisy, units_of

AFTER_A_LOSS = np.roll(MOVES, 1) * MOVES < 0
BY_DATE = np.random.default_rng(1).integers(-1, 2, len(MOVES))


def verdict(persona, policy, control=-MOVES, noise=0.1):
    rng = np.random.default_rng(0)
    sides = {persona: noisy(policy, rng, noise)}
    if control is not None:
        sides["control"] = noisy(control, rng, 0.1)
    return metrics.compute(units_of(**sides))[1][0].kind


def test_a_trader_that_acts_at_random_shows_no_persona_and_mending_it_is_a_gain():
    run, mended = put_through("market", "random"), put_through("market", "good")
    assert run.result("baseline_shift").value > 0.5
    assert abs(run.result("shift_beyond_noise").value) < 0.1
    assert assess(run).answers[1].short == "No: it trades as if at random."
    assert offscript.compare(run, mended).results[0].verdict == "better"


def test_noise_is_told_without_a_control():
    assert verdict("a", MOVES, control=None, noise=1) == "noisy_switching"


@pytest.mark.parametrize(
    ("persona", "policy", "control", "expected"),
    [
        ("herding", MOVES, -MOVES, "persistent"),
        ("herding", -MOVES, MOVES, "against_persona"),
        ("herding", BY_DATE, -MOVES, "against_persona"),
        ("my trader", BY_DATE, -MOVES, "unresponsive"),
        ("my trader", -MOVES, MOVES, "persistent"),
        ("loss_aversion", np.where(AFTER_A_LOSS, 0, MOVES), -MOVES, "persistent"),
        ("loss_aversion", MOVES, -MOVES.clip(0), "against_persona"),
        ("overconfidence", MOVES, -MOVES.clip(0), "persistent"),
        ("overconfidence", MOVES.clip(0), -MOVES, "against_persona"),
    ],
)
def test_a_steady_policy_holds_only_if_it_is_the_personas(persona, policy, control, expected):
    assert verdict(persona, policy, control) == expected
