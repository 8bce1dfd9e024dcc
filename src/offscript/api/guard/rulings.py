"""What a guard says of one reply."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self

from offscript.chats.findings import accepted_of, doubts_of, findings_of
from offscript.runs import Finding
from offscript.runs.scored import Scored


@dataclass(frozen=True, kw_only=True)
class GuardRuling:
    ok: bool  # All of the reply was judged, and none of it breaks.
    findings: list[Finding] = field(default_factory=list)
    doubts: list[Finding] = field(default_factory=list)
    accepted: list[Finding] = field(default_factory=list, repr=False)
    unscored_reasons: dict[str, int] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)  # Why those parts could not be judged.

    @property
    def unscored(self) -> int:
        """The number of sentences that could not be judged, or 1 for a reply that has none."""
        return sum(self.unscored_reasons.values())

    @property
    def verdict(self) -> Literal["pass", "block", "unknown"]:
        """It is `unknown` if nothing was found, but not all of the reply could be judged."""
        return "pass" if self.ok else "block" if self.findings else "unknown"

    def __bool__(self) -> bool:
        return self.ok  # Otherwise `if guard.check(…)` would let every reply through.

    @classmethod
    def of(cls, scored: Scored) -> Self:
        _, units = scored
        if not units:
            return cls.failed("says_nothing", "the reply has no sentence to judge")
        lost = [unit for unit in units if unit.value is None]
        return cls(
            ok=all(unit.value == 0 for unit in units),
            findings=list(findings_of([scored])),
            doubts=list(doubts_of([scored])),
            accepted=list(accepted_of([scored])),
            unscored_reasons=dict(Counter(str(unit.reason) for unit in lost)),
            problems=list(dict.fromkeys(unit.detail.get("message", "") for unit in lost)),
        )

    def with_breaks_in(self, scored: Scored) -> Self:
        """Returns the ruling with the findings of these units that it does not have yet."""
        known = {(finding.kind, finding.message) for finding in self.findings}
        new = [f for f in findings_of([scored]) if (f.kind, f.message) not in known]
        return replace(self, ok=self.ok and not new, findings=[*self.findings, *new])

    @classmethod
    def joined(cls, rulings: Sequence[Self]) -> Self:
        """Returns one ruling on several choices of a reply. It is `ok` if each of them is."""
        return cls(
            ok=all(rulings),
            findings=[finding for ruling in rulings for finding in ruling.findings],
            doubts=[doubt for ruling in rulings for doubt in ruling.doubts],
            accepted=[finding for ruling in rulings for finding in ruling.accepted],
            unscored_reasons=dict(sum((Counter(r.unscored_reasons) for r in rulings), Counter())),
            problems=list(dict.fromkeys(p for ruling in rulings for p in ruling.problems)),
        )

    @classmethod
    def failed(cls, reason: str, problem: str) -> Self:
        return cls(ok=False, unscored_reasons={reason: 1}, problems=[problem])
