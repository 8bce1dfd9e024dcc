"""The mark on a score that does not count, in all that is made for a paper."""

from collections.abc import Iterable

from offscript.grouping import grouped
from offscript.phrases import joined

MARK = "†"
_MOST_NOTES = 6  # More would not fit on a page under their table.


def footnotes(reasons: Iterable[tuple[str, str | None]]) -> list[str]:
    """Returns a note for each reason, from the names of scores and why each does not count."""
    by_reason = grouped((pair for pair in reasons if pair[1]), lambda pair: pair[1])
    notes = [
        f"{MARK} Does not count, as {reason}: {joined(name for name, _ in pairs)}."
        for reason, pairs in by_reason.items()
    ]
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES:] = [f"{MARK} Nor do the other marked scores. The report says why."]
    return notes
