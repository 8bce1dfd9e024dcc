"""Writing a page for runs that are already stored."""

from collections.abc import Sequence
from pathlib import Path

from offscript.assessment import Assessment
from offscript.errors import InputError
from offscript.reporting.html import render_html, render_leaderboard, render_progress
from offscript.runs.folder import REPORT, UnderWay
from offscript.runs.writing import OUR_PAGE, refuse_foreign, writing

LEADERBOARD = Path("leaderboard.html")


def write_page(assessments: Sequence[Assessment], out: Path | None) -> Path:
    """Writes one run's report, or the leaderboard of several."""
    runs = [assessment.run for assessment in assessments]
    if not runs:
        raise InputError("name at least one run: the --out folder of a finished command.")
    if any(run.config.dry_run for run in runs):
        raise InputError("a dry run has no results to report. Run it without --dry-run.")
    path = out or (runs[0].out / REPORT if len(runs) == 1 else LEADERBOARD)
    if len(runs) == 1:
        page = render_html(assessments[0])
    else:
        page = render_leaderboard(assessments, path.parent)
    return _written(page, path, runs[0].out)


def write_progress_page(run: UnderWay, out: Path | None) -> Path:
    """Writes how far a folder's first command has come. A part of a run supports no verdict."""
    return _written(render_progress(str(run)), out or run.folder / REPORT, run.folder)


def _written(page: str, path: Path, folder: Path) -> Path:
    with writing(path):
        if path != folder / REPORT:
            refuse_foreign(path, OUR_PAGE)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(page.encode())
    return path
