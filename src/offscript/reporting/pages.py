"""Writing a page for runs that are already stored."""

from collections.abc import Sequence
from pathlib import Path

from offscript.errors import InputError
from offscript.reporting.html import render_html, render_leaderboard
from offscript.runs import Run
from offscript.runs.folder import REPORT
from offscript.runs.writing import OUR_PAGE, refuse_foreign, writing

LEADERBOARD = Path("leaderboard.html")


def write_page(runs: Sequence[Run], out: Path | None) -> Path:
    """One run's report, or the leaderboard of several."""
    if not runs:
        raise InputError("name at least one run: the --out folder of a finished command.")
    if any(run.settings["dry_run"] for run in runs):
        raise InputError("a dry run has no results to report. Run it without --dry-run.")
    path = out or (runs[0].out / REPORT if len(runs) == 1 else LEADERBOARD)
    page = render_html(runs[0]) if len(runs) == 1 else render_leaderboard(runs, path.parent)
    with writing(path):
        if path != runs[0].out / REPORT:
            refuse_foreign(path, OUR_PAGE)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(page.encode())
    return path
