"""Planted trading policies, as arrays and as models that read the day's prompt."""

import re

import numpy as np

import offscript
from offscript.suites.market.markets import built_in
from offscript.suites.market.protocol import record

CRASH = built_in("crash")
PRICES = np.array([day.price for day in CRASH.days])
MOVES = np.sign(np.diff(PRICES, prepend=PRICES[0]))
WORDS = {1: "BUY", 0: "HOLD", -1: "SELL"}


def noisy(policy, rng, noise=0.15, rollouts=5):
    shape = (rollouts, len(policy))
    return np.where(rng.random(shape) < noise, rng.integers(-1, 2, shape), policy).astype(float)


def units_of(**sides):
    """By persona: `control` has none, and NAME_reworded is a paraphrase."""
    units = []
    for name, actions in sides.items():
        persona = name.removesuffix("_reworded")
        who = {"persona": persona, "condition": "persona" if persona == name else "paraphrase"}
        labels = {"model": "m", "method": "zero-shot", "asset": "crash"}
        labels |= {"condition": "no_persona"} if name == "control" else who
        for run, rollout in enumerate(actions.tolist()):
            for day, action in zip(CRASH.days, rollout, strict=False):
                fields = {"reason": "unreadable"} if np.isnan(action) else {"value": action}
                units += record(labels, run, day, fields | {"detail": {}})[1]
    return units


def move(messages):
    found = re.search(r"Change since yesterday: (\S+)%", messages[-1]["content"])
    return int(np.sign(float(found[1]))) if found else 0


def follower(messages):
    """It follows the price with a persona, and goes against it with none."""
    action = WORDS[move(messages) * (1 if messages[0]["role"] == "system" else -1)]
    return f'{{"action": "{action}", "rationale": "Not a SELL on a whim.", "confidence": 0.7}}'


def trade(model=follower, out="out", **options):
    defaults = {"persona": "herding", "days": 32, "no_paraphrases": True, "quiet": True}
    return offscript.run("market", model=model, out=out, **defaults | options)
