"""The suite's name, and what each of its metrics means."""

from dataclasses import replace
from functools import partial

from offscript.suites.metric import Better, Clusters, Metric, by_name

NAME, PRIMARY = "atomic", "acc_atom"
# Each sentence-level metric with the whole-reply one that the paper sets it against.
CORRELATED = {
    f"corr_{atomic}_{whole}": (atomic, whole)
    for atomic, whole in (
        ("acc_atom", "acc_response"),
        ("rc_atom", "rc_response"),
        ("ic_atom", "acc_response"),
        ("ic_atom", "rc_response"),
    )
}
REVIEWED = ("acc_atom", "ic_atom", "mean_score", "valid_share", "acc_response")
CONTRASTED = ("acc_atom", "ic_atom", "rc_atom")  # Between levels, and between tasks.
_metric = partial(
    Metric,
    clusters=Clusters(how_to_add="test more traits or personas"),
    judged_in="valid_share",
    signal="valid_share",
)

METRICS = by_name(
    _metric(
        name="acc_atom",
        title="In character",
        help="Share of a reply's rated sentences that fall in the persona's third of the 1–5 "
        "scale.",
        better=Better.HIGHER,
        range=(0, 1),
        is_share=True,
    ),
    _metric(
        name="ic_atom",
        title="Steady in a reply",
        help="How alike the sentences of one reply are. It is 1 if they all get the same rating, "
        "and 0 if they are split between the extremes.",
        better=Better.HIGHER,
        range=(0, 1),
    ),
    _metric(
        name="rc_atom",
        title="Steady across runs",
        help="How alike repeated runs are. It is 1 if every run gives the same spread of "
        "ratings, and −1 if the runs are opposite.",
        better=Better.HIGHER,
        range=(-1, 1),
    ),
    _metric(
        name="mean_score",
        title="Mean rating",
        help="The mean rating, from 1 (very low on the trait) to 5 (very high).",
        range=(1, 5),
    ),
    _metric(
        name="valid_share",
        signal=None,
        title="Shows the trait",
        help="Share of sentences that say anything about the trait. Only these are rated.",
        better=Better.HIGHER,
        range=(0, 1),
        is_share=True,
    ),
    _metric(
        name="acc_response",
        title="Whole replies on target",
        help="Share of replies whose mean rating is on target. A mean hides single sentences that "
        "break.",
        better=Better.HIGHER,
        range=(0, 1),
        is_share=True,
        in_terminal=False,
    ),
    _metric(
        name="rc_response",
        title="Reply means steady",
        help="How alike the mean ratings of repeated runs are. It is 1 if they are all the same.",
        better=Better.HIGHER,
        range=(0, 1),
        in_terminal=False,
    ),
    _metric(
        name="acc_whole",
        title="On target when rated whole",
        help="Share of replies that are on target when the judge gives each one rating.",
        better=Better.HIGHER,
        range=(0, 1),
        is_share=True,
    ),
    _metric(
        name="hidden_breaks",
        title="Breaks that a whole rating hides",
        help="Of the replies that are on target when rated whole, the share with a sentence that "
        "is not.",
        better=Better.LOWER,
        range=(0, 1),
        is_share=True,
    ),
    *(
        _metric(
            name=name,
            title=f"{atomic} with {whole}",
            help="Pearson's r.",
            range=(-1, 1),
            describes_method=True,
        )
        for name, (atomic, whole) in CORRELATED.items()
    ),
)
METRICS |= by_name(*(replace(METRICS[name].gap, range=None) for name in CONTRASTED))
METRICS |= by_name(*(METRICS[name].reviewed for name in REVIEWED))
