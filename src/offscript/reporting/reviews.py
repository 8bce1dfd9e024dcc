"""A review in words, and the replies that the page hands over to be marked."""

from collections.abc import Iterator, Sequence
from typing import Any

from offscript.assessment.review.sample import DEEPEST, USUAL_COUNT
from offscript.assessment.review.sheet import SheetRow, rows_to_mark
from offscript.grouping import grouped
from offscript.inputs.formulas import inert
from offscript.phrases import counted
from offscript.runs import Result, Run
from offscript.runs.review import RATING_ID, REPLY_ID, Review
from offscript.suites.registry import suite_named
from offscript.suites.views.figures import interval_text, value_text

_MOST_CHARACTERS = 1_000_000  # Of the page. A sheet can be stopped anywhere.


def _figure(row: Result) -> str:
    return f"{value_text(row)} ({interval_text(row)})"


def review_lines(review: Review) -> Iterator[str]:
    of_chats = [row for row in review.results if suite_named(row.suite).reviewing is None]
    if of_chats:
        yield from _of_chats(review, of_chats)
    rated = (row for row in review.results if row not in of_chats and row.value is not None)
    by_speaker = grouped(rated, lambda row: (row.suite, row.model, row.labels.get("method")))
    for (suite, *speaker), rows in by_speaker.items():
        figures = ", ".join(f"{row.metric} is {_figure(row)}" for row in rows)
        whose, count = ", ".join(filter(None, speaker)), max(row.n for row in rows)
        yield f"By your labels on {count:,} replies of {whose} in {suite}, {figures}."


def _of_chats(review: Review, rows: Sequence[Result]) -> Iterator[str]:
    by_model = grouped(rows, lambda row: row.model)
    for model, (rate, precision, recall) in by_model.items():
        whose = f" of {model}" if len(by_model) > 1 else ""
        if rate.value is not None:
            yield f"By {counted(rate.n, 'mark')}, {_figure(rate)} of replies{whose} break."
        if precision.value is not None:
            yield f"The judge's precision: {_figure(precision)} of the flagged replies are breaks."
        if recall.value is not None:
            yield f"Its recall: it flags {_figure(recall)} of the breaks."
    if review.more_marks:
        yield f"About {review.more_marks:,} more marks would halve the interval."
    elif rows[0].value is not None:
        yield "More marks alone would not halve the interval: that takes more chats."


def to_mark(run: Run) -> dict[str, Any]:
    """Returns what the page's script needs: the sheet as `review` prints it, and earlier marks."""
    rows, room, marks = {}, _MOST_CHARACTERS, run.review.marks if run.review else {}
    # The sheet grows for someone who has come to the end of its sample.
    count = USUAL_COUNT * (1 + sum(name.startswith(REPLY_ID) for name in marks) // USUAL_COUNT)
    for exchange, row in rows_to_mark(run, min(count, DEEPEST)).items():
        if (room := room - sum(map(len, row))) < 0:
            break
        rows[exchange] = row
    return {
        "ids": {exchange: row.id for exchange, row in rows.items()},
        "sheet": {
            "columns": SheetRow._fields,
            "rows": [list(map(inert, row)) for row in rows.values()],
        },
    }


def marks_on_page(run: Run) -> dict[str, Any]:
    """Returns the marks that a page was made with, and the results that they belong to."""
    marks = run.review.marks if run.review else {}
    own = {name: mark for name, mark in marks.items() if not name.startswith(RATING_ID)}
    return {"of": run.of_results, "marks": own}
