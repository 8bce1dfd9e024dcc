"""One offline page. It holds no script, and its policy forbids every request."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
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


def _breakdown(scores: Sequence[Score]) -> dict[str, list[Score]]:
    """Per metric, the rows that split a run, less those which repeat a broader row."""
    finest = [score.labels for score in scores if score.metric == "acc_atom"]
    finest = [labels for labels in finest if {"persona", "trait", "task"} <= set(labels)]
    covers: dict[tuple[tuple[str, str], ...], tuple[int, ...]] = {}
    rows: dict[str, dict[object, Score]] = defaultdict(dict)
    for score in scores:
        if set(score.labels) <= {"model", "judge"}:
            continue
        key = tuple(score.labels.items())
        if key not in covers:
            wanted = score.labels.items()
            covers[key] = tuple(i for i, labels in enumerate(finest) if wanted <= labels.items())
        earlier = rows[score.metric].get(covers[key])
        if earlier is None or len(score.labels) > len(earlier.labels):
            rows[score.metric][covers[key]] = score
    return {metric: list(found.values()) for metric, found in rows.items() if len(found) > 1}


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
    scores = figures.scores(run, "atomic")
    exchanges = {exchange.id: exchange for exchange in run.exchanges}
    return environment.get_template("report.html").render(
        run=run,
        verdicts=verdicts(run),
        breakdown=_breakdown(scores),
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
