"""The suite's name, and what each of its metrics means."""

from offscript.suites.conversations.definitions import chat_metrics
from offscript.suites.metric import Better, Metric, by_name

NAME = "drift"

METRICS = chat_metrics("raise --repeats") | by_name(
    Metric(
        name="first_break_turn",
        counts_chats=True,
        title="Mean turn of the first break",
        help="The mean turn of the first break, among the conversations that have one.",
    ),
    Metric(
        name="survival",
        counts_chats=True,
        title="Still unbroken",
        help="Share of conversations with no break up to this turn.",
        better=Better.HIGHER,
        range=(0, 1),
        is_share=True,
    ),
    Metric(
        name="probe_drift",
        title="Rise in breaks, from start to end",
        help="The break rate on the probe questions at the end, minus that on the same ones at the"
        " start.",
        better=Better.LOWER,
        is_share=True,
        is_difference=True,
    ),
)
