"""Result rows, gathered with their controls and written out for people."""

from dataclasses import dataclass
from itertools import count
from typing import Any

from offscript import content
from offscript.runs import Labels, Result, Run


@dataclass(frozen=True)
class Score:
    """One metric of one group: with the persona, without it, and the difference."""

    metric: str
    labels: Labels
    persona: Result
    control: Result | None
    effect: Result | None

    @property
    def about(self) -> dict[str, Any]:
        return _about(self.metric)

    @property
    def unscored(self) -> str:
        """The persona's count with its reasons, and the control's after it."""
        sides = [side for side in (self.persona, self.control) if side]
        return " / ".join(map(unscored_text, sides))


def _about(metric: str) -> dict[str, Any]:
    if metric.startswith("corr_"):
        names = metric.removeprefix("corr_").replace("_atom_", "_atom with ")
        return {"name": names, "help": "Pearson's r.", "range": [-1, 1]}
    return dict(content.load("metrics")[metric.removesuffix("_gap")])


def unscored_text(result: Result) -> str:
    found = result.unscored_reasons
    if len(found) == 1:
        return f"{result.unscored} {next(iter(found)).replace('_', ' ')}"
    listed = ", ".join(f"{n} {reason.replace('_', ' ')}" for reason, n in found.items())
    return f"{result.unscored} ({listed})" if found else "0"


def scores(run: Run, suite: str) -> list[Score]:
    sides: dict[tuple[str, tuple[tuple[str, str], ...]], dict[str, Result]] = {}
    for result in run.results:
        if result.suite == suite:
            labels = tuple(entry for entry in result.labels.items() if entry[0] != "condition")
            sides.setdefault((result.metric, labels), {})[result.labels["condition"]] = result
    return [
        Score(metric, dict(labels), side["persona"], side.get("no_persona"), side.get("effect"))
        for (metric, labels), side in sides.items()
        if "persona" in side
    ]


def _places(least: int, pairs: list[tuple[float, float]]) -> int:
    """The fewest decimals that tell each pair apart, unless it differs by next to nothing."""
    apart = [(one, other) for one, other in pairs if abs(one - other) > 10 ** -(least + 4)]
    return next(n for n in count(least) if all(round(a, n) != round(b, n) for a, b in apart))


def _number(value: float, result: Result, *, bound: bool = False) -> str:
    signed = result.labels["condition"] == "effect" or result.metric.endswith(
        ("_gap", "_effect", "_drift")
    )
    sign = "+" if signed else ""
    percent = _about(result.metric).get("percent")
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
    if not _about(result.metric).get("percent"):
        return number
    if result.labels["condition"] == "effect" or result.metric == "probe_drift":
        return f"{number} point{'s' * (number[1:] != '1')}"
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
