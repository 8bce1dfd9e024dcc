"""One offline page. It holds no script, and its policy forbids every request."""

from collections import defaultdict
from itertools import filterfalse
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from offscript.reporting import figures
from offscript.reporting.calibration import judge_notes
from offscript.reporting.verdicts import gate_lines
from offscript.reporting.views import QUICK_NOTE, views
from offscript.runs import Exchange, Labels, Run, Unit

MOST_REPLIES_UNFOLDED = 100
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


def render_html(run: Run) -> str:
    units: dict[str, dict[str, list[Unit]]] = defaultdict(lambda: defaultdict(list))
    for unit in filterfalse(_in_chat, run.units):
        units[unit.exchange][unit.labels.get("judge", "")].append(unit)
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["units"] = units
    environment.filters.update(
        value=figures.value_text,
        interval=figures.interval_text,
        unscored=figures.unscored_text,
        money=figures.money,
    )
    systems: dict[str, dict[str, None]] = defaultdict(dict)
    for exchange in run.exchanges:
        if exchange.system and "persona" in exchange.labels:
            systems[exchange.labels["persona"]][exchange.system] = None
    suites = []
    for view in views(run):
        verdicts = view.verdicts(run)
        suites.append(
            {
                "title": view.TITLE,
                "show": environment.get_template(f"{view.SUITE}.html").module,
                "verdicts": verdicts,
                "replies": _Replies(run, view.SUITE),
                **view.page(run, verdicts),
            }
        )
    return environment.get_template("report.html").render(
        run=run,
        gates=list(gate_lines(run)),
        judge_notes=list(judge_notes(run)),
        suites=suites,
        systems=systems,
        quick_note=QUICK_NOTE,
    )
