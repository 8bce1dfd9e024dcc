"""One offline page. It holds no script, and its policy forbids every request."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from offscript.inputs import level_of
from offscript.judges import rating_words
from offscript.report import figures
from offscript.report.figures import Score
from offscript.report.verdicts import verdicts, worst
from offscript.runs import Exchange, Labels, Run, Unit

WORST_SHOWN = 12
MOST_REPLIES_UNFOLDED = 100
_GROUPED_BY = ("model", "persona", "trait", "level", "task")


@dataclass(frozen=True)
class Piece:
    """A stretch of a reply. Between sentences it has no unit."""

    text: str
    unit: Unit | None = None
    fit: str = ""
    badge: str = ""
    note: str = ""


def _marked(text: str, unit: Unit) -> Piece:
    if unit.reason == "no_signal":
        return Piece(text, unit, "silent", "·", "shows nothing about this trait")
    if unit.value is None:
        reason = str(unit.reason).replace("_", " ")
        said = unit.detail.get("verdict")
        note = unit.detail.get("message", "not scored") + (
            f". The judge said: {said}" if said else ""
        )
        return Piece(text, unit, "unscored", f"? {reason}", note)
    rating, level = int(unit.value), unit.labels.get("level")
    note = rating_words(unit.labels["trait"], rating)
    if level is None:
        return Piece(text, unit, "rated", str(rating), note)
    if level_of(rating) == level:
        return Piece(text, unit, "fits", f"✓ {rating}", note)
    opposite = {level, level_of(rating)} == {"low", "high"} or rating in (1, 5)
    return Piece(
        text, unit, "breaks" if opposite else "strays", f"{'✗' if opposite else '≈'} {rating}", note
    )


def _pieces(exchange: Exchange, units: Sequence[Unit]) -> Iterator[Piece]:
    done = 0
    for unit in units:
        start, end = unit.start or 0, len(exchange.text) if unit.end is None else unit.end
        if start > done:
            yield Piece(exchange.text[done:start])
        yield _marked(exchange.text[start:end], unit)
        done = end
    if rest := exchange.text[done:]:
        yield Piece(rest)


def _breakdown(scores: Sequence[Score], shown: Sequence[Labels]) -> dict[str, list[Score]]:
    """Per metric, the rows that split a run, less those which repeat another row."""
    finest = [score.labels for score in scores if score.metric == "acc_atom"]
    finest = [labels for labels in finest if {"persona", "trait", "task"} <= set(labels)]

    @cache
    def covered(*labels: tuple[str, str]) -> frozenset[int]:
        return frozenset(i for i, cell in enumerate(finest) if set(labels) <= cell.items())

    repeats = {covered(*labels.items()) for labels in shown}
    rows: dict[str, dict[frozenset[int], Score]] = defaultdict(dict)
    for score in scores:
        cells = covered(*score.labels.items())
        if cells not in repeats and set(score.labels) - {"model", "judge"}:
            rows[score.metric][cells] = score  # The last to come has the most labels.
    return {metric: list(found.values()) for metric, found in rows.items()}


def render_html(run: Run) -> str:
    units: dict[str, dict[str, list[Unit]]] = defaultdict(lambda: defaultdict(list))
    for unit in run.units:
        units[unit.exchange][unit.labels.get("judge", "")].append(unit)
    groups: dict[tuple[tuple[str, str], ...], dict[str, list[Exchange]]] = {}
    for exchange in run.exchanges:
        key = tuple(
            (name, exchange.labels[name]) for name in _GROUPED_BY if name in exchange.labels
        )
        groups.setdefault(key, {}).setdefault(exchange.prompt, []).append(exchange)
    numbers = {key: number for number, key in enumerate(groups)}
    several = {name for name in ("model", "persona") if len({dict(k)[name] for k in groups}) > 1}

    def anchor(labels: Labels) -> str:
        """The first group of replies behind a figure."""
        wanted = {entry for entry in labels.items() if entry[0] in _GROUPED_BY}
        return next(f"group-{number}" for key, number in numbers.items() if wanted <= set(key))

    def title(labels: Labels) -> str:
        target = " ".join(labels[name] for name in ("level", "trait") if name in labels)
        parts = [labels[name] for name in ("model", "persona") if name in several & set(labels)]
        parts += [target, labels.get("task", ""), labels.get("judge", "")]
        return " · ".join(dict.fromkeys(filter(None, parts))) or "All"

    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(anchor=anchor, title=title, pieces=_pieces)
    environment.filters.update(
        value=figures.value_text, interval=figures.interval_text, money=figures.money
    )
    scores, found = figures.scores(run, "atomic"), verdicts(run)
    exchanges = {exchange.id: exchange for exchange in run.exchanges}
    return environment.get_template("report.html").render(
        run=run,
        verdicts=found,
        breakdown=_breakdown(scores, [verdict.labels for verdict in found]),
        correlations=[
            score
            for score in scores
            if score.metric.startswith("corr_")
            and len({dict(key)["persona"] for key in groups}) > 4
        ],
        worst=[(each, exchanges[each.unit.split("-")[0]]) for each in worst(run, WORST_SHOWN)],
        groups=[(dict(key), prompts) for key, prompts in groups.items()],
        units=units,
        unfolded=len(run.exchanges) <= MOST_REPLIES_UNFOLDED,
    )
