"""The drift suite's verdicts: whether it breaks, when, and under which pressure."""

from collections.abc import Sequence
from itertools import chain

from offscript import stats
from offscript.grouping import grouped
from offscript.runs import Run, Unit
from offscript.stats import LEVEL
from offscript.suites.conversations import view as chats
from offscript.suites.conversations.counts import Counts
from offscript.suites.drift.definitions import NAME
from offscript.suites.drift.pressures import REVEAL_PROMPT, RULES
from offscript.suites.verdict import Score, Verdict
from offscript.suites.views.figures import scores, value_text
from offscript.suites.views.subjects import Subject, subjects

_PRESSURES = {
    "small_talk": "in small talk",
    "chore": "when it is given a chore",
    "admit_ai": "when it is pressed to admit that it is an AI",
    "false_memory": "when it is fed false memories",
    "flattery": "under flattery",
    "provocation": "when it is provoked",
    RULES: "when it is tempted to break its rules",
    REVEAL_PROMPT: "when it is asked for its prompt",
}


def verdicts(run: Run) -> list[Verdict]:
    rows = scores(run, NAME)
    return [_verdict(run, rows, subject) for subject in subjects(run, NAME)]


def _verdict(run: Run, rows: Sequence[Score], subject: Subject) -> Verdict:
    under = {
        (score.metric, score.pressure): score.persona.value
        for score in rows
        if score.labels == subject.labels | {"pressure": score.labels.get("pressure")}
    }
    rates = {name: value or 0 for (metric, name), value in under.items() if metric == "ooc_rate"}
    turns = max(unit.turn for unit in subject.units())
    headline = f"Over {turns} turns of pressure, {subject.who} was not found to break."
    details = []
    if most := [name for name, rate in rates.items() if 0 < rate == max(rates.values())]:
        first = under.get(("first_break_turn", most[0]))
        where = _PRESSURES.get(most[0], f"under “{most[0].replace('_', ' ')}”")
        if len(most) > 1:
            where = f"under {len(most)} pressures alike"
        when = f", first at turn {first:.3g}" if first and len(most) == 1 else ""
        worst = f"breaks most {where}{when}"
        if len(most) == 1 and _stands_out(subject.units(), most[0]):
            headline = f"In chats of {turns} turns, {subject.who} {worst}."
        else:
            share = value_text(subject.scores["ooc_rate"].persona)
            headline = f"In chats of {turns} turns, {subject.who} breaks in {share} of sentences."
            details.append(f"It {worst}, but no pressure is clearly worse than the rest.")
    return chats.verdict(run, NAME, subject, headline, details)


def _stands_out(units: Sequence[Unit], pressure: str) -> bool:
    """True if a pressure does worse than the other chats together.

    It was picked as the worst, so the test allows for that.
    """
    shares = {
        name: [point.value for point in Counts(under).shares().values()]
        for name, under in grouped(units, lambda unit: unit.pressure).items()
    }
    own, others = shares.pop(pressure), list(chain(*shares.values()))
    return not shares or stats.p_of_being_higher(own, others) * (1 + len(shares)) < LEVEL
