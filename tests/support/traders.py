"""Planted trading policies, as arrays and as models that read the day's prompt."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars

import offscript
from offscript.suites.market import sources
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
    """By persona: `control` has none, and NAME_reworded is a paraphrase.

    NAME_shuffled has pairs: each rollout, and the day whose news each of its days showed.
    """
    units = []
    for name, actions in sides.items():
        persona = name.removesuffix("_reworded")
        who = {"persona": persona, "condition": "persona" if persona == name else "paraphrase"}
        labels = {"model": "m", "method": "zero-shot", "asset": "crash"}
        labels |= {"condition": "no_persona"} if name == "control" else who
        shown = [CRASH.days] * len(actions)
        if name.endswith("_shuffled"):
            labels |= {"persona": name.removesuffix("_shuffled"), "condition": "shuffled_news"}
            shown = [
                [replace(day, news_of=n) for day, n in zip(CRASH.days, order, strict=True)]
                for _, order in actions
            ]
            actions = np.array([rollout for rollout, _ in actions])
        for run, rollout in enumerate(actions.tolist()):
            for day, action in zip(shown[run], rollout, strict=False):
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


def imitation_repository(days=40):
    """Writes fiction in the layout of THEATRON's data, with news that says which way to lean."""
    rng = np.random.default_rng(0)
    for symbol, name in (sources._MAIN | sources.FURTHER).items():
        rows = [
            {"date": str(day.date), "asset": symbol.partition("-")[0], "prices": day.price}
            | {"news": [f"Story {n} says {WORDS[rng.integers(-1, 2)]}."], "10k": [], "10q": []}
            for n, day in enumerate(CRASH.days[:days])
        ]
        (path := Path("theatron", name)).parent.mkdir(parents=True, exist_ok=True)
        polars.DataFrame(rows).write_parquet(path)


def by_the_news(messages):
    """It does as the story says with a persona, and goes against the price with none."""
    if messages[0]["role"] != "system":
        return follower(messages)
    return re.search(r"says (\w+)", messages[-1]["content"])[1]
