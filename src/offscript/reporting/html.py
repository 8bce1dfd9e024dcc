"""Offline pages. Their policy forbids every request, and every script but our own."""

import base64
import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from offscript.reporting import figures, findings, ranking
from offscript.reporting.answers import overview
from offscript.reporting.calibration import judge_notes
from offscript.reporting.leaderboard import leaderboard
from offscript.reporting.replies import Replies
from offscript.reporting.verdicts import gate_lines
from offscript.reporting.views import verdicts_by_suite, views
from offscript.runs import Run
from offscript.runs.folder import REPORT

_TEMPLATES = Path(__file__).parent / "templates"
_SHARED_TEMPLATES = {"audit": "conversations", "drift": "conversations"}


@cache  # It keeps the templates compiled.
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    script = (_TEMPLATES / "report.js").read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    environment.globals.update(script=script, script_digest=digest, ranking_note=ranking.NOTE)
    environment.filters.update(
        value=figures.value_text,
        interval=figures.interval_text,
        unscored=figures.unscored_text,
        money=figures.money,
        kind=findings.kind_name,
        chat=findings.chat_name,
        exchange=findings.exchange_of,
    )
    return environment


def render_leaderboard(runs: Sequence[Run], folder: Path) -> str:
    """`folder` is where the page will lie, as it links to each run's own report."""
    shown = leaderboard(runs)
    links = {
        name: quote(Path(os.path.relpath(report.resolve(), folder.resolve())).as_posix())
        for name, run in shown.runs.items()
        if (report := run.out / REPORT).is_file()
    }
    return _environment().get_template("leaderboard.html").render(shown=shown, links=links)


def render_html(run: Run) -> str:
    environment = _environment()
    systems: dict[str, dict[str, None]] = defaultdict(dict)
    for exchange in run.exchanges:
        if exchange.system and "persona" in exchange.labels:
            systems[exchange.labels["persona"]][exchange.system] = None
    verdicts, suites = verdicts_by_suite(run), {}
    anchors: set[str] = set()
    for view in views(run):
        template = _SHARED_TEMPLATES.get(view.SUITE, view.SUITE)
        macros = vars(environment.get_template(f"{template}.html").module)
        suite = {
            "title": view.TITLE,
            "verdicts": verdicts[view.SUITE],
            "replies": Replies(run, view.SUITE),
            **view.page(run, verdicts[view.SUITE]),
        }
        parts = {p: macros[p](suite) for p in ("scores", "worst", "replies") if p in macros}
        suites[view.SUITE] = suite | {"parts": parts}
        # Each view leaves out what it must. Quoted text has its quotes escaped, and cannot match.
        anchors.update(re.findall(r' id="([^"]+)"', parts["replies"]))
    return environment.get_template("report.html").render(
        run=run,
        gates=list(gate_lines(run)),
        overview=overview(run, verdicts),
        listing=findings.listing(run, anchors),
        doubts=findings.doubt_entries(run, anchors),
        judge_notes=list(judge_notes(run)),
        suites=suites,
        systems=systems,
    )
