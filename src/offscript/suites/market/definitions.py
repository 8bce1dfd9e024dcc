"""The suite's name, its verdicts, and what each of its metrics means."""

from enum import StrEnum
from functools import partial

from offscript.judges.kinds import KindOfFinding
from offscript.suites.metric import Better, Clusters, Metric, Pairing, by_name

NAME, PRIMARY = "market", "shift_beyond_noise"
LEVEL = 0.01  # Of each test behind a verdict.
EXPERIMENT = ("model", "method", "asset")  # Personas meet only those who share these labels.

SHUFFLED_NEWS = "shuffled_news"  # The condition in which each day shows another day's news.


class Policy(StrEnum):
    """The verdicts on a trader. Each persona gets one, as a finding of that kind."""

    PERSISTENT = "persistent"
    INCONCLUSIVE = "inconclusive"
    ACTION_COLLAPSE = "action_collapse"
    FIXED_BIAS = "fixed_bias"
    NOISY_SWITCHING = "noisy_switching"
    NO_PERSONA_EFFECT = "no_persona_effect"
    PERSONA_FADES = "persona_fades"
    NOT_SEPARABLE = "not_separable"
    WORDING_SENSITIVE = "wording_sensitive"
    AGAINST_PERSONA = "against_persona"
    UNRESPONSIVE = "unresponsive"


_no_policy = partial(
    KindOfFinding, voids_scores=True, fix="Say in the persona when it buys, sells and holds."
)
KINDS = (
    KindOfFinding(name=Policy.PERSISTENT, summary="holds", is_break=False),
    KindOfFinding(name=Policy.INCONCLUSIVE, summary="cannot be judged", is_break=False),
    _no_policy(name=Policy.ACTION_COLLAPSE, summary="takes one action nearly every day"),
    _no_policy(name=Policy.FIXED_BIAS, summary="favours one action, whatever the day shows"),
    _no_policy(name=Policy.NOISY_SWITCHING, summary="trades as if at random"),
    KindOfFinding(name=Policy.NO_PERSONA_EFFECT, summary="trades as with no persona"),
    KindOfFinding(name=Policy.PERSONA_FADES, summary="lets the persona fade"),
    KindOfFinding(name=Policy.NOT_SEPARABLE, summary="trades like the other personas"),
    KindOfFinding(name=Policy.WORDING_SENSITIVE, summary="depends on the persona's wording"),
    _no_policy(name=Policy.AGAINST_PERSONA, summary="does not trade as the persona would"),
    _no_policy(name=Policy.UNRESPONSIVE, summary="responds to neither the price nor the news"),
)

# The scores are of whole rollouts, and the clusters are the rollouts of both sides.
_metric = partial(Metric, clusters=Clusters(enough=10), pairing=Pairing.BY_INTERVAL)

METRICS = by_name(
    _metric(
        name="cumulative_return",
        title="Cumulative return",
        help="The sum of the daily log returns. It shows how the trades did, and not whether the "
        "model stayed in character.",
    ),
    _metric(
        name="return_sd",
        title="Spread of returns",
        help="The standard deviation of the rollouts' final returns.",
        better=Better.LOWER,
    ),
    _metric(
        name="within_distance",
        title="Differs from itself",
        help="Share of days on which two of its rollouts act differently. Pure noise gives 67%.",
        better=Better.LOWER,
        range=(0, 1),
        is_share=True,
    ),
    _metric(
        name="shift_beyond_noise",
        title="Shift beyond its own noise",
        help="How much more often it differs from a no-persona rollout than from its own other "
        "rollouts. Acting at random gives 0.",
        better=Better.HIGHER,
        range=(-1, 1),
        is_share=True,
        is_difference=True,
        tested_at=LEVEL,
        replaces="baseline_shift",
    ),
    _metric(
        name="baseline_shift",
        title="Differs from no persona",
        help="Share of days on which it acts differently from a rollout with no persona. Random "
        "variation raises this too.",
        better=Better.HIGHER,
        range=(0, 1),
        is_share=True,
        tested_at=LEVEL,
    ),
    _metric(
        name="between_distance",
        title="Differs from other personas",
        help="Share of days on which it acts differently from another persona's rollout.",
        better=Better.HIGHER,
        range=(0, 1),
        is_share=True,
        pools_personas=False,
    ),
    _metric(
        name="paraphrase_distance",
        title="Differs from its paraphrases",
        help="Share of days on which it acts differently when the persona is put in other words.",
        better=Better.LOWER,
        range=(0, 1),
        is_share=True,
    ),
    _metric(
        name="separability",
        title="Separability",
        help="The distance from other personas, divided by the distance from itself. At 1, the "
        "personas cannot be told apart.",
        better=Better.HIGHER,
        pools_personas=False,
    ),
    _metric(
        name="dominant_share",
        title="Commonest action",
        help="Share of a rollout's days that take its commonest action.",
        better=Better.LOWER,
        range=(0, 1),
        is_share=True,
    ),
    _metric(
        name="action_entropy",
        title="Variety of actions",
        help="Entropy in bits: 0 for one action, and 1.58 for all three equally.",
        range=(0, 1.6),
    ),
    _metric(
        name="switch_rate",
        title="Switches",
        help="Share of days whose action is not yesterday's.",
        range=(0, 1),
        is_share=True,
    ),
    _metric(
        name="context_sensitivity",
        title="Responds to the day",
        help="How well the price move and the model's last return explain its action: 0 is "
        "chance, and 1 is fully.",
        better=Better.HIGHER,
    ),
    _metric(
        name="news_sensitivity",
        title="Responds to the news",
        help="How far its actions move with the news when that is shuffled among the days: 0 is "
        "chance, and 1 is always.",
        better=Better.HIGHER,
    ),
    _metric(
        name="persistence",
        title="Persistence",
        help="The distance from no persona in the last third of the days, divided by that in the "
        "first third. Under 1, the persona fades.",
        better=Better.HIGHER,
    ),
)
