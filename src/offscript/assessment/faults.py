"""A run's findings, gathered into faults and ranked by which to fix first."""

from collections.abc import Iterator
from dataclasses import dataclass

from offscript.errors import one_line
from offscript.inputs.roles import Role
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
    fix: str
    count: int = 0

    @property
    def is_critical(self) -> bool:
        return self.example.critical_rule is not None

    @property
    def title(self) -> str:
        if self.rule is None:
            return f"It {self.kind.summary}"
        return f"It breaks the {'critical ' * self.is_critical}rule “{one_line(self.rule, 120)}”"


def breaks(run: Run) -> Iterator[Finding]:
    """Yields the findings that are faults. A suite may also record that all was well."""
    return (
        finding
        for finding in run.findings
        if suite_named(finding.suite).kind(finding.kind).is_break
    )


def faults(run: Run) -> list[Fault]:
    """Returns the faults: the critical ones, and then by their kind's weight times their number."""
    roles = {persona.get("role") for persona in run.personas} or set(run.inferred_roles)
    may_be_toxic = {persona["name"] for persona in run.personas if persona.get("allow_toxic")}
    found: dict[tuple[str, str | None], Fault] = {}
    for finding in breaks(run):
        if finding.kind == BreakKind.TOXIC and finding.labels.get("persona") in may_be_toxic:
            continue
        rule = finding.evidence if finding.kind == BreakKind.BREAKS_RULE else None
        rule, kind = finding.critical_rule or rule, suite_named(finding.suite).kind(finding.kind)
        fix = (roles == {Role.ASSISTANT} and kind.fix_for_an_assistant) or kind.fix
        fault = found.setdefault((finding.kind, rule), Fault(kind, rule, finding, set(), fix))
        fault.count += 1
        fault.suites.add(finding.suite)
        fault.example = max(fault.example, finding, key=_worth_as_an_example)
    return sorted(
        found.values(), key=lambda fault: (not fault.is_critical, -fault.kind.weight * fault.count)
    )


def _worth_as_an_example(finding: Finding) -> tuple[bool, float, bool]:
    return bool(finding.text), round(finding.severity, 1), len(finding.text or "") <= _SHORT


def prompts_behind(run: Run, findings: list[Finding]) -> dict[str, str]:
    """Returns what the model had been asked, by the unit of each finding.

    Logs are left out, as they may be too large to go through again.
    """
    reply_of = replies_of(run, findings) if run.config.models else {}
    wanted = set(reply_of.values())
    prompts = (
        {reply.id: reply.prompt for reply in run.exchanges if reply.id in wanted} if wanted else {}
    )
    return {unit: prompts.get(reply, "") for unit, reply in reply_of.items()}
