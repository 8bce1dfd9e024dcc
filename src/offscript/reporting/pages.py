"""Writing a page for runs that are already stored."""

from collections.abc import Sequence
from pathlib import Path

from offscript.errors import InputError
from offscript.reporting.html import render_html, render_leaderboard
from offscript.runs import Run
from offscript.runs.folder import REPORT

LEADERBOARD = Path("leaderboard.html")
_OUR_OPENING = b'content="offscript"'


def write_page(runs: Sequence[Run], out: Path | None) -> Path:
    """One run's report, or the leaderboard of several."""
    if not runs:
        raise InputError("name at least one run: the --out folder of a finished command.")
    if any(run.settings["dry_run"] for run in runs):
        raise InputError("a dry run has no results to report. Run it without --dry-run.")
    path = out or (runs[0].out / REPORT if len(runs) == 1 else LEADERBOARD)
    page = render_html(runs[0]) if len(runs) == 1 else render_leaderboard(runs, path.parent)
    try:
        if path.is_file() and path != runs[0].out / REPORT:
            with path.open("rb") as file:
                if (opening := file.read(400)) and _OUR_OPENING not in opening:
                    raise InputError(f"{path} is not offscript's to replace. Use another --out.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(page.encode())
    except OSError as error:
        raise InputError(
            f"could not write {path} ({error.strerror}). Name a file that can be written as --out."
        ) from None
    return path
