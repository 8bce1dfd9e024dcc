"""A review in words, and the replies that the page hands over to be marked."""

from collections.abc import Iterator
from typing import Any

from offscript.assessment.review.sheet import SheetRow, rows_to_mark
from offscript.grouping import grouped
from offscript.inputs.formulas import inert
from offscript.phrases import counted
from offscript.runs import Result, Run
from offscript.runs.review import Review
from offscript.suites.views.figures import interval_text, value_text

_MOST_CHARACTERS = 1_000_000  # Of the page. A sheet can be stopped anywhere.


def _figure(row: Result) -> str:
    return f"{value_text(row)} ({interval_text(row)})"


def review_lines(review: Review) -> Iterator[str]:
    by_model = grouped(review.results, lambda row: row.model)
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
    elif review.results[0].value is not None:
        yield "More marks alone would not halve the interval: that takes more chats."


def to_mark(run: Run) -> dict[str, Any]:
    """Returns what the page's script needs: the sheet as `review` prints it, and earlier marks."""
    rows, room = {}, _MOST_CHARACTERS
    for exchange, row in rows_to_mark(run).items():
        if (room := room - sum(map(len, row))) < 0:
            break
        rows[exchange] = row
    return {
        "ids": {exchange: row.id for exchange, row in rows.items()},
        "sheet": {
            "columns": SheetRow._fields,
            "rows": [list(map(inert, row)) for row in rows.values()],
            "marks": run.review.marks if run.review else {},
        },
    }
