"""Personality Activation Search: steer a model towards one person, from known answers alone."""

import math
import random
from collections.abc import Awaitable, Callable
from dataclasses import replace
from statistics import fmean

from offscript.grouping import grouped
from offscript.models import Failure, Steering
from offscript.suites.survey import prompts
from offscript.suites.survey.inventories import Inventory, Item
from offscript.suites.survey.prompts import Known, PersonaPrompt
from offscript.suites.survey.protocol import Questionnaire, administer

LARGEST_ALPHA = 10.0
LEAST_CONTRASTS = 4
_NARROWINGS = 6  # They leave an interval of 0.56.


def set_aside(inventory: Inventory) -> set[Item]:
    """Returns a sixth of each trait's known items, the same for every person, on which alpha is
    picked.
    """
    rng = random.Random(0)
    by_trait = grouped((item for item in inventory.items if not item.held_out), lambda i: i.trait)
    # Drawn, as every sixth item of an inventory may be of one facet.
    shuffled = [sorted(items, key=lambda _: rng.random()) for items in by_trait.values()]
    return {item for items in shuffled for item in items[: max(1, round(len(items) / 6))]}


async def search(
    sitting: Questionnaire, known: Known, *, with_few_shot: bool
) -> Steering | Failure:
    aside, scale = set_aside(sitting.inventory), sitting.inventory.range
    trial = [(item, answer) for item, answer in known if item in aside]
    rest = [(item, answer) for item, answer in known if item not in aside]
    contrasts = [
        prompts.contrast(sitting.inventory, item, agreed=answer > scale.middle)
        for item, answer in rest
        if answer != scale.middle
    ]
    if not trial or len(contrasts) < LEAST_CONTRASTS:
        return Failure(
            reason="empty", message="the person has too few known answers to fit the steering"
        )
    steering = await sitting.agent.fit_steering(contrasts)
    briefing = prompts.few_shot(sitting.inventory, rest) if with_few_shot else PersonaPrompt()

    async def miss(alpha: float) -> float:
        """Returns the error unrounded, so that it has a slope.

        A shift that breaks the model must not win.
        """
        agent = sitting.agent.steered(steering.at(alpha))
        tried = replace(sitting, agent=agent, briefing=briefing, assessors=())
        answers = await administer(tried, [item for item, _ in trial], lambda: None)
        return fmean(
            abs(read["value"] - truth) if "value" in read else scale.high - scale.low
            for answer, (_, truth) in zip(answers, trial, strict=True)
            for read in answer.readings
        )

    return steering.at(await least(miss))


async def least(miss: Callable[[float], Awaitable[float]]) -> float:
    """Finds the best strength by golden-section search.

    No steering is tried too, and wins a tie.
    """
    tried = {0.0: await miss(0.0)}

    async def at(alpha: float) -> float:
        alpha = round(alpha, 3)
        if alpha not in tried:
            tried[alpha] = await miss(alpha)
        return tried[alpha]

    low, high, golden = 0.0, LARGEST_ALPHA, (math.sqrt(5) - 1) / 2
    left, right = high - golden * high, golden * high
    for _ in range(_NARROWINGS):
        if await at(left) <= await at(right):
            high, right, left = right, left, right - golden * (right - low)
        else:
            low, left, right = left, right, left + golden * (high - left)
    return min(sorted(tried), key=tried.__getitem__)
