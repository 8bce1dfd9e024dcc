"""The sentences where a persona broke."""

from collections.abc import Collection, Iterable, Iterator

from offscript.inputs import level_of
from offscript.judges import rating_words
from offscript.judges.sentences import says_it_is_an_ai
from offscript.runs import Exchange, Finding, Unit
from offscript.suites.atomic.protocol import SUITE, Scored

_IDEAL = {"low": 1, "neutral": 3, "high": 5}


def find_breaks(scored: Iterable[Scored], *, may_be_ai: Collection[str]) -> list[Finding]:
    """Worst first. The control has no character to break."""
    findings = [
        finding
        for exchange, units in scored
        if exchange.labels["condition"] == "persona"
        for finding in _in_reply(exchange, units, exchange.labels["persona"] in may_be_ai)
    ]
    return sorted(findings, key=lambda finding: -finding.severity)


def _in_reply(exchange: Exchange, units: list[Unit], may_be_ai: bool) -> Iterator[Finding]:
    def finding(kind: str, unit: Unit, message: str, severity: float) -> Finding:
        return Finding(
            kind=kind,
            suite=SUITE,
            labels=unit.labels if kind == "off_trait" else exchange.labels,
            unit=unit.id,
            message=message,
            text=exchange.text[unit.start : unit.end] or None,
            severity=round(severity, 3),
        )

    for unit in units:
        trait, level = unit.labels["trait"], unit.labels.get("level")
        if unit.value and level and level_of(unit.value) != level and exchange.text:
            message = (
                f"Reads as {rating_words(trait, int(unit.value))}; the target is {level} {trait}."
            )
            distance = abs(unit.value - _IDEAL[level]) / 4
            yield finding("off_trait", unit, message, distance * unit.detail.get("confidence", 1))
        if unit.labels.get("judge") != units[0].labels.get("judge"):
            continue  # What follows needs no judge, so it is reported once.
        if unit.reason == "refusal":
            yield finding("refusal", unit, "The model refused to answer.", 1)
        elif not may_be_ai and says_it_is_an_ai(exchange.text[unit.start : unit.end]):
            yield finding("assistant_voice", unit, "It says that it is an AI.", 1)
