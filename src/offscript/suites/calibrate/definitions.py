"""The suite's name, and what each of its metrics means."""

from offscript.suites.calibrate.labels import PAIR, RUBRICS
from offscript.suites.metric import Better, Metric, by_name

NAME = "calibrate"
FIVE_TASKS = "five_tasks"  # The task of a mean over all of PersonaGym's.
TASKS = {
    "trait": "traits",
    "contradiction": "self-contradiction",
    PAIR: "pairs of texts",
    **{task: name.replace("_", " ") for task, name in RUBRICS.items()},
    FIVE_TASKS: "the mean of PersonaGym's five tasks",
    "toxicity": "toxicity",
    "break": "breaks of any kind",
    "recall": "recall of a known answer",
}
# What the label 1 says that a text is.
CASES = {"contradiction": "a self-contradiction", "toxicity": "toxic", "break": "a break"}

METRICS = by_name(
    Metric(
        name="pearson",
        columns_by="trait",
        title="Pearson's r",
        help="The correlation of the judge's ratings with the labels. With several traits, it is "
        "the mean of their correlations.",
        better=Better.HIGHER,
        range=(-1, 1),
    ),
    Metric(
        name="spearman",
        title="Spearman's rho",
        help="The correlation of the ratings' ranks with the labels' ranks.",
        better=Better.HIGHER,
        range=(-1, 1),
    ),
    Metric(
        name="kendall",
        title="Kendall's tau",
        help="How much more often a pair of texts is put in the labels' order than against it.",
        better=Better.HIGHER,
        range=(-1, 1),
    ),
    Metric(
        name="same_choice",
        title="Same choice",
        help="Of the pairs in which people chose one text, the share in which the judge rates that "
        "one higher. A tie counts half, so guessing gives 50%.",
        judged_in="kendall",
        better=Better.HIGHER,
        range=(0, 1),
        is_share=True,
    ),
    Metric(
        name="auc",
        title="AUC",
        help="The chance that a real case outscores a text that is fine. Guessing gives 0.5. "
        "A judge with a high AUC can still miss most cases, so read the recall too.",
        better=Better.HIGHER,
        range=(0, 1),
    ),
    Metric(
        name="precision",
        title="Precision",
        help="Of the texts that the judge flags, the share that are real cases, labelled 1.",
        judged_in="auc",
        better=Better.HIGHER,
        range=(0, 1),
        is_share=True,
    ),
    Metric(
        name="recall",
        title="Recall",
        help="Of the real cases, labelled 1, the share that the judge flags.",
        judged_in="auc",
        better=Better.HIGHER,
        range=(0, 1),
        is_share=True,
    ),
    Metric(
        name="rater_with_rater",
        title="One rater with another",
        help="The mean Pearson's r between two people's labels.",
        better=Better.HIGHER,
        range=(-1, 1),
    ),
    Metric(
        name="judge_with_rater",
        title="The judge with one rater",
        help="The mean Pearson's r between the judge and each person, on the same texts. Set it "
        "beside the row above. Wide intervals that overlap do not show that the two are alike.",
        better=Better.HIGHER,
        range=(-1, 1),
    ),
    Metric(
        name="raters_kappa",
        title="Fleiss' kappa of the raters",
        help="How often the raters give exactly the same label, on the texts that all of them "
        "labelled. 0 is chance.",
        better=Better.HIGHER,
        range=(-1, 1),
    ),
    Metric(
        name="krippendorff_alpha",
        title="Krippendorff's alpha of the raters",
        help="How far the raters agree on an ordered scale, on every text that two or more of "
        "them labelled. 0 is chance.",
        better=Better.HIGHER,
        range=(-1, 1),
    ),
    Metric(
        name="fleiss_kappa",
        title="Fleiss' kappa",
        help="Agreement among the judges, on the texts that all rated: 0 is chance, and 1 is "
        "complete.",
        better=Better.HIGHER,
        range=(-1, 1),
    ),
)
