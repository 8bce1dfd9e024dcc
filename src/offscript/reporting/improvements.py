"""What `offscript improve` found, in words for the terminal, the page and Markdown alike."""

from collections.abc import Mapping
from typing import Any

from offscript.reporting.changes import row_of
from offscript.runs.comparison import Change, Shift


def change_rows(improvement: Mapping[str, Any]) -> list[tuple[str, ...]]:
    """Returns the name, both scores, the change and the verdict of each score of the last test."""
    changes = (
        Change(
            **change
            | {"verdict": Shift(change["verdict"]), "primary": change == improvement["gain"]}
        )
        for change in improvement.get("changes", ())
    )
    rows = (row_of(change, {"rule"}) for change in changes)
    return [(*row[:4], row[-1]) for row in rows]
