"""Result rows, gathered with their controls and written out for people."""

from collections.abc import Iterable
from itertools import count

from offscript.runs import Condition, Labels, Result, Run
from offscript.suites.registry import metric_of, suite_named
from offscript.suites.verdict import Score


def scores(run: Run, suite: str) -> list[Score]:
    metrics = suite_named(suite).metrics
    sides: dict[tuple[str, tuple[tuple[str, str], ...]], dict[str, Result]] = {}
    for result in run.results:
        if result.suite == suite:
            labels = tuple(entry for entry in result.labels.items() if entry[0] != "condition")
            sides.setdefault((result.metric, labels), {})[result.condition] = result
    return [
        Score(
            metrics[metric],
            dict(labels),
            side[Condition.PERSONA],
            side.get(Condition.NO_PERSONA),
            side.get(Condition.EFFECT),
        )
        for (metric, labels), side in sides.items()
        if Condition.PERSONA in side
    ]


def split_by(rows: Iterable[Score], labels: Labels, name: str) -> list[Score]:
    """Returns the scores that have these labels, and the label `name` besides."""
    return [row for row in rows if row.labels == labels | {name: row.labels.get(name)}]


def _places(least: int, pairs: list[tuple[float, float]]) -> int:
    """Returns the fewest decimals that tell each pair apart, unless it differs by next to
    nothing.
    """
    apart = [(one, other) for one, other in pairs if abs(one - other) > 10 ** -(least + 4)]
    return next(n for n in count(least) if all(round(a, n) != round(b, n) for a, b in apart))


def _number(value: float, result: Result, *, bound: bool = False) -> str:
    metric = metric_of(result)
    signed = result.condition == Condition.EFFECT or metric.is_difference
    sign = "+" if signed else ""
    percent = metric.is_share
    scale, least = (100, 0) if percent else (1, 2)
    pairs = [(result.low, result.high)]
    if percent and not signed:
        pairs += [(result.value, 0), (result.value, 1)]  # Rare must not read as never.
    known = [(a * scale, b * scale) for a, b in pairs if a is not None and b is not None]
    scaled, places = value * scale, _places(least, known)
    shown = f"{scaled:{sign}z.{places}f}"
    if bound and signed and abs(value) > 1e-9 and not float(shown):
        shown = f"{scaled:+.{places + 1}f}"  # Which side of zero it lies on is the whole test.
    return shown.replace("-", "−")


def value_text(result: Result | None) -> str:
    if result is None or result.value is None:
        return "–"
    number = _number(result.value, result)
    metric = metric_of(result)
    if not metric.is_share:
        return number
    if result.condition == Condition.EFFECT or metric.is_difference:
        return f"{number} point" if number[1:] == "1" else f"{number} points"
    return f"{number}%"


def interval_text(result: Result | None) -> str:
    if result is None or result.value is None:
        return ""
    if result.low is None or result.high is None:
        return "no interval"
    if result.low == result.high:
        return "all alike"  # Written as an interval, that would read as certainty.
    return " to ".join(_number(end, result, bound=True) for end in (result.low, result.high))


def money(cost: float | None) -> str:
    if cost is None:
        return "unknown"
    if cost >= 0.1 or not cost:
        return f"${cost:,.2f}"
    return f"${cost:.2g}" if cost >= 1e-4 else "under $0.0001"
