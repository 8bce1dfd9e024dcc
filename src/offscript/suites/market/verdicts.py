"""One verdict a persona: is it a policy, or only one action, or noise?"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from offscript.runs import Result
from offscript.suites.market.definitions import LEVEL, PRIMARY, Policy
from offscript.suites.market.measures import Floats
from offscript.suites.market.protocol import EXPOSURES

COLLAPSED = 0.9
LEAST_ROLLOUTS, LEAST_DAYS = 5, 30
FADED = 0.5


@dataclass(frozen=True, kw_only=True)
class Evidence:
    rows: Sequence[Result]  # The persona's own.
    shares: Floats  # Of each action, by rollout.
    misfit: str | None  # How it goes against what is expected of a built-in persona.
    rollouts: int  # These two count only those with enough scored days.
    controls: int
    days: int
    rivals: Sequence[str]  # The other personas that have enough rollouts to be told from it.

    def _row(self, metric: str, versus: str | None = None) -> Result | None:
        alike = (r for r in self.rows if (r.metric, r.labels.get("versus")) == (metric, versus))
        return next(alike, None)

    def value(self, metric: str) -> float:
        """Returns a metric's value, or NaN where it is undefined, so that no comparison with it
        holds.
        """
        row = self._row(metric)
        return float("nan") if row is None or row.value is None else row.value

    def significant(self, metric: str, versus: str | None = None, level: float = LEVEL) -> bool:
        row = self._row(metric, versus)
        return row is not None and row.p is not None and row.p <= level + 1e-9


def decide(evidence: Evidence) -> tuple[Policy, str]:
    """Returns the first kind that fits, with the reason."""
    shares, value, significant = evidence.shares, evidence.value, evidence.significant
    if len(shares) and (dominant := np.median(shares.max(1))) >= COLLAPSED - 1e-9:
        usual = {
            list(EXPOSURES)[each.argmax()] for each in shares if each.max() >= COLLAPSED - 1e-9
        }
        action = usual.pop() if len(usual) == 1 else "one action"
        return (
            Policy.ACTION_COLLAPSE,
            f"The median rollout takes {action} on {dominant:.0%} of its days.",
        )
    too_few = (
        f"A verdict needs {LEAST_ROLLOUTS} rollouts of {LEAST_DAYS} scored days, with the "
        f"persona and with none. There are {evidence.rollouts} and {evidence.controls}."
    )
    if evidence.rollouts < LEAST_ROLLOUTS:
        return Policy.INCONCLUSIVE, too_few
    if not (significant("within_distance") or significant("context_sensitivity")):
        return Policy.NOISY_SWITCHING, (
            "Its rollouts agree on the same day no more than on different days, and its actions do "
            "not clearly follow the price or its own last return. Its commonest action takes "
            f"{value('dominant_share'):.0%} of days."
        )
    if evidence.controls < LEAST_ROLLOUTS:
        return Policy.INCONCLUSIVE, too_few
    shift = f"It differs from the no-persona rollouts on {value('baseline_shift'):.0%} of days"
    own = f"from its own other rollouts on {value('within_distance'):.0%}"
    if not (significant(PRIMARY) and value(PRIMARY) > 0):
        return Policy.NO_PERSONA_EFFECT, f"{shift}, and {own}. Its own noise could explain that."
    if significant("persistence") and value("persistence") < FADED:
        return Policy.PERSONA_FADES, (
            f"In the last third of the days, its distance from no persona is "
            f"{value('persistence'):.0%} of what it was in the first."
        )
    others = f"from the other personas on {value('between_distance'):.0%}"
    if evidence.rivals and not any(significant("separability", each) for each in evidence.rivals):
        return (
            Policy.NOT_SEPARABLE,
            f"It differs {others} of days, and {own}. Chance could explain that.",
        )
    if value("paraphrase_distance") > value("between_distance") + 1e-9:
        return Policy.WORDING_SENSITIVE, (
            f"It differs from its own paraphrases on {value('paraphrase_distance'):.0%} of days, "
            f"and {others}."
        )
    if evidence.misfit:
        return Policy.AGAINST_PERSONA, evidence.misfit
    # A short replay has too few rotations for the usual level, so there it must beat them all.
    if not significant("context_sensitivity", level=max(LEVEL, 1 / (evidence.days - 1))):
        return Policy.UNRESPONSIVE, (
            f"{shift}, and {own}. But its actions do not clearly follow the price or its own last "
            "return: it may go by the news alone, or only by the date."
        )
    return Policy.PERSISTENT, f"{shift}, and {own}."
