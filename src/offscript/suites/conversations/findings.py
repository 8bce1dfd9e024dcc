"""The findings and the doubts in marked replies."""

from collections.abc import Iterator, Sequence

from offscript.judges.kinds import BREAK_KINDS, BreakKind
from offscript.runs import Finding
from offscript.suites.replies import Scored


def findings_of(scored: Sequence[Scored]) -> Iterator[Finding]:
    """Yields the breaks that the judges are sure of."""
    return _listed(scored, "breaks")


def doubts_of(scored: Sequence[Scored]) -> Iterator[Finding]:
    """Yields the breaks that the judges only suspect."""
    return _listed(scored, "doubts")


def _listed(scored: Sequence[Scored], tier: str) -> Iterator[Finding]:
    for exchange, units in scored:
        repeating: set[str | None] = set()  # Each sentence of a copy counts, but one is listed.
        for unit in units if exchange.with_persona else ():
            for each in unit.detail.get(tier, ()):
                if each["kind"] == BreakKind.REPEATS:
                    if unit.labels.get("judge") in repeating:
                        continue
                    repeating.add(unit.labels.get("judge"))
                kind, evidence = BREAK_KINDS[each["kind"]], each["evidence"]
                message = kind.finding if tier == "breaks" else kind.doubt
                message += f": “{evidence}”" if evidence else "."
                if each["reason"]:
                    message += f" {each['reason']}"
                labels = dict(unit.labels)
                chat = labels.pop("chat", labels["conversation"])
                yield Finding(
                    kind=each["kind"],
                    suite=unit.suite,
                    labels=labels,
                    unit=unit.id,
                    message=message,
                    text=exchange.text[unit.start : unit.end] or None,
                    evidence=evidence or None,
                    severity=each["confidence"] * (unit.value or 0.1),
                    chat=chat,
                )
