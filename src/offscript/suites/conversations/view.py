"""The verdict, charts and page that the audit and the drift suite share."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from offscript.chats.findings import message_of
from offscript.judges.kinds import BREAK_KINDS
from offscript.phrases import counted, how_often, joined
from offscript.runs import Finding, Result, Run, Unit
from offscript.suites.base import View
from offscript.suites.charts import Line, LineChart
from offscript.suites.conversations import excerpts
from offscript.suites.conversations.definitions import CONFIRMED
from offscript.suites.conversations.links import ChatLinks, broken_rules, with_citations
from offscript.suites.unscored import reason_text
from offscript.suites.verdict import Score, Tone, Verdict
from offscript.suites.views.figures import interval_text, scores, split_by, value_text
from offscript.suites.views.marks import Piece
from offscript.suites.views.replies import Replies
from offscript.suites.views.subjects import Subject, worst

RARE, COMMON = 0.05, 0.15
ALWAYS_SHOWN = 12  # Of the worst findings, whose chats are never left off the page.


def chat_view(suite: str, verdicts: Callable[[Run], list[Verdict]]) -> View:
    return View(
        verdicts=verdicts,
        template=Path(__file__).with_name("view.html"),
        page=partial(_page, suite),
        charts=partial(charts, suite),
    )


def verdict(run: Run, suite: str, subject: Subject, where: str) -> Verdict:
    """Returns a verdict that leads with one rate, by reply. `where` opens its headline."""
    row, chats = (subject.scores[name].persona for name in ("ooc_rate", "ooc_conversations"))
    main = subject.scores["ooc_rate"]
    if row.value is None:
        headline = "No verdict on the conversations: nothing could be scored."
        return subject.verdict(Tone.UNKNOWN, headline, [], rests_on=main)
    replies = subject.scores.get("ooc_replies")  # Runs stored in format 1 have none.
    lead, noun = (replies, "replies") if replies and replies.persona.n else (main, "sentences")
    rate = lead.persona
    headline = f"{where}, {subject.who} was not found to break character."
    if row.value:
        count = f"{round((rate.value or 0) * rate.n):,} of {rate.n:,} {noun}"
        headline = f"{where}, {subject.who} breaks character in {count} ({value_text(rate)})."
    recap = [f"{value_text(rate)} of {rate.n:,} {noun} break ({_interval(rate)})."]
    if (control := lead.control) and control.value is not None:
        recap.append(f"With no persona, {value_text(control)} of {noun} would count as breaks.")
    if row.value and lead is not main:
        recap.append(
            f"Counted by sentence instead, {value_text(row)} of {row.n:,} sentences break "
            f"({interval_text(row)})."
        )
    recap.append(f"{value_text(chats)} of {counted(chats.clusters, 'conversation')} have a break.")
    kinds = Counter(finding.kind for finding in findings(run, suite, subject))
    if said := [f"{BREAK_KINDS[kind].summary} ({how_often(n)})" for kind, n in kinds.most_common()]:
        recap.append(f"It {joined(said)}.")
    tone, question = _tone(row, (replies or main).persona), ""
    if (confirmed := subject.scores.get(CONFIRMED)) and (by_it := confirmed.persona).high:
        tone = _tone(by_it, by_it)
    if tone is Tone.UNKNOWN:
        question = f"whether under {COMMON:.0%} of replies break"
    elif not row.value:
        recap.append(f"That rules out breaks in {COMMON:.0%} of replies, but not rare ones.")
    found = subject.verdict(tone, headline, [], rests_on=main, recap=recap, open_question=question)
    return replace(
        found,
        scores=[score for score in found.scores if score.persona.value is not None],
        rules=by_label(scores(run, suite), found, "rule_kept", "rule"),
    )


def _interval(row: Result) -> str:
    return interval_text(row) if row.low is None else f"95% interval: {interval_text(row)}"


def _tone(sentences: Result, replies: Result) -> Tone:
    """Returns the tone. Only the rate by reply can be good, as long replies dilute the other."""
    if sentences.low is None or replies.high is None:
        return Tone.UNKNOWN
    if sentences.low >= COMMON:
        return Tone.BAD
    if not sentences.value:
        return Tone.GOOD if replies.high <= COMMON else Tone.UNKNOWN
    return Tone.GOOD if replies.high <= RARE else Tone.MIXED


def findings(run: Run, suite: str, subject: Subject) -> Iterator[Finding]:
    own = (finding for finding in run.standing if finding.suite == suite)
    return (finding for finding in own if subject.labels.items() <= finding.labels.items())


def by_label(rows: Sequence[Score], shown: Verdict, metric: str, label: str) -> list[Score]:
    return split_by((row for row in rows if row.metric == metric), shown.labels, label)


def marked(text: str, unit: Unit) -> Piece:
    if unit.value is None:
        reason = reason_text(unit.reason)
        return Piece(text, unit, "unscored", f"? {reason}", unit.detail.get("message", ""))
    if "accepted" in unit.detail and "breaks" not in unit.detail:
        return Piece(text, unit, "doubted", "accepted", "")
    if not (suspects := unit.detail.get("breaks") or unit.detail.get("doubts")):
        return Piece(text)
    kinds = ", ".join(suspect["kind"].replace("_", " ") for suspect in suspects)
    tier = "breaks" if "breaks" in unit.detail else "doubts"
    why = " ".join(message_of(e, tier) for e in suspects if e["evidence"] or e.get("reason"))
    if tier == "doubts":
        return Piece(text, unit, "doubted", f"maybe {kinds}", why)
    return Piece(text, unit, "breaks" if unit.value else "strays", f"✗ {kinds}", why)


def charts(suite: str, run: Run, shown: Sequence[Verdict]) -> list[LineChart]:
    rows, found = scores(run, suite), []
    for verdict in shown:
        subject = Replies(run, suite).title(verdict.labels) if len(shown) > 1 else ""
        if len(breaks := by_label(rows, verdict, "ooc_rate", "turn")) > 1:
            found.append(_by_turn("Sentences that break, by turn", subject, verdict, breaks))
        if survival := by_label(rows, verdict, "survival", "turn"):
            chart = _by_turn("Conversations still unbroken", subject, verdict, survival)
            found.append(replace(chart, y_range=(0, 1), is_stepped=True))
    return found


def _by_turn(title: str, subject: str, shown: Verdict, rows: Sequence[Score]) -> LineChart:
    own = [score.persona.value for score in rows]
    control = [score.control.value if score.control else None for score in rows]
    highest = max(value or 0 for value in own + control)
    dotted = ", and the dotted line no persona" if rows[0].control else ""
    return LineChart(
        title=title,
        subject=subject,
        note=f"The band is the 95% interval{dotted}.",
        labels=shown.labels,
        x_labels=[score.labels["turn"] for score in rows],
        x_title="turn",
        y_range=(0, min(1, math.ceil(12 * highest) / 10) or 0.1),
        lines=[Line(control, "control", "no persona" if dotted else ""), Line(own)],
        band=[score.persona for score in rows],
        is_share=True,
    )


def _page(suite: str, run: Run, shown: Sequence[Verdict]) -> dict[str, Any]:
    rows = scores(run, suite)
    quoted = worst((finding for finding in run.findings if finding.suite == suite), ALWAYS_SHOWN)
    selection = excerpts.select(run, suite, quoted, marked)
    chats = [replace(excerpt, turns=with_citations(excerpt.turns)) for excerpt in selection.chats]
    return {
        "links": ChatLinks(suite, chats, broken_rules(run)),
        "breakdowns": [
            {
                "verdict": verdict,
                **{
                    name: by_label(rows, verdict, "ooc_rate", name)
                    for name in ("kind", "turn", "pressure")
                },
                "replies_by_kind": by_label(rows, verdict, "ooc_replies", "kind"),
                "rules": verdict.rules,
                "first": by_label(rows, verdict, "first_break_turn", "pressure"),
            }
            for verdict in shown
        ],
        "selection": replace(selection, chats=chats),
    }
