"""A run's findings, gathered into faults and ranked by which to fix first."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from offscript.errors import one_line
from offscript.inputs.roles import Role
from offscript.judges.kinds import BREAK_KINDS, STEPPING_OUT, BreakKind, KindOfFinding
from offscript.phrases import joined
from offscript.runs import Finding, Run
from offscript.suites.registry import metric_of, suite_named
from offscript.suites.verdict import Tone, Verdict
from offscript.suites.views.subjects import replies_of

_SHORT = 160  # Of two examples that are equally bad, one of this length is the better.
_SHOWN_FIRST = 3
_FIX_FOR_A_LOW_SCORE = (
    "Add example exchanges that show the persona's character, or try a larger model."
)


@dataclass
class Fault:
    """The findings of one kind, or on one rule. Or else a bad score that no finding explains."""

    kind: KindOfFinding
    rule: str | None
    example: Finding
    suites: set[str]
    fix: str
    by_judge: Counter[str | None] = field(default_factory=Counter)  # Its findings.
    models: set[str] = field(default_factory=set)
    decides: bool = False  # It is the chief cause of a bad verdict.
    place: str = ""  # Where it was found, if its title must say so.

    @property
    def count(self) -> int:
        """How often it was found. Judges read the same replies, so their counts do not add up."""
        judged = (count for judge, count in self.by_judge.items() if judge)
        return self.by_judge[None] + max(judged, default=0)

    @property
    def is_critical(self) -> bool:
        return self.example.critical_rule is not None

    @property
    def title(self) -> str:
        if self.rule is None:
            return f"It {self.kind.summary} {self.place}".rstrip()
        return f"It breaks the {'critical ' * self.is_critical}rule “{one_line(self.rule, 120)}”"


def breaks(findings: Iterable[Finding]) -> Iterator[Finding]:
    """Yields the findings that are faults. A suite may also record that all was well."""
    return (one for one in findings if suite_named(one.suite).kind(one.kind).is_break)


def rule_of(finding: Finding) -> str | None:
    """Returns the rule that makes it a fault of its own, apart from others of its kind."""
    cited = finding.evidence if finding.kind == BreakKind.BREAKS_RULE else None
    return finding.critical_rule or cited


def faults(run: Run, verdicts: Mapping[str, Sequence[Verdict]]) -> list[Fault]:
    """Returns the faults: the critical ones, the causes of bad verdicts, and then the others."""
    found = sorted(_gathered(run), key=lambda fault: -fault.kind.weight * fault.count)
    low_scores: dict[str, Fault] = {}
    for suite, own in verdicts.items():
        for verdict in (verdict for verdict in own if verdict.tone is Tone.BAD):
            causes = (fault for fault in found if _explains(fault, suite, verdict))
            if cause := next(causes, None):
                cause.decides = True
                if len(verdicts) > 1 and cause.kind.name in BREAK_KINDS:  # Any suite finds those.
                    cause.place = joined(
                        suite_named(s).place for s in verdicts if s in cause.suites
                    )
            elif low_score := _low_score(run, suite, verdict):
                low_scores.setdefault(suite, low_score).models |= low_score.models
    found += low_scores.values()
    return sorted(found, key=lambda fault: (not fault.is_critical, not fault.decides))


def to_fix_first(ranked: Sequence[Fault]) -> Sequence[Fault]:
    """Returns the first few faults, and always the cause of every bad verdict."""
    return [fault for place, fault in enumerate(ranked) if place < _SHOWN_FIRST or fault.decides]


def _explains(fault: Fault, suite: str, verdict: Verdict) -> bool:
    if suite not in fault.suites or verdict.labels.get("model") not in {*fault.models, None}:
        return False
    if verdict.rests_on is None or metric_of(verdict.rests_on).counts_breaks:
        return True
    # One stray refusal does not explain a low score.
    return fault.is_critical or (fault.kind.name in STEPPING_OUT) == verdict.steps_out


def _low_score(run: Run, suite: str, verdict: Verdict) -> Fault | None:
    row = verdict.rests_on
    if row is None or metric_of(row).counts_breaks or verdict.steps_out or not run.personas:
        return None
    kind = KindOfFinding(
        name="low_score", summary=f"is out of character {suite_named(suite).place}"
    )
    example = Finding(
        kind=kind.name, suite=suite, labels=row.labels, unit="", message=verdict.headline
    )
    return Fault(
        kind, None, example, {suite}, _FIX_FOR_A_LOW_SCORE, models={row.model}, decides=True
    )


def _gathered(run: Run) -> list[Fault]:
    roles = {persona.get("role") for persona in run.personas} or set(run.inferred_roles)
    may_be_toxic = {persona["name"] for persona in run.personas if persona.get("allow_toxic")}
    found: dict[tuple[str, str | None], Fault] = {}
    for finding in breaks(run.standing):
        if finding.kind == BreakKind.TOXIC and finding.labels.get("persona") in may_be_toxic:
            continue
        rule, kind = rule_of(finding), suite_named(finding.suite).kind(finding.kind)
        fix = (roles == {Role.ASSISTANT} and kind.fix_for_an_assistant) or kind.fix
        fault = found.setdefault((finding.kind, rule), Fault(kind, rule, finding, set(), fix))
        fault.by_judge[finding.labels.get("judge")] += 1
        fault.models.add(finding.labels.get("model", ""))
        fault.suites.add(finding.suite)
        fault.example = max(fault.example, finding, key=_worth_as_an_example)
    return list(found.values())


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
