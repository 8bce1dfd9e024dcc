"""Offline pages. Their policy forbids every request, and every script but our own."""

import base64
import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, FunctionLoader, StrictUndefined

from offscript.assessment import Assessment, ranking
from offscript.assessment.leaderboard import leaderboard
from offscript.phrases import counted, how_often
from offscript.reporting import drawing, findings, improvements, reviews
from offscript.runs.folder import REPORT
from offscript.suites.base import Measures, Suite
from offscript.suites.verdict import unscored_text
from offscript.suites.views import figures
from offscript.suites.views.plain import view_of
from offscript.suites.views.replies import Replies

_TEMPLATES = Path(__file__).parent / "templates"


class _Environment(Environment):
    def join_path(self, template: str, parent: str) -> str:
        """Lets a suite's template import those of its own folder, as well as the shared ones."""
        beside = Path(parent).with_name(template)
        return str(beside) if beside.is_absolute() and beside.is_file() else template


@cache  # It keeps the templates compiled.
def _environment() -> Environment:
    environment = _Environment(
        # A suite's template is named by its whole path, which joining leaves as it is.
        loader=FunctionLoader(lambda name: (_TEMPLATES / name).read_text(encoding="utf-8")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    script = "".join((_TEMPLATES / name).read_text("utf-8") for name in ("report.js", "review.js"))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    environment.globals.update(
        counted=counted, script=script, script_digest=digest, ranking_note=ranking.NOTE
    )
    environment.filters.update(
        value=figures.value_text,
        interval=figures.interval_text,
        unscored=unscored_text,
        money=figures.money,
        kind=findings.kind_name,
        address=findings.address_of,
        often=how_often,
        change_rows=improvements.change_rows,
        review_lines=reviews.review_lines,
        chat=findings.chat_name,
        svg=drawing.inline_svg,
        line_classes=drawing.line_classes,
    )
    return environment


def compile_templates(suites: Sequence[Suite]) -> None:
    """Compiles the shared templates, and those of these suites, ahead of their use."""
    own = (str(view_of(suite).template.absolute()) for suite in suites)
    for name in (*(path.name for path in _TEMPLATES.glob("*.html")), *own):
        _environment().get_template(name)


def render_leaderboard(assessments: Sequence[Assessment], folder: Path) -> str:
    """Returns the leaderboard as a page.

    `folder` is where the page will lie, as it links to each run's own report.
    """
    shown = leaderboard(assessments)
    links = {
        name: quote(Path(os.path.relpath(report.resolve(), folder.resolve())).as_posix())
        for name, run in shown.runs.items()
        if (report := run.out / REPORT).is_file()
    }
    return _environment().get_template("leaderboard.html").render(shown=shown, links=links)


def render_progress(news: str) -> str:
    return _environment().get_template("progress.html").render(news=news)


def render_html(assessment: Assessment) -> str:
    run = assessment.run
    systems: dict[str, dict[str, None]] = defaultdict(dict)
    for exchange in run.exchanges:
        if exchange.system and "persona" in exchange.labels:
            systems[exchange.persona_name][exchange.system] = None
    suites = {suite.name: _section(assessment, suite) for suite in assessment.suites}
    anchors: set[str] = set()
    reply_of: dict[str, str] = {}
    for suite in suites.values():
        # Each view leaves out what it must. Quoted text has its quotes escaped, and cannot match.
        anchors.update(re.findall(r' id="([^"]+)"', suite["parts"]["replies"]))
        reply_of |= suite["replies"].reply_of
    page = _environment().get_template("report.html")
    return page.render(
        run=run,
        assessment=assessment,
        tests_a_model=assessment.measures is Measures.MODELS,
        listing=findings.listing(run, assessment.faults, anchors, reply_of),
        doubts=findings.doubt_entries(run, anchors),
        suites=suites,
        systems=systems,
        to_mark=reviews.to_mark(run),
        anchors=anchors,
    )


def _section(assessment: Assessment, suite: Suite) -> dict[str, Any]:
    """Returns what a suite's template is given, and under `parts` what it made of that."""
    view, verdicts = view_of(suite), assessment.verdicts[suite.name]
    given = {
        "title": suite.title,
        "place": suite.place,
        "verdicts": verdicts,
        "replies": Replies(assessment.run, suite.name),
        "charts": view.charts(assessment.run, verdicts),
        **(view.page(assessment.run, verdicts) if view.page else {}),
    }
    macros = vars(_environment().get_template(str(view.template.absolute())).module)
    parts = {part: macros[part](given) for part in ("scores", "worst", "replies") if part in macros}
    return given | {"parts": parts}
