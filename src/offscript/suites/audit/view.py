"""An audit's verdicts, the groups that stand out, and the trend."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from offscript.errors import one_line
from offscript.inputs.logs.picking import NO_VALUE
from offscript.runs import Run
from offscript.suites.audit.definitions import NAME
from offscript.suites.audit.splits import label_of_rows, labels_of_group
from offscript.suites.charts import Line, LineChart
from offscript.suites.conversations import view as chats
from offscript.suites.conversations.definitions import CONFIRMED
from offscript.suites.verdict import Answer, NextStep, Score, Tone, Verdict
from offscript.suites.views.commands import command, folder_of
from offscript.suites.views.figures import scores
from offscript.suites.views.subjects import subjects

_GROUPS_NAMED, _OVERLAPS_NAMED = 3, 3


def verdicts(run: Run) -> list[Verdict]:
    found = []
    for subject in subjects(run, NAME):
        who = subject.who if run.personas else f"the {run.config.suites[NAME]['side']}"
        verdict = chats.verdict(run, NAME, replace(subject, who=who), "In these chats")
        found.append(replace(verdict, splits=dict(_splits(run, verdict))))
    return found


def _splits(run: Run, verdict: Verdict) -> Iterator[tuple[str, list[Score]]]:
    rows = [score for score in scores(run, NAME) if score.metric == "ooc_replies"]
    for field in run.config.suites[NAME].get("by", ()):
        label = label_of_rows(field)
        own = (score for score in rows if label in score.labels)
        yield (
            label,
            [s for s in own if s.labels == labels_of_group(verdict.labels, field, s.labels[label])],
        )


def on_groups(run: Run) -> Answer | None:
    if (found := run.details.get(NAME)) is None:
        return None
    question, worse = "Does a group stand out?", found["standing_out"][:_GROUPS_NAMED]
    named = {group["field"] for group in worse}
    overlaps = [
        f"The fields {first} and {second} move together, so their effects cannot be told apart."
        for first, second in sorted(found["together"], key=named.isdisjoint)[:_OVERLAPS_NAMED]
    ]
    if not worse:
        caution = "A group with few chats could be worse without showing it."
        return Answer(question, Tone.UNKNOWN, "None is clearly worse.", [caution, *overlaps])
    figures = [
        f"With {_name(group)}, {group['rate']:.1%} of replies break"
        + (f" by {group['judge']}" if "judge" in group else "")
        + f", against {group['others']:.1%} of the others."
        for group in worse
    ]
    if any(row.metric == CONFIRMED for row in run.results):
        figures.append("These rates count only the breaks that a judge found.")
    return Answer(question, Tone.BAD, f"Yes: {_name(worse[0])}.", [*figures, *overlaps])


def _name(group: Mapping[str, Any]) -> str:
    return f"{group['field']} “{one_line(group['value'], 60)}”"


def next_step(run: Run, has_faults: bool) -> NextStep:
    if not has_faults:
        return NextStep(
            "Logs show only what users happened to ask. To put the bot under pressure, run this "
            "with your prompt file and your model:",
            [command(run, "check", "PERSONA", "--model", "MODEL")],
        )
    return NextStep(
        "The judge can be wrong, so review its findings. Then save the failing turns, to replay "
        "them against your fix:",
        [
            command(run, "view", folder_of(run)),
            command(run, "export", folder_of(run), "--table", "cases"),
        ],
    )


def charts(run: Run, shown: Sequence[Verdict]) -> list[LineChart]:
    found = run.details.get(NAME, {})
    trends = (
        _trend(verdict, period, found["changes"])
        for verdict in shown
        for period in found.get("periods", ())
    )
    return [*filter(None, trends), *chats.charts(NAME, run, shown)]


def _trend(verdict: Verdict, period: str, changes: Sequence[Mapping[str, str]]) -> LineChart | None:
    rows = [score.persona for score in verdict.splits[period] if score.labels[period] != NO_VALUE]
    if len(rows) < 2:
        return None
    names, own = [row.labels[period] for row in rows], [c for c in changes if c["by"] == period]
    said = (f" From {c['when']}, {c['field']} is mostly {one_line(c['after'], 40)}." for c in own)
    return LineChart(
        title=f"Replies that break, by {period}",
        subject=verdict.labels.get("judge", ""),
        note=f"The band is the 95% interval.{''.join(said)}",
        labels=verdict.labels,
        x_labels=names,
        x_title=period,
        y_range=(0, min(1, math.ceil(12 * max(row.value or 0 for row in rows)) / 10) or 0.1),
        lines=[Line([row.value for row in rows])],
        band=rows,
        is_share=True,
        events=[
            (names.index(c["when"]), f"{c['field'].rpartition('.')[2]}: {one_line(c['after'], 16)}")
            for c in own
        ],
    )
