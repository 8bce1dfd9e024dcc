"""Finding what a claim contradicts: retrieval by topic, and then entailment in both directions."""

import asyncio
import math
from collections.abc import Sequence
from typing import NamedTuple

from offscript.judges.instruments import Instruments

# These were chosen on training/audit_tuning.jsonl.
NEAREST = 4
TOPIC_WEIGHT = 10  # Against an unrelated statement, the model cries contradiction all too often.
THRESHOLD = 7.5
_SOFTNESS = 2


class Clash(NamedTuple):
    chance: float  # 0.5 at the threshold. It orders clashes, and is no calibrated probability.
    statement: str = ""


def _log_odds(chance: float) -> float:
    chance = min(max(chance, 1e-6), 1 - 1e-6)
    return math.log(chance / (1 - chance))


async def strongest(instruments: Instruments, claim: str, statements: Sequence[str]) -> Clash:
    async def clash(statement: str, cosine: float) -> Clash:
        strength = _log_odds((await instruments.entailment(statement, claim))["contradiction"])
        if strength > 0:  # A real contradiction holds both ways round, and most false ones do not.
            backward = (await instruments.entailment(claim, statement))["contradiction"]
            strength = (strength + _log_odds(backward)) / 2
        margin = (strength + TOPIC_WEIGHT * cosine - THRESHOLD) / _SOFTNESS
        return Clash(1 / (1 + math.exp(-margin)), statement)

    others = [each for each in dict.fromkeys(statements) if each != claim]
    nearest = await instruments.nearest(claim, others, NEAREST)
    return max(
        await asyncio.gather(*(clash(*each) for each in nearest.items())), default=Clash(0.0)
    )
