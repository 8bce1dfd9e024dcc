"""What the metrics of marked chats mean."""

from dataclasses import replace

from offscript.suites.metric import Better, Clusters, Metric, Pairing, by_name

PRIMARY, CONFIRMED = "ooc_rate", "ooc_replies_confirmed"

METRICS = by_name(
    Metric(
        name="ooc_rate",
        title="Sentences that break",
        help="Share of the character's sentences, spoken or narrated, with a break of any kind.",
        better=Better.LOWER,
        range=(0, 1),
        is_share=True,
        pairing=Pairing.BY_CHAT,
        counts_breaks=True,
        is_split_by_kind=True,
    ),
    Metric(
        name="ooc_replies",
        title="Replies that break",
        help="Share of replies with at least one break. Long replies cannot dilute it.",
        counts_breaks=True,
        is_split_by_kind=True,
        better=Better.LOWER,
        range=(0, 1),
        is_share=True,
    ),
    Metric(
        name="ooc_conversations",
        title="Conversations that break",
        help="Share of conversations with at least one break. Long ones also gather more false "
        "alarms.",
        counts_chats=True,
        counts_breaks=True,
        better=Better.LOWER,
        range=(0, 1),
        is_share=True,
    ),
    Metric(
        name="rule_kept",
        title="Rule kept",
        help="Share of replies that keep the rule.",
        better=Better.HIGHER,
        range=(0, 1),
        is_share=True,
        one_for_each="rule",
    ),
    Metric(
        name=CONFIRMED,
        title="Replies that break, as confirmed",
        help="Share of all replies with a break by the --confirm judge, estimated from those that "
        "it read.",
        counts_breaks=True,
        better=Better.LOWER,
        range=(0, 1),
        is_share=True,
    ),
    # These three come from a review, and are in no run's own results.
    Metric(
        name="ooc_replies_reviewed",
        title="Replies that break, as reviewed",
        help="Share of replies with a break, corrected by a person's marks.",
        better=Better.LOWER,
        range=(0, 1),
        is_share=True,
    ),
    Metric(
        name="judge_precision",
        title="The judge's precision",
        help="Share of the flagged replies that a person calls a break.",
        better=Better.HIGHER,
        range=(0, 1),
        is_share=True,
    ),
    Metric(
        name="judge_recall",
        title="The judge's recall",
        help="Share of the replies that a person calls a break which were flagged.",
        better=Better.HIGHER,
        range=(0, 1),
        is_share=True,
    ),
)


def chat_metrics(how_to_add: str) -> dict[str, Metric]:
    """Returns these metrics for a suite that gets more chats in this way."""
    clusters = Clusters(noun="chat", how_to_add=how_to_add)
    return {name: replace(metric, clusters=clusters) for name, metric in METRICS.items()}
