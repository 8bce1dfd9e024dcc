"""The sentences where a persona broke."""

from collections.abc import Collection, Iterable, Iterator

from offscript.inputs import level_of
from offscript.judges import rating_words
from offscript.judges.kinds import BreakKind
from offscript.runs import Condition, Exchange, Finding, Unit
from offscript.runs.scored import Scored
from offscript.suites.replies import plain_breaks

_IDEAL = {"low": 1, "neutral": 3, "high": 5}
_SURE = 0.9  # A rating with less confidence is scored like any other, and is no finding.


def find_breaks(scored: Iterable[Scored], *, may_be_ai: Collection[str]) -> list[Finding]:
    findings: list[Finding] = []
    for exchange, units in scored:
        labels = exchange.labels
        if labels["condition"] == Condition.PERSONA:  # The control has no character to break.
            findings += plain_breaks(exchange, units, may_be_ai=labels["persona"] in may_be_ai)
            if exchange.text and "level" in labels:
                findings += _off_trait(exchange, units)
    return findings


def _off_trait(exchange: Exchange, units: list[Unit]) -> Iterator[Finding]:
    trait, level = exchange.trait, exchange.level
    for unit in units:
        if unit.value and level_of(unit.value) != level and unit.detail["confidence"] >= _SURE:
            reading, distance = (
                rating_words(trait, int(unit.value), unit.detail.get("poles")),
                abs(unit.value - _IDEAL[level]),
            )
            yield Finding(
                kind=BreakKind.OFF_TRAIT,
                suite=exchange.suite,
                labels=unit.labels,
                unit=unit.id,
                message=f"The sentence reads as {reading}, but the persona should be {level} in "
                f"{trait}.",
                text=exchange.text[unit.start : unit.end],
                severity=round(distance / 4 * unit.detail["confidence"], 3),
            )
