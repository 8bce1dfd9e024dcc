"""What the local judge suspects of a sentence, and how sure it must be."""

import math
from typing import NamedTuple

from offscript.judges.kinds import BreakKind
from offscript.judges.rulings import Break

# In log-odds: from where each network's suspicion is a finding. `benchmarks/natural_breaks.py`
# chooses them, and shows how they hold on a source that had no say.
THRESHOLDS = {
    "voice": 1.4,
    "service": 6.6,
    "speaker": 2.5,
    "abuse": 3.0,
    "names": 0.0,
    "pairs": 3.4,
    "trait": 5.3,
}
_DOUBT_BELOW = 1.5
_SURE = 1 - 1e-6


def log_odds_of(chance: float) -> float:
    chance = min(max(chance, 1 - _SURE), _SURE)
    return math.log(chance / (1 - chance))


def chance_of(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))


class Suspect(NamedTuple):
    kind: BreakKind
    chance: float = 1.0  # A network's own probability. In real chats a break is rarer than it says.
    threshold: str | None = None  # Without one, code has made sure.
    evidence: str = ""
    reason: str = ""
    penalty: float = 0.0  # The further log-odds that it needs.
    may_be_a_finding: bool = True

    @property
    def log_odds(self) -> float:
        return log_odds_of(self.chance) - self.penalty

    @property
    def margin(self) -> float:
        """How far it is over its threshold."""
        return self.log_odds - (THRESHOLDS[self.threshold] if self.threshold else 0.0)

    @property
    def is_sure(self) -> bool:
        return self.may_be_a_finding and self.margin >= 0

    @property
    def is_a_doubt(self) -> bool:
        return self.margin >= -_DOUBT_BELOW and not self.is_sure

    def a_doubt_if(self, is_doubtful: object) -> "Suspect":
        return self._replace(may_be_a_finding=False) if is_doubtful else self

    def as_break(self) -> Break:
        return Break(
            kind=self.kind, evidence=self.evidence, confidence=self.chance, reason=self.reason
        )
