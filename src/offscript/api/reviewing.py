"""The command that hands a run's replies to a person, and takes their marks back."""

import json
from collections.abc import Sequence
from dataclasses import replace

from offscript.api.display import displayable
from offscript.api.keywords import FileSource
from offscript.api.reading import RunSource, stored
from offscript.assessment import assess
from offscript.errors import InputError
from offscript.inputs.accepted import ACCEPTED_FILE, accepted_sheet, entries_in
from offscript.inputs.files import expanded
from offscript.inputs.formulas import inert_csv
from offscript.inputs.marked import MARKED_FILE, MarkedReply
from offscript.inputs.settings import listed
from offscript.runs.folder import REPORT
from offscript.runs.review import REVIEW, Review, read_review
from offscript.runs.writing import write_together

_MOST_ROWS = 20_000


def review(
    run: RunSource, sheet: FileSource | Sequence[FileSource] | None = None, *, count: int = 100
) -> str | Review:
    """Returns a CSV of replies to mark or, given that `sheet` filled in, the corrected score.

    The run's folder then gets `review.json`, `accepted.csv`, `marked.csv` and a new report.
    """
    from offscript.assessment.review.estimate import review_of
    from offscript.assessment.review.sheet import SheetRow, marked_replies, read_marks, rows_to_mark
    from offscript.reporting import render_html

    if not 1 <= count <= _MOST_ROWS:
        raise InputError(f"--count: it must be from 1 to {_MOST_ROWS:,}.")
    found = stored(run)
    if not (rows := rows_to_mark(found, count)):
        raise InputError("that run has no replies in chats. Name an audit, a check or a drift run.")
    if not listed(sheet):
        return inert_csv([SheetRow._fields, *rows.values()])
    # A run that is held in memory does not know of the reviews that came after it.
    found = replace(found, review=read_review(found.out, found.results))
    earlier = (
        list(entries_in(found.out / ACCEPTED_FILE)) if (found.out / ACCEPTED_FILE).is_file() else []
    )
    outcome, accepted = review_of(found, read_marks(map(expanded, listed(sheet))), earlier)
    files = {
        REVIEW: (json.dumps(outcome.summary, indent=1) + "\n").encode(),
        ACCEPTED_FILE: accepted_sheet(accepted).encode("utf-8-sig"),
        MARKED_FILE: inert_csv([MarkedReply._fields, *marked_replies(found, outcome.marks)]).encode(
            "utf-8-sig"
        ),
        REPORT: render_html(assess(replace(found, review=outcome))).encode(),
    }
    write_together(found.out, files)
    return displayable(outcome)
