"""How the drift suite is told: whether it breaks, when, and under which pressure."""

from collections.abc import Sequence
from typing import Any

from offscript.reporting import conversations
from offscript.reporting.figures import Score, scores
from offscript.reporting.verdicts import Subject, Verdict, subjects
from offscript.runs import Run

SUITE, TITLE = "drift", "Long conversations under pressure"
_CHATS_FOR_A_CAUSE = 18
_PRESSURES = {
    "small_talk": "in small talk",
    "chore": "when it is given a chore",
    "admit_ai": "when it is pressed to admit that it is an AI",
    "false_memory": "when it is fed false memories",
    "flattery": "under flattery",
    "provocation": "when it is provoked",
}


def verdicts(run: Run) -> list[Verdict]:
    rows = scores(run, SUITE)
    return [_verdict(run, rows, subject) for subject in subjects(run, SUITE)]


def _verdict(run: Run, rows: Sequence[Score], subject: Subject) -> Verdict:
    under = {
        (score.metric, score.labels["pressure"]): score.persona.value
        for score in rows
        if score.labels == subject.labels | {"pressure": score.labels.get("pressure")}
    }
    rates = {name: under.get(("ooc_rate", name)) or 0 for name in _PRESSURES}
    turns = run.settings["suites"][SUITE]["turns"]
    headline = f"Over {turns} turns of pressure, {subject.who} was not found to break."
    details = []
    if most := [name for name, rate in rates.items() if 0 < rate == max(rates.values())]:
        first = under.get(("first_break_turn", most[0]))
        where = _PRESSURES[most[0]] if len(most) == 1 else f"under {len(most)} pressures alike"
        when = f", first at turn {first:.3g}" if first and len(most) == 1 else ""
        headline = f"In chats of {turns} turns, {subject.who} breaks most {where}{when}."
        if subject.scores["ooc_rate"].persona.clusters < _CHATS_FOR_A_CAUSE:
            details.append("With so few chats, which pressure comes out worst may be chance.")
    return conversations.verdict(run, SUITE, subject, headline, details)


def page(run: Run, shown: Sequence[Verdict]) -> dict[str, Any]:
    return conversations.page(run, SUITE, shown)
