"""A person's review of a run. It is kept beside `run.db`, which it leaves as it is."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from pathlib import Path
from typing import Any

from offscript.errors import InputError
from offscript.models.calls import digest
from offscript.runs.display import Displayable
from offscript.runs.records import SUMMARY_FORMAT, Finding, Result, as_dict

REVIEW = "review.json"
REPLY_ID, RATING_ID, FINDING_ID = "ruf"  # How the id of each thing that can be marked begins.
UNMARKED = -1  # As a label, it takes an earlier mark back.


@dataclass(frozen=True, kw_only=True)
class Review(Displayable):
    of_results: str  # A digest of the run's results. For other results, it is worked out anew.
    results: list[Result]
    marks: dict[str, int] = field(repr=False)  # By the id in the sheet: a rating, or 1 for a break.
    more_marks: int | None  # So many more would halve the interval, if any number would.
    accepted: int  # The findings that were marked fine.
    warnings: list[str]
    # Marks from before the command was run again, on replies that these results lack.
    set_aside: dict[str, int] = field(default_factory=dict, repr=False)

    @property
    def summary(self) -> dict[str, Any]:
        stored = {name: value for name, value in vars(self).items() if name != "display"}
        return {"format": SUMMARY_FORMAT, **stored, "results": list(map(as_dict, self.results))}

    def result(self, metric: str = "ooc_replies_reviewed", **labels: str) -> Result:
        rows = [
            r for r in self.results if r.metric == metric and labels.items() <= r.labels.items()
        ]
        if len(rows) != 1:
            raise LookupError(f"{len(rows)} rows of {metric} match {labels}. See `results`.")
        return rows[0]


def sort_key_of(exchange: str) -> bytes:
    """Returns a reply's place in the random order that every sheet of its run shares."""
    return blake2b(exchange.encode(), digest_size=6).digest()


def id_in_a_sheet(exchange: str, text: str) -> str:
    """Returns an id that a rerun changes if it changes the reply. No spreadsheet reformats it."""
    return f"{REPLY_ID}{sort_key_of(exchange).hex()}x{digest(text)[:6]}"


def reply_behind(finding: Finding) -> str:
    """Returns the id of the exchange of a finding in a chat."""
    return finding.unit.rsplit("-", 2)[0]


class FindingMarks:
    """A finding's own mark, or else that of its reply. A mark of 0 dismisses it."""

    def __init__(self, marks: Mapping[str, int], id_of: Callable[[Finding], str]) -> None:
        self._marks, self._id_of = marks, id_of
        self._replies = {name.partition("x")[0]: name for name in marks}

    def marked_reply(self, finding: Finding) -> str | None:
        """Returns the id in the sheet of its reply, if that has a mark."""
        return self._replies.get(REPLY_ID + sort_key_of(reply_behind(finding)).hex())

    def on(self, finding: Finding) -> int | None:
        if not self._marks:
            return None
        of_reply = self._marks.get(self.marked_reply(finding) or "")
        return self._marks.get(self._id_of(finding), of_reply)


def digest_of(results: Sequence[Result]) -> str:
    return digest([[row.metric, row.labels, row.value, row.n] for row in results])[:16]


def read_review(folder: Path, results: Sequence[Result]) -> Review | None:
    """Returns the review in the folder, if it has one and that is of these results."""
    review = stored_review(folder)
    return review if review and review.marks and review.of_results == digest_of(results) else None


def stored_review(folder: Path) -> Review | None:
    if not (path := folder / REVIEW).is_file():
        return None
    try:
        stored = json.loads(path.read_bytes())
        del stored["format"]
        return Review(**stored | {"results": [Result(**row) for row in stored["results"]]})
    except (ValueError, TypeError, KeyError):
        raise InputError(f"{path} is damaged. Remove it, and run offscript review again.") from None
