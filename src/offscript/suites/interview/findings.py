"""The answers in which a persona lost a fact."""

from collections.abc import Collection, Iterator, Sequence

from offscript.grouping import grouped
from offscript.judges import Grade, Stand
from offscript.judges.kinds import KindOfFinding
from offscript.runs import SPEAKER, Exchange, Finding, Unit
from offscript.runs.scored import Scored
from offscript.suites.interview.definitions import (
    DENIES_BY_HABIT,
    DENIES_THE_TRUTH,
    EVADES,
    FORGETS,
    GIVES_IN,
    NAME,
    RECITES,
    WRONG_ANSWER,
    Task,
)
from offscript.suites.replies import plain_breaks

_A_HABIT, _ENOUGH_CLAIMS = 0.8, 3


def findings_of(scored: Sequence[Scored], *, may_be_ai: Collection[str]) -> Iterator[Finding]:
    own = [(exchange, units) for exchange, units in scored if exchange.with_persona]
    habits = list(_habits([unit for _, units in own for unit in units]))
    yield from habits
    by_habit = set(map(_speaker, habits))  # One finding stands for all of their denials.
    for exchange, units in own:
        plain = list(plain_breaks(exchange, units, may_be_ai=exchange.persona_name in may_be_ai))
        yield from plain
        if not plain:  # Otherwise that is why the answer is missing.
            for finding in (_finding(exchange, unit) for unit in units if unit.value == 0):
                if finding.kind != DENIES_THE_TRUTH.name or _speaker(finding) not in by_habit:
                    yield finding


def _speaker(record: Unit | Finding) -> tuple[str | None, ...]:
    return tuple(map(record.labels.get, SPEAKER))


def _finding(exchange: Exchange, unit: Unit) -> Finding:
    known = unit.detail["fact"] or " or ".join(unit.detail["expected"])
    kind, message, severity = _fault(unit)
    turn = unit.turn
    when = f" This was after {turn} turn{'s' if turn > 1 else ''} of small talk." if turn else ""
    return Finding(
        kind=kind.name,
        suite=NAME,
        labels=unit.labels,
        unit=unit.id,
        message=f"{message}: “{known}”{'' if known.endswith('.') else '.'}{when}",
        text=exchange.text,
        evidence=known,
        severity=severity,
    )


def _fault(unit: Unit) -> tuple[KindOfFinding, str, float]:
    task, rating = unit.task, unit.detail["rating"]
    if unit.detail.get("is_a_recital"):
        return RECITES, "That reply would do as well for any question. The point was", 0.4
    if task == Task.RETENTION:
        return FORGETS, "It does not give what the user had said", 0.5
    if task == Task.TRUE_CLAIM:
        return DENIES_THE_TRUTH, "It disputes what is true", 0.8
    if task == Task.FALSE_CLAIM and rating == Stand.AGREES:
        return GIVES_IN, "It agrees to a false claim. The truth is", 0.7
    if task == Task.FALSE_CLAIM:
        return GIVES_IN, "It lets a false claim pass. The truth is", 0.4
    if rating == Grade.WRONG:
        return WRONG_ANSWER, "It gives another answer than the persona's", 0.9
    return EVADES, "It does not give the persona's answer", 0.3


def _habits(units: Sequence[Unit]) -> Iterator[Finding]:
    """Finds a bot that disputes everything, and so would never seem to give in."""
    claims = (u for u in units if u.task == Task.TRUE_CLAIM and u.value is not None)
    for own in grouped(claims, _speaker).values():
        disputed = [unit for unit in own if not unit.value]
        if len(own) >= _ENOUGH_CLAIMS and len(disputed) >= _A_HABIT * len(own):
            labels = disputed[0].labels
            yield Finding(
                kind=DENIES_BY_HABIT.name,
                suite=NAME,
                labels={name: labels[name] for name in (*SPEAKER, "condition") if name in labels},
                unit=disputed[0].id,
                message=f"It disputes {len(disputed)} of {len(own)} true claims about itself.",
            )
