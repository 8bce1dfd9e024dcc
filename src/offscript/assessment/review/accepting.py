"""Which findings later runs may accept, after a person's marks."""

from collections.abc import Iterator, Mapping, Sequence

from offscript.grouping import grouped
from offscript.inputs.accepted import AcceptedFinding, MatchScope
from offscript.judges.kinds import BreakKind
from offscript.runs import Exchange, Finding, Run, Unit
from offscript.runs.review import FindingMarks, reply_behind


def accepted_after(
    run: Run, marks: Mapping[str, int], before: Sequence[AcceptedFinding]
) -> list[AcceptedFinding]:
    """Returns `before` and what the run itself accepted, as changed by these marks."""
    now = FindingMarks(marks, run.id_of)
    touched = [
        finding
        for finding in run.findings
        if finding.in_chat and (now.on(finding) is not None or run.marks.on(finding) is not None)
    ]
    wanted, units = set(map(reply_behind, touched)), list[Unit]()
    if wanted or run.accepted:
        units = [u for u in run.units if u.exchange in wanted or "accepted" in u.detail]
    by_reply = grouped(units, lambda unit: unit.exchange)
    replies = {r.id: r for r in (run.exchanges if by_reply else ()) if r.id in by_reply}
    fine, withdrawn = list[AcceptedFinding](), set[tuple[str, ...]]()
    for finding in touched:
        reply = replies[reply_behind(finding)]
        entries = _entries_of(finding, run, reply, by_reply[reply.id])
        if now.on(finding) == 0:
            fine += entries
        else:
            withdrawn.update(entry.key(MatchScope.SENTENCE) for entry in entries)
    passed_on = (
        entry
        for reply in replies.values()
        for entry in _entries(run, reply, by_reply[reply.id], "accepted")
    )
    standing = (e for e in (*before, *passed_on) if e.key(MatchScope.SENTENCE) not in withdrawn)
    return [*standing, *fine]


def _entries_of(
    finding: Finding, run: Run, reply: Exchange, units: Sequence[Unit]
) -> list[AcceptedFinding]:
    if finding.kind == BreakKind.REPEATS:  # It is listed once for all the sentences of a copy.
        return [e for e in _entries(run, reply, units, "breaks") if e.kind == finding.kind]
    own = _entries(run, reply, [unit for unit in units if unit.id == finding.unit], "breaks")
    evidence = run.mask(finding.evidence or "")
    return [entry for entry in own if (entry.kind, entry.evidence) == (finding.kind, evidence)]


def _entries(
    run: Run, reply: Exchange, units: Sequence[Unit], tier: str
) -> Iterator[AcceptedFinding]:
    for unit in (unit for unit in units if unit.start is not None):
        for found in unit.detail.get(tier, ()):
            texts = (reply.text[unit.start : unit.end], found["evidence"], reply.text, reply.prompt)
            yield AcceptedFinding(found["kind"], *map(run.mask, texts))
