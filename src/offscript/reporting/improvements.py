"""What `offscript improve` found, in words for the terminal, the page and Markdown alike."""

from collections.abc import Mapping
from typing import Any

from offscript.reporting.changes import row_of
from offscript.runs.comparison import Change, Shift


def change_rows(improvement: Mapping[str, Any]) -> list[tuple[str, ...]]:
    """Returns the name, both scores, the change and the verdict of each score of the last test."""
    changes = (
        Change(**each | {"verdict": Shift(each["verdict"]), "primary": each == improvement["gain"]})
        for each in improvement.get("changes", ())
    )
    rows = (row_of(each, {"rule"}) for each in changes)
    return [(*row[:4], row[-1]) for row in rows]
