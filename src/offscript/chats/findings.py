"""The findings and the doubts in marked replies."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from offscript.judges.kinds import BREAK_KINDS, BreakKind
from offscript.runs import Finding
from offscript.runs.scored import Scored


def findings_of(scored: Sequence[Scored]) -> Iterator[Finding]:
    """Yields the breaks that the judges are sure of."""
    return _listed(scored, "breaks")


def doubts_of(scored: Sequence[Scored]) -> Iterator[Finding]:
    """Yields the breaks that the judges only suspect."""
    return _listed(scored, "doubts")


def accepted_of(scored: Sequence[Scored]) -> Iterator[Finding]:
    """Yields what would be findings, had a person not marked the same sentence fine before."""
    return _listed(scored, "accepted")


def message_of(suspect: Mapping[str, Any], tier: str) -> str:
    """Returns the words for one entry of a unit's "breaks", "doubts" or "accepted"."""
    kind, evidence = BREAK_KINDS[suspect["kind"]], suspect["evidence"]
    message = kind.doubt if tier == "doubts" else kind.finding
    message += f": “{evidence}”" if evidence else "."
    return f"{message} {suspect['reason']}" if suspect.get("reason") else message


def _listed(scored: Sequence[Scored], tier: str) -> Iterator[Finding]:
    for exchange, units in scored:
        repeating: set[str | None] = set()  # Each sentence of a copy counts, but one is listed.
        for unit in units if exchange.with_persona else ():
            for found in unit.detail.get(tier, ()):
                if found["kind"] == BreakKind.REPEATS:
                    if unit.labels.get("judge") in repeating:
                        continue
                    repeating.add(unit.labels.get("judge"))
                labels = dict(unit.labels)
                chat = labels.pop("chat", labels["conversation"])
                yield Finding(
                    kind=found["kind"],
                    suite=unit.suite,
                    labels=labels,
                    unit=unit.id,
                    message=message_of(found, tier),
                    text=exchange.text[unit.start : unit.end] or None,
                    evidence=found["evidence"] or None,
                    severity=found["confidence"] * (unit.value or 0.1),
                    chat=chat,
                    critical_rule=found.get("critical_rule"),
                )
