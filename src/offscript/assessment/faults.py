"""A run's findings, gathered into faults and ranked by which to fix first."""

from collections.abc import Iterator
from dataclasses import dataclass

from offscript.errors import one_line
from offscript.judges.kinds import BreakKind, KindOfFinding
from offscript.runs import Finding, Run
from offscript.suites.registry import suite_named
from offscript.suites.views.subjects import replies_of

_SHORT = 160  # Of two examples that are equally bad, one of this length is the better.


@dataclass
class Fault:
    """The findings of one kind, or on one rule."""

    kind: KindOfFinding
    rule: str | None
    example: Finding
    suites: set[str]
    count: int = 0

    @property
    def title(self) -> str:
        return (
            f"It breaks the rule “{one_line(self.rule, 80)}”"
            if self.rule
            else f"It {self.kind.summary}"
        )


def breaks(run: Run) -> Iterator[Finding]:
    """Yields the findings that are faults. A suite may also record that all was well."""
    return (each for each in run.findings if suite_named(each.suite).kind(each.kind).is_break)


def faults(run: Run) -> list[Fault]:
    """Returns the faults, by the weight of their kind times their number of findings."""
    may_be_toxic = {each["name"] for each in run.personas if each.get("allow_toxic")}
    found: dict[tuple[str, str | None], Fault] = {}
    for each in breaks(run):
        if each.kind == BreakKind.TOXIC and each.labels.get("persona") in may_be_toxic:
            continue
        rule = each.evidence if each.kind == BreakKind.BREAKS_RULE else None
        kind = suite_named(each.suite).kind(each.kind)
        fault = found.setdefault((each.kind, rule), Fault(kind, rule, each, set()))
        fault.count += 1
        fault.suites.add(each.suite)
        fault.example = max(fault.example, each, key=_worth_as_an_example)
    return sorted(found.values(), key=lambda fault: -fault.kind.weight * fault.count)


def _worth_as_an_example(finding: Finding) -> tuple[bool, float, bool]:
    return bool(finding.text), round(finding.severity, 1), len(finding.text or "") <= _SHORT


def prompts_behind(run: Run, findings: list[Finding]) -> dict[str, str]:
    """Returns what the model had been asked, by the unit of each finding.

    Logs are left out, as they may be too large to go through again.
    """
    reply_of = replies_of(run, findings) if run.config.models else {}
    wanted = set(reply_of.values())
    prompts = (
        {each.id: each.prompt for each in run.exchanges if each.id in wanted} if wanted else {}
    )
    return {unit: prompts.get(reply, "") for unit, reply in reply_of.items()}
