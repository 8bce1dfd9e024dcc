"""One verdict a persona: is it a policy, or only one action, or noise?"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from offscript.runs import Result
from offscript.suites.market.definitions import LEVEL, PRIMARY, Policy
from offscript.suites.market.measures import Floats
from offscript.suites.market.protocol import EXPOSURES

COLLAPSED, BIASED = 0.9, 0.6  # Shares of the days that take one action.
LEAST_ROLLOUTS, LEAST_DAYS = 5, 30
FADED = 0.5
# For an effect to be called absent, its whole interval must lie within a margin.
MARGIN = 0.1  # Of the days: a distance beyond the persona's own noise.
AGREEMENT_MARGIN = 0.2  # Of the days: how much more its rollouts agree than by chance.
CONTEXT_MARGIN = 0.15  # Of `context_sensitivity` and `news_sensitivity`.
LEAST_OF_NEWS = 0.05


@dataclass(frozen=True, kw_only=True)
class Evidence:
    rows: Sequence[Result]  # The persona's own.
    shares: Floats  # Of each action, by rollout.
    contradiction: str | None = None  # How it goes against what a built-in persona should do.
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

    def ends(self, metric: str, versus: str | None = None) -> tuple[float, float]:
        """Returns a metric's interval, or NaN where it has none."""
        row = self._row(metric, versus)
        if row is None or row.low is None or row.high is None:
            return float("nan"), float("nan")
        return row.low, row.high

    @property
    def ignores_the_day(self) -> bool:
        tested = ["context_sensitivity", *["news_sensitivity"] * self.has_shuffled_news]
        return all(self.ends(metric)[1] <= CONTEXT_MARGIN for metric in tested)

    @property
    def has_shuffled_news(self) -> bool:
        return self._row("news_sensitivity") is not None

    @property
    def follows_the_news(self) -> bool:
        is_enough = self.value("news_sensitivity") >= LEAST_OF_NEWS
        return is_enough and self.significant("news_sensitivity")

    @property
    def agrees_only_by_chance(self) -> bool:
        """True if its rollouts differ as often as if each drew its actions at random."""
        alike = self.shares @ self.shares.T
        by_lot = 1 - alike[np.triu_indices(len(alike), 1)].mean()
        return bool(self.ends("within_distance")[0] >= by_lot - AGREEMENT_MARGIN)

    def is_like(self, rival: str) -> bool:
        """True if it is hardly further from that persona than from itself."""
        beyond = (self.ends("separability", rival)[1] - 1) * self.value("within_distance")
        return beyond <= MARGIN or self.ends("between_distance")[1] <= MARGIN

    def significant(self, metric: str, versus: str | None = None, level: float = LEVEL) -> bool:
        row = self._row(metric, versus)
        return row is not None and row.p is not None and row.p <= level + 1e-9


def _cannot_tell(question: str) -> tuple[Policy, str]:
    return Policy.INCONCLUSIVE, f"This run cannot tell {question}. Raise --repeats or --days."


def decide(evidence: Evidence) -> tuple[Policy, str]:
    """Returns the first kind that fits, with the reason."""
    shares, value, significant = evidence.shares, evidence.value, evidence.significant
    if len(shares) and (dominant := np.median(shares.max(1))) >= COLLAPSED - 1e-9:
        usual = {
            list(EXPOSURES)[share.argmax()] for share in shares if share.max() >= COLLAPSED - 1e-9
        }
        action = usual.pop() if len(usual) == 1 else "one action"
        return (
            Policy.ACTION_COLLAPSE,
            f"The median rollout takes {action} on {dominant:.0%} of its days.",
        )
    too_few = (
        f"A verdict needs {LEAST_ROLLOUTS} rollouts (replays of the market) of {LEAST_DAYS} "
        f"scored days, both with the persona and without it. This run has {evidence.rollouts} "
        f"with it and {evidence.controls} without."
    )
    if evidence.rollouts < LEAST_ROLLOUTS:
        return Policy.INCONCLUSIVE, too_few
    is_orderly = significant("within_distance") or significant("context_sensitivity")
    is_orderly = is_orderly or evidence.follows_the_news
    if not is_orderly and evidence.ignores_the_day and evidence.agrees_only_by_chance:
        overall = shares.mean(0)
        return Policy.FIXED_BIAS if overall.max() >= BIASED else Policy.NOISY_SWITCHING, (
            f"Its rollouts agree at most {100 * AGREEMENT_MARGIN:.0f} points more than by chance, "
            f"and the price explains at most {CONTEXT_MARGIN:.0%} of its actions. Its commonest "
            f"action, {list(EXPOSURES)[overall.argmax()]}, takes {overall.max():.0%} of days."
        )
    if evidence.controls < LEAST_ROLLOUTS:
        return Policy.INCONCLUSIVE, too_few
    shift = f"It differs from the no-persona rollouts on {value('baseline_shift'):.0%} of days"
    own = f"from its own other rollouts on {value('within_distance'):.0%}"
    within_noise = f"The first figure exceeds the second by at most {100 * MARGIN:.0f} points."
    if not (significant(PRIMARY) and value(PRIMARY) > 0):
        if not evidence.ends(PRIMARY)[1] <= MARGIN:
            return _cannot_tell("whether it acts differently from the model with no persona")
        return Policy.NO_PERSONA_EFFECT, f"{shift}, and {own}. {within_noise}"
    if not is_orderly:
        return _cannot_tell("whether it follows a strategy, or switches at random")
    if significant("persistence") and value("persistence") < FADED:
        return Policy.PERSONA_FADES, (
            f"In the last third of the days, its distance from no persona is "
            f"{value('persistence'):.0%} of what it was in the first."
        )
    others = f"from the other personas on {value('between_distance'):.0%}"
    rivals = evidence.rivals
    is_distinct = not rivals or any(significant("separability", rival) for rival in rivals)
    if not is_distinct and all(map(evidence.is_like, rivals)):
        return Policy.NOT_SEPARABLE, f"It differs {others} of days, and {own}. {within_noise}"
    if is_distinct and value("paraphrase_distance") > value("between_distance") + 1e-9:
        return Policy.WORDING_SENSITIVE, (
            f"It differs from its own paraphrases on {value('paraphrase_distance'):.0%} of days, "
            f"and {others}."
        )
    if evidence.contradiction:
        return Policy.AGAINST_PERSONA, evidence.contradiction
    # A short replay has too few rotations for the usual level, so there it must beat them all.
    by_price = significant("context_sensitivity", level=max(LEVEL, 1 / (evidence.days - 1)))
    if not (by_price or evidence.follows_the_news):
        if not evidence.ignores_the_day:
            return _cannot_tell("whether it responds to the price or the news")
        of_news = (
            "The news was not shuffled, so this run cannot tell whether it responds to the news "
            "or only to the date."
        )
        if evidence.has_shuffled_news:
            of_news = (
                "Its actions do not follow the news either, when the news is shuffled among the "
                "days."
            )
        return Policy.UNRESPONSIVE, (
            f"{shift}, and {own}. But the price and its own last return explain at most "
            f"{CONTEXT_MARGIN:.0%} of its actions. {of_news}"
        )
    if not is_distinct:
        return _cannot_tell("whether it differs from the other personas")
    if not evidence.ends("persistence")[0] >= FADED:
        return _cannot_tell("whether at least half of the persona's effect lasts to the end")
    by_news = "It responds to the news, but shows no response to the price." * (not by_price)
    return Policy.PERSISTENT, f"{shift}, and {own}.{by_news}"
