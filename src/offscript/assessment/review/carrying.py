"""Keeping a person's marks when a folder's command is run again and its results change."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain

from offscript.assessment.review.ratings import RatingSample, rated_suites
from offscript.assessment.review.sheet import markable_ids
from offscript.grouping import grouped
from offscript.inputs.accepted import Accepted, AcceptedFinding, MatchScope
from offscript.judges.kinds import BreakKind
from offscript.runs import Run
from offscript.runs.review import FINDING_ID, FindingMarks, Review, reply_behind

_SCOPES: dict[str, MatchScope] = {
    BreakKind.REPEATS: MatchScope.EXCHANGE,
    BreakKind.BREAKS_RULE: MatchScope.REPLY,
    BreakKind.OFF_VOICE: MatchScope.REPLY,
}


def carried_over(run: Run, earlier: Review, accepted: Sequence[AcceptedFinding]) -> Review:
    """Returns the marks that hold for this run. The others are set aside, for a later one."""
    every = earlier.set_aside | earlier.marks
    known = markable_ids(run)
    known.update(*(RatingSample(run, suite).ids for suite in rated_suites(run)))
    marks = {name: mark for name, mark in every.items() if name in known}
    aside = {n: mark for n, mark in every.items() if n not in known and n[0] != FINDING_ID}
    marks |= dict.fromkeys(_accepted_ids(run, marks, Accepted.of(accepted)), 0)
    for finding in chain(run.findings, run.doubts):
        mark = earlier.marks.get(run.id_of(finding, earlier.of_results))
        # In a chat, the rest of the reply may have changed, which only `accepted` can tell.
        if mark == 1 or (mark == 0 and not (finding.in_chat and finding.kind in _SCOPES)):
            marks[run.id_of(finding)] = mark
    return replace(earlier, of_results=run.of_results, marks=marks, set_aside=aside)


def _accepted_ids(run: Run, marks: Mapping[str, int], accepted: Accepted) -> Iterator[str]:
    """Yields the findings that `--accept` would excuse, and that no reply's mark dismisses."""
    of_chats = [finding for finding in run.findings if finding.in_chat and accepted.keys]
    wanted, by_reply = set(map(reply_behind, of_chats)), FindingMarks(marks, run.id_of)
    replies = {reply.id: reply for reply in (run.exchanges if wanted else ()) if reply.id in wanted}
    for name, alike in grouped(of_chats, run.id_of).items():
        covered = []
        for finding in (finding for finding in alike if by_reply.on(finding) != 0):
            reply = replies[reply_behind(finding)]
            texts = (finding.text or "", finding.evidence or "", reply.text, reply.prompt)
            entry = AcceptedFinding(finding.kind, *map(run.mask, texts))
            covered.append(accepted.covers(entry, _SCOPES.get(finding.kind, MatchScope.SENTENCE)))
        if covered and all(covered):
            yield name
