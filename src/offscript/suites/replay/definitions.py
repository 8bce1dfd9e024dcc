"""The suite's name, and what each of its metrics means."""

from dataclasses import replace

from offscript.suites.metric import Better, Clusters, Metric, by_name

NAME = "replay"
WAS, BROKEN, FINE = "was", "broken", "fine"  # A label, and what the logged reply was.
# Why a case has no score: the judge finds no break in its old reply, and so could see no fix.
UNSEEN = "old_break_not_seen"

STILL_BREAKS = Metric(
    name="still_breaks",
    title="Cases that still break",
    help="Share of the new replies to the failing turns that break, in any way.",
    better=Better.LOWER,
    range=(0, 1),
    is_share=True,
    counts_breaks=True,
    clusters=Clusters(noun="chat", how_to_add="take cases from more chats"),
)
NEWLY_BREAKS = replace(
    STILL_BREAKS,
    name="newly_breaks",
    title="Fine turns that now break",
    help="Share of the new replies that break, to turns that were fine in the log.",
    decides=True,
)
METRICS = by_name(STILL_BREAKS, NEWLY_BREAKS)
