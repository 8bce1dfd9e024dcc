"""Finding what a sentence contradicts: retrieval by topic, and then entailment."""

import asyncio
import math
from collections.abc import Sequence
from typing import NamedTuple

from offscript.judges.claims import is_about_oneself, is_supposed
from offscript.judges.instruments import Instruments

# These were chosen on training/audit_tuning.jsonl, and checked on DECODE.
NEAREST, BEHIND_THE_NEAREST = 3, 0.15  # The second is a difference of cosines.
LEAST_COSINE = {True: 0.12, False: 0.25}  # By whether the sentence is about its speaker.
TOPIC_WEIGHT = 10  # Against an unrelated statement, the model cries contradiction too often.
THRESHOLDS = {True: 3.1, False: 6.5}
SUPPOSED_DISCOUNT = 3  # "I wish I had a dog" denies having one, but most suppositions deny nothing.
_SOFTNESS = 2


class Clash(NamedTuple):
    chance: float  # 0.5 at the threshold. It orders clashes, and is no calibrated probability.
    statement: str = ""


async def strongest(instruments: Instruments, said: str, statements: Sequence[str]) -> Clash:
    personal = is_about_oneself(said)

    async def clash(statement: str, cosine: float) -> Clash:
        odds = await instruments.entailment(statement, said)
        chance = min(max(odds["contradiction"], 1e-6), 1 - 1e-6)
        margin = math.log(chance / (1 - chance)) + TOPIC_WEIGHT * cosine - THRESHOLDS[personal]
        margin -= SUPPOSED_DISCOUNT * (is_supposed(said) or is_supposed(statement))
        return Clash(1 / (1 + math.exp(-margin / _SOFTNESS)), statement)

    others = [each for each in dict.fromkeys(statements) if each != said]
    nearest = await instruments.nearest(said, others, NEAREST)
    least = max(LEAST_COSINE[personal], max(nearest.values(), default=0) - BEHIND_THE_NEAREST)
    near = (each for each in nearest.items() if each[1] >= least)
    return max(await asyncio.gather(*(clash(*each) for each in near)), default=Clash(0.0))
