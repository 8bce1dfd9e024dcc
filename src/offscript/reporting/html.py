"""Offline pages. Their policy forbids every request, and every script but our own."""

import base64
import hashlib
import os
import re
import shlex
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, FunctionLoader, StrictUndefined

from offscript.assessment import Assessment, ranking
from offscript.assessment.leaderboard import leaderboard
from offscript.models.calls import digest
from offscript.phrases import counted, how_often
from offscript.reporting import drawing, findings, improvements, reviews
from offscript.runs import Run
from offscript.runs.folder import REPORT
from offscript.suites.base import Measures, Suite
from offscript.suites.conversations.links import broken_rules, rule_anchor
from offscript.suites.verdict import unscored_text
from offscript.suites.views import figures
from offscript.suites.views.commands import folder_of
from offscript.suites.views.plain import view_of
from offscript.suites.views.replies import Replies

_TEMPLATES = Path(__file__).parent / "templates"
_SCRIPTS = ("tables.js", "report.js", "marks.js", "findings.js", "review.js", "runs.js")


class _Environment(Environment):
    def join_path(self, template: str, parent: str) -> str:
        """Lets a suite's template import those of its own folder, as well as the shared ones."""
        beside = Path(parent).with_name(template)
        return str(beside) if beside.is_absolute() and beside.is_file() else template


@cache
def _script() -> str:
    return "".join((_TEMPLATES / name).read_text("utf-8") for name in _SCRIPTS)


def policy() -> str:
    """Returns the Content-Security-Policy of a page."""
    hashed = base64.b64encode(hashlib.sha256(_script().encode()).digest()).decode()
    return (
        f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{hashed}'; "
        "base-uri 'none'; form-action 'none'"
    )


def edition_of(run: Run) -> str:
    """Returns what a stored report must be stamped with, to be that of this run as it is now."""
    run = run.unmasked or run
    return digest([_design(), run.of_results, run.usage, run.gates, run.warnings])[:16]


@cache
def _design() -> str:
    return digest([path.read_text("utf-8") for path in sorted(_TEMPLATES.iterdir())])


@cache  # It keeps the templates compiled.
def environment() -> Environment:
    made = _Environment(
        # A suite's template is named by its whole path, which joining leaves as it is.
        loader=FunctionLoader(lambda name: (_TEMPLATES / name).read_text(encoding="utf-8")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.globals.update(
        counted=counted, script=_script(), policy=policy(), ranking_note=ranking.NOTE
    )
    made.filters.update(
        value=figures.value_text,
        interval=figures.interval_text,
        unscored=unscored_text,
        money=figures.money,
        kind=findings.kind_name,
        address=findings.address_of,
        often=how_often,
        change_rows=improvements.change_rows,
        review_lines=reviews.review_lines,
        marks=reviews.marks_on_page,
        chat=findings.chat_name,
        fault_key=findings.fault_key,
        counts_by_judge=lambda fault: {judge or "": n for judge, n in fault.by_judge.items()},
        folder=lambda run: shlex.quote(str(folder_of(run))),
        rule_anchor=rule_anchor,
        svg=drawing.inline_svg,
        line_classes=drawing.line_classes,
    )
    return made


def compile_templates(suites: Sequence[Suite]) -> None:
    """Compiles the shared templates, and those of these suites, ahead of their use."""
    own = (str(view_of(suite).template.absolute()) for suite in suites)
    for name in (*(path.name for path in _TEMPLATES.glob("*.html")), *own):
        environment().get_template(name)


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
    return environment().get_template("leaderboard.html").render(shown=shown, links=links)


def render_progress(news: str) -> str:
    return environment().get_template("progress.html").render(news=news)


def render_html(assessment: Assessment) -> str:
    run = assessment.run
    systems: dict[str, dict[str, None]] = defaultdict(dict)
    has_chats = False
    for exchange in run.exchanges:
        has_chats |= exchange.in_chat
        if exchange.system and "persona" in exchange.labels:
            systems[exchange.persona_name][exchange.system] = None
    suites = {suite.name: section(assessment, suite, run) for suite in assessment.suites}
    anchors: set[str] = set()
    reply_of: dict[str, str] = {}
    for suite in suites.values():
        # Each view leaves out what it must. Quoted text has its quotes escaped, and cannot match.
        anchors.update(re.findall(r' id="([^"]+)"', suite["parts"]["replies"]))
        reply_of |= suite["replies"].reply_of
    to_mark = reviews.to_mark(run)
    lister = findings.Lister(run, reply_of, anchors, to_mark["ids"])
    listing = lister.findings(assessment.faults, findings.MOST_LISTED)
    doubts = lister.doubts(findings.MOST_DOUBTS_LISTED)
    page = environment().get_template("report.html")
    return page.render(
        run=run,
        assessment=assessment,
        tests_a_model=assessment.measures is Measures.MODELS,
        edition=edition_of(run),
        listing=listing,
        doubts=doubts,
        prompts=lister.add_replies([*listing.entries, *doubts.entries], run.exchanges),
        rules=dict.fromkeys(row.labels["rule"] for row in broken_rules(run)),
        has_chats=has_chats,
        has_review=assessment.measures is not Measures.JUDGES
        and bool(to_mark["ids"] or run.review or listing.entries or doubts.entries),
        suites=suites,
        systems=systems,
        to_mark=to_mark,
        anchors=anchors,
    )


def suite_basics(suite: Suite, run: Run) -> dict[str, Any]:
    """Returns what a list of findings needs to know of a suite."""
    return {
        "title": suite.title,
        "place": suite.place,
        "is_markable": suite.measures is not Measures.JUDGES,
        "replies": Replies(run, suite.name),
    }


def section(
    assessment: Assessment,
    suite: Suite,
    run: Run,
    parts: Sequence[str] = ("scores", "worst", "replies"),
) -> dict[str, Any]:
    """Returns what a suite's template is given, and under `parts` what it made of that.

    `run` is the assessed one, or else a copy of it that has only some of its chats.
    """
    view, verdicts = view_of(suite), assessment.verdicts[suite.name]
    given = {
        **suite_basics(suite, run),
        "verdicts": verdicts,
        "charts": view.charts(run, verdicts),
        **(view.page(run, verdicts) if view.page else {}),
    }
    macros = vars(environment().get_template(str(view.template.absolute())).module)
    return given | {"parts": {part: macros[part](given) for part in parts if part in macros}}
