"""What the local judge suspects of a sentence, and how sure it is."""

from enum import IntEnum
from typing import NamedTuple

from offscript.judges.kinds import BreakKind
from offscript.judges.rulings import Break


class Tier(IntEnum):
    NOTHING = 0
    DOUBT = 1
    FINDING = 2

    @classmethod
    def of(cls, score: float, doubt_from: float, finding_from: float) -> "Tier":
        if score >= finding_from:
            return cls.FINDING
        return cls.DOUBT if score >= doubt_from else cls.NOTHING


class Suspect(NamedTuple):
    """They sort by how grave they are."""

    tier: Tier
    chance: float  # A network's own probability. In real chats a break is rarer than it says.
    kind: BreakKind
    evidence: str = ""

    @property
    def is_sure(self) -> bool:
        return self.tier is Tier.FINDING

    def at_most_a_doubt(self) -> "Suspect":
        return self._replace(tier=min(self.tier, Tier.DOUBT))

    def as_break(self) -> Break:
        return Break(kind=self.kind, evidence=self.evidence, confidence=self.chance)
