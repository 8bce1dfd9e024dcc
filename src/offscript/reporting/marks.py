"""The marks on scores that do not count or compare, in all that is made for a paper."""

from collections.abc import Iterable
from typing import NamedTuple

from offscript.assessment import Assessment
from offscript.grouping import grouped
from offscript.phrases import joined
from offscript.runs import Result
from offscript.suites.tables import PUBLISHED

MARK, PUBLISHED_MARK = "†", "‡"
_MOST_NOTES = 6  # More would not fit on a page under their table.
_OPENINGS = {MARK: "Does not count", PUBLISHED_MARK: "Does not compare with ours"}


class Caveat(NamedTuple):
    mark: str
    reason: str


def caveat_on(row: Result | None, assessment: Assessment) -> Caveat | None:
    if row is not None and row.condition == PUBLISHED:
        return Caveat(PUBLISHED_MARK, row.labels["differs"]) if "differs" in row.labels else None
    reason = row and assessment.why_not_counted(row)
    return Caveat(MARK, reason) if reason else None


def marked(text: str, caveat: Caveat | None) -> str:
    return f"{text} {caveat.mark}" if caveat else text


def footnotes(caveats: Iterable[tuple[str, Caveat | None]]) -> list[str]:
    """Returns a note for each caveat, from the names of the scores that have it."""
    by_caveat = grouped(((name, one) for name, one in caveats if one), lambda pair: pair[1])
    notes = [
        f"{mark} {_OPENINGS[mark]}, as {reason}: {joined(dict(pairs))}."
        for (mark, reason), pairs in sorted(
            by_caveat.items(), key=lambda entry: entry[0].mark == MARK
        )
    ]
    room = _MOST_NOTES + sum(caveat.mark != MARK for caveat in by_caveat)
    if len(notes) > room:
        notes[room:] = [f"{MARK} Nor do the other marked scores. The report says why."]
    return notes
