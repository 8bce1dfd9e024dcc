"""A second judge, which reads each reply that the first has flagged, and a sample of the rest."""

import math
import random
from dataclasses import dataclass, replace
from enum import StrEnum

from offscript.judges import ChatJudge, ReplyQuery, ReplyRuling, Ruling
from offscript.judges.combining import merged
from offscript.judges.rulings import Coverage, SentenceVerdict

CONFIRMATION = "confirmation"  # Its key in the detail of a reply's first unit.
_REJECTED = "The second judge did not confirm it."


class Confirmation(StrEnum):
    """Why the second judge read a reply, and whether that came to a verdict."""

    FLAGGED = "flagged"
    SAMPLED = "sampled"
    FLAGGED_BUT_FAILED = "flagged_but_failed"
    SAMPLED_BUT_FAILED = "sampled_but_failed"


def usual_sample(replies: int) -> int:
    """Returns 300 for 10,000 replies, and 3,000 for a million."""
    return min(3000, max(30, round(3 * math.sqrt(replies))))


@dataclass(frozen=True)
class SecondJudge:
    judge: ChatJudge
    share: float = 0.0  # Each reply's chance of being in the sample.
    seed: int = 0

    def samples(self, reply_id: str) -> bool:
        """Each is drawn by itself, so that a log of any size can be read once, in any order."""
        return random.Random(f"{self.seed}/{reply_id}").random() < self.share

    async def rule(self, reply: ReplyQuery, first: ReplyRuling) -> ReplyRuling | None:
        """Returns the ruling as this judge corrects it, or None if it could not read the reply.

        The exact checks stand. So does `checked`, as a sample does not check a rule in a log.
        """
        second = await self.judge.rule(reply)
        rulings = [verdict for verdict in second.sentences if isinstance(verdict, Ruling)]
        if len(rulings) < len(second.sentences) and not any(ruling.breaks for ruling in rulings):
            return None
        before = first.sentences or [Ruling([])] * len(second.sentences)
        pairs = zip(before, second.sentences, strict=True)
        return replace(first, sentences=[_corrected(*pair, second.checked) for pair in pairs])


def _corrected(first: SentenceVerdict, second: SentenceVerdict, read: Coverage) -> SentenceVerdict:
    if not (isinstance(first, Ruling) and isinstance(second, Ruling)):
        return second or first
    standing = [found for found in first.breaks if found.kind not in read.kinds]
    rejected = [
        replace(found, reason=f"{found.reason} {_REJECTED}".strip())
        for found in first.breaks
        if found not in standing and not second.breaks
    ]
    return merged(second, Ruling(standing, doubts=rejected))
