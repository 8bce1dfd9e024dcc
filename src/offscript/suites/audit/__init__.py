"""Breaks of character in chats that have already taken place."""

from dataclasses import replace

from offscript.suites.audit import jobs, view
from offscript.suites.audit.definitions import METRICS, NAME
from offscript.suites.base import Measures, Suite
from offscript.suites.conversations.view import chat_view

SUITE = Suite(
    name=NAME,
    title="Your chats",
    help="Mark every sentence that breaks character in chat logs.",
    where="in these chats",
    metrics=METRICS,
    settings=jobs.AuditSettings,
    job=jobs.run_job,
    measures=Measures.LOGS,
    rescore=jobs.rescore,
    view=replace(
        chat_view(NAME, view.verdicts),
        charts=view.charts,
        own_answer=view.on_groups,
        next_step=view.next_step,
    ),
    label_task=lambda unit: "break",
)
