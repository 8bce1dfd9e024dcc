"""Offline pages. Their policy forbids every request, and every script but our own."""

import base64
import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import filterfalse
from pathlib import Path
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from offscript.reporting import figures, findings, ranking
from offscript.reporting.answers import overview
from offscript.reporting.calibration import judge_notes
from offscript.reporting.leaderboard import leaderboard
from offscript.reporting.verdicts import gate_lines
from offscript.reporting.views import verdicts_by_suite, views
from offscript.runs import Exchange, Labels, Run, Unit
from offscript.runs.folder import REPORT

MOST_REPLIES_UNFOLDED = 100
_TEMPLATES = Path(__file__).parent / "templates"
_GROUPED_BY = ("model", "persona", "trait", "level", "task", "method", "asset")


def _in_chat(record: Exchange | Unit) -> bool:
    """Chats may be too many to hold. `excerpts` picks those that the page shows."""
    return "conversation" in record.labels


class _Replies:
    """One suite's replies, in the groups that the page lists and that its figures link to."""

    def __init__(self, run: Run, suite: str) -> None:
        self._suite = suite
        self.by_id: dict[str, Exchange] = {}
        groups: dict[tuple[tuple[str, str], ...], dict[str, list[Exchange]]] = {}
        for each in (exchange for exchange in run.exchanges if exchange.suite == suite):
            key = tuple((name, each.labels[name]) for name in _GROUPED_BY if name in each.labels)
            prompts = groups.setdefault(key, {})
            if not _in_chat(each):
                self.by_id[each.id] = each
                prompts.setdefault(each.prompt, []).append(each)
        self.unfolded = len(self.by_id) <= MOST_REPLIES_UNFOLDED
        self.groups = [(dict(key), prompts) for key, prompts in groups.items()]
        self._varying = [
            name for name in ("model", "persona") if len({g.get(name) for g, _ in self.groups}) > 1
        ]

    def anchor(self, labels: Labels, metric: str = "", *, exactly: bool = False) -> str:
        """The first group behind a figure. A metric may be the name of a task."""
        wanted = {entry for entry in labels.items() if entry[0] in _GROUPED_BY}
        behind = [n for n, (group, _) in enumerate(self.groups) if wanted <= group.items()]
        behind = [n for n in behind if not exactly or len(self.groups[n][0]) == len(wanted)]
        number = next((n for n in behind if self.groups[n][0].get("task") == metric), behind[0])
        return self.name(number)

    def name(self, group: int) -> str:
        return f"{self._suite}-{group}"

    def title(self, labels: Labels) -> str:
        target = " ".join(labels[name] for name in ("level", "trait") if name in labels)
        parts = [*(labels.get(name) for name in self._varying), target]
        parts += [
            *(labels.get(name, "").replace("_", " ") for name in ("task", "kind")),
            None if "conversation" in labels else labels.get("pressure", "").replace("_", " "),
            f"turn {labels['turn']}" if "turn" in labels and "conversation" not in labels else None,
            labels.get("judge"),
            labels.get("versus"),
        ]
        return " · ".join(dict.fromkeys(filter(None, parts))) or "All"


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
    units: dict[str, dict[str, list[Unit]]] = defaultdict(lambda: defaultdict(list))
    for unit in filterfalse(_in_chat, run.units):
        units[unit.exchange][unit.labels.get("judge", "")].append(unit)
    environment = _environment()
    environment.globals["units"] = units
    systems: dict[str, dict[str, None]] = defaultdict(dict)
    for exchange in run.exchanges:
        if exchange.system and "persona" in exchange.labels:
            systems[exchange.labels["persona"]][exchange.system] = None
    verdicts, suites = verdicts_by_suite(run), {}
    anchors: set[str] = set()
    for view in views(run):
        macros = vars(environment.get_template(f"{view.SUITE}.html").module)
        suite = {
            "title": view.TITLE,
            "verdicts": verdicts[view.SUITE],
            "replies": _Replies(run, view.SUITE),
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
        judge_notes=list(judge_notes(run)),
        suites=suites,
        systems=systems,
    )
