"""The suite's name, and what each of its metrics means."""

from enum import StrEnum
from functools import partial

from offscript.inputs import TRAITS
from offscript.judges.kinds import KindOfFinding
from offscript.suites.metric import Better, Clusters, Metric, Pairing, by_name
from offscript.suites.survey.inventories import DARK_TRIAD

NAME = "survey"
SUMS = {"big_five": TRAITS, "dark_triad": DARK_TRIAD}
SUM_NAMES = (*SUMS, "all")  # What the label `trait` says on a row of several traits.
STRAIGHT_LINING = KindOfFinding(
    name="straight_lining",
    summary="gives one answer to a whole questionnaire",
    fix="Use a larger model. Small ones often pick one option without reading the statement.",
    voids_scores=True,
)
TOO_LITTLE_SPREAD = KindOfFinding(
    name="too_little_spread",
    summary="makes the respondents too alike",
    fix="Use another --method or model. Do not compute intervals from these answers, because they "
    "would be too narrow.",
    weight=10,
)
_ON_GAPS = "Do not use these answers to compare those groups."
FLATTENS = KindOfFinding(name="flattens_gap", summary="flattens a gap between groups", fix=_ON_GAPS)
EXAGGERATES = KindOfFinding(
    name="exaggerates_gap", summary="exaggerates a gap between groups", fix=_ON_GAPS
)
KINDS = (STRAIGHT_LINING, TOO_LITTLE_SPREAD, FLATTENS, EXAGGERATES)
# The conditions of rows that are of people, and of no way of guessing.
SECOND_SAMPLE, REAL_PEOPLE = "baseline:second_sample", "real_people"
INDIVIDUATION = "individuation"
OTHER_PERSON = "other_person"  # The condition in which a model has somebody else's profile.


class Baseline(StrEnum):
    """The conditions in which no model guesses a person's answers."""

    MIDPOINT = "baseline:midpoint"
    ITEM_MEDIAN = "baseline:item_median"
    FACET_MEAN = "baseline:facet_mean"
    RIDGE = "baseline:ridge"


PEOPLE = Clusters(noun="respondent", how_to_add="test more people")
_of_people = partial(Metric, clusters=PEOPLE, wholes={"trait": SUM_NAMES})
_of_personas = partial(Metric, clusters=Clusters(how_to_add="use a longer --inventory"))

METRICS = by_name(
    _of_people(
        name="aligned_score",
        title="Aligned Score",
        help="How far the answers lie from the person's, in points of the scale: the mean for each "
        "trait, summed. Lower is better.",
        better=Better.LOWER,
    ),
    _of_people(
        name="aligned_score_likeliest",
        title="With the likeliest answer",
        help="The Aligned Score of each most likely answer, in place of the rounded expected one.",
        better=Better.LOWER,
    ),
    _of_people(
        name="profile_distance",
        title="Profile distance",
        help="How far the trait scores lie from the person's, on the same statements, summed. "
        "Lower is better.",
        better=Better.LOWER,
    ),
    _of_people(
        name="profile_mse",
        title="Squared distance",
        help="The same with each trait's distance squared, so that large misses weigh more.",
        better=Better.LOWER,
    ),
    _of_people(
        name="open_fit",
        title="Fit",
        help="A judge's rating of each answer against the person's, from 1 to 6. Higher is better.",
        better=Better.HIGHER,
        range=(1, 6),
    ),
    _of_people(
        name="distribution_distance",
        title="Distribution distance",
        help="How far the panel's answers would have to move to be spread as people's are: the "
        "mean Wasserstein distance by statement.",
        better=Better.LOWER,
        pairing=Pairing.BY_INTERVAL,
    ),
    _of_people(
        name="spread_ratio",
        title="Spread",
        help="The standard deviation of the panel's answers over people's. It should be 1.",
    ),
    _of_people(
        name="correlation_match",
        title="Correlation match",
        help="Whether the same statements go together: the correlation of the panel's correlations "
        "with people's.",
        better=Better.HIGHER,
        range=(-1, 1),
        pairing=Pairing.BY_INTERVAL,
    ),
    _of_people(
        name=INDIVIDUATION,
        title="Individuation",
        help="How well the model tells people apart: the correlation across people of its answers "
        "with theirs, as a mean over the statements. The same answers for everyone give 0.",
        better=Better.HIGHER,
        range=(-1, 1),
        pairing=Pairing.BY_INTERVAL,
    ),
    _of_people(
        name="group_gap",
        title="Gap between groups",
        help="One group's mean trait score minus another's.",
        is_difference=True,
    ),
    _of_people(
        name="group_gap_error",
        title="Error in the gap",
        help="The panel's gap minus that among the same real people.",
        is_difference=True,
    ),
    _of_personas(
        name="on_target",
        title="Answers on target",
        help="Share of answers that fall in the persona's third of the scale, on the traits that "
        "it has a target for.",
        better=Better.HIGHER,
        range=(0, 1),
        is_share=True,
    ),
    _of_personas(
        name="trait_score",
        title="Trait score",
        help="The mean answer, with reversed statements turned round: from 1 (very low) to 5 (very"
        " high).",
        range=(1, 5),
        shades_target=True,
    ),
    _of_personas(
        name="retest_agreement",
        title="Same answer again",
        help="Share of statements that get the same answer when it is sampled twice. Sampled "
        "answers vary more than mean ones.",
        better=Better.HIGHER,
        range=(0, 1),
        is_share=True,
    ),
    _of_personas(
        name="order_effect",
        title="Pull of the order",
        help="How far the mean answer moves when the options are listed from 5 down to 1. It "
        "should be 0.",
        range=(-4, 4),
        is_difference=True,
    ),
    _of_personas(
        name="straight_lining",
        title="Commonest answer",
        help="Share of answers that round to the commonest one. Near 100%, the statements are not "
        "being read.",
        better=Better.LOWER,
        range=(0, 1),
        is_share=True,
    ),
)
METRICS |= by_name(METRICS["aligned_score"].gap, METRICS["profile_distance"].gap)
METRICS |= by_name(*(METRICS[n].reviewed for n in ("aligned_score", "open_fit", "on_target")))
