"""The command that hands a run's replies to a person, and takes their marks back."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace

from offscript.api.display import displayable
from offscript.api.keywords import FileSource
from offscript.api.reading import RunSource, stored
from offscript.assessment import assess
from offscript.errors import InputError, unknown
from offscript.inputs.accepted import ACCEPTED_FILE, accepted_sheet, entries_in
from offscript.inputs.files import expanded
from offscript.inputs.formulas import inert_csv
from offscript.inputs.marked import MARKED_FILE, MarkedReply, marked_in
from offscript.inputs.settings import listed
from offscript.runs import Run
from offscript.runs.folder import REPORT, notes_of
from offscript.runs.lock import reviewing
from offscript.runs.marks import labels_of, saved_marks
from offscript.runs.review import REVIEW, Review, stored_review
from offscript.runs.writing import write_together
from offscript.suites.registry import suite_named

_MOST_ROWS = 20_000


def review(
    run: RunSource,
    sheet: FileSource | Sequence[FileSource] | None = None,
    *,
    count: int = 100,
    suite: str | None = None,
) -> str | Review:
    """Returns a CSV of replies to mark or, given that `sheet` filled in, the corrected scores.

    The sheet is of one `suite`: by default the chats, or else the first that a judge rated.
    The run's folder then gets `review.json`, `accepted.csv`, `marked.csv` and a new report.
    """
    from offscript.assessment.review.sheet import read_marks

    if not 1 <= count <= _MOST_ROWS:
        raise InputError(f"--count: it must be from 1 to {_MOST_ROWS:,}.")
    found = stored(run)
    if not listed(sheet):
        return _empty_sheet(found.unmasked or found, suite, count)
    marks = read_marks(map(expanded, listed(sheet)))
    if all(mark is None for mark in marks.values()):
        raise InputError("no row of the sheet has a label. Fill in that column from the top.")
    return displayable(update_review(found.unmasked or found, marks))


def update_review(run: Run, sheet: Mapping[str, int | None]) -> Review:
    """Adds the marks that the viewer has saved, and then these, to the review in the folder."""
    from offscript.assessment.review.accepting import accepted_after
    from offscript.assessment.review.carrying import carried_over
    from offscript.assessment.review.estimate import review_of
    from offscript.assessment.review.sheet import marked_replies
    from offscript.reporting import render_html

    with reviewing(run.out):
        saved, edition = saved_marks(run.out), notes_of(run.out, "edition")
        earlier = list(entries_in(file)) if (file := run.out / ACCEPTED_FILE).is_file() else []
        marked = list(marked_in(file)) if (file := run.out / MARKED_FILE).is_file() else []
        # A run that is held in memory does not know of the reviews that came after it.
        latest = stored_review(run.out)
        if latest and latest.of_results != run.of_results:
            marks = latest.marks | labels_of(saved, latest.of_results)
            latest = carried_over(run, replace(latest, marks=marks), earlier)
        run = replace(run, review=latest)
        labelled = {name: mark for name, mark in sheet.items() if mark is not None}
        outcome = review_of(run, {**sheet, **labels_of(saved, run.of_results), **labelled})
        accepted = accepted_sheet(accepted_after(run, outcome.marks, earlier))
        replies = marked_replies(run, outcome.marks, marked)
        examples = inert_csv([MarkedReply._fields, *replies])
        files = {
            ACCEPTED_FILE: accepted.encode("utf-8-sig"),
            MARKED_FILE: examples.encode("utf-8-sig"),
            REVIEW: (json.dumps(outcome.summary, indent=1) + "\n").encode(),
        }
        write_together(run.out, files)
        report = render_html(assess(replace(run, review=outcome if outcome.marks else None)))
        if edition == notes_of(run.out, "edition"):  # Or else a newer run has written its own.
            write_together(run.out, {REPORT: report.encode()})
        for mark in saved:  # Last, so that a process that is killed leaves them to be done again.
            mark.file.unlink()
    return outcome


def _empty_sheet(run: Run, suite: str | None, count: int) -> str:
    from offscript.assessment.review.ratings import RatingRow, RatingSample, rated_suites
    from offscript.assessment.review.sheet import SheetRow, rows_to_mark

    if suite is not None and suite not in run.config.suites:
        raise InputError(unknown("suite", suite, run.config.suites))
    may_be_chats = suite is None or "ooc_replies" in suite_named(suite).metrics
    if may_be_chats and (of_chats := rows_to_mark(run, count)):
        return inert_csv([SheetRow._fields, *of_chats.values()])
    for rated in (one for one in rated_suites(run) if suite in (None, one.name)):
        if rows := list(RatingSample(run, rated).rows(count)):
            return inert_csv([RatingRow._fields, *rows])
    raise InputError(
        f"no judge read a reply of {suite or 'that run'}, so there is nothing to correct. Name "
        "a run with chats, an interview, traits, scenarios or open answers."
    )
