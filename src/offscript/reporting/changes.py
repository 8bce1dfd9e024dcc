"""A comparison in words, for the terminal and for Markdown alike."""

from collections.abc import Iterator

from offscript.phrases import joined
from offscript.runs.comparison import Change, Comparison, Shift
from offscript.suites.metric import STEPS_OUT
from offscript.suites.registry import suite_named
from offscript.suites.verdict import Tone

HEADINGS = ("Metric", "Before", "After", "Change", "Could detect", "Verdict")
NOTE = (
    "Intervals are corrected for the number of metrics. Only the metrics marked * decide the "
    "outcome. “Could detect” is the smallest real change that these runs would find 80% of the "
    "time."
)


def headline(comparison: Comparison) -> tuple[Tone, str]:
    """Returns the tone and the text of a comparison's first line."""

    def named(changes: list[Change]) -> str:
        return ", ".join(dict.fromkeys(f"{change.metric} in {change.suite}" for change in changes))

    if comparison.regressions:
        return Tone.BAD, f"Worse: {named(comparison.regressions)}."
    if comparison.ruined:
        return Tone.BAD, f"Worse: {'; '.join(comparison.ruined)}."
    if comparison.unmeasured:
        suites = ", ".join(comparison.unmeasured)
        return Tone.BAD, f"Cannot say: too little of {suites} was scored in the later run."
    if gains := [c for c in comparison.results if c.primary and c.verdict is Shift.BETTER]:
        return Tone.GOOD, f"Better: {named(gains)}. Nothing is clearly worse."
    return Tone.UNKNOWN, " ".join(["No clear change.", *_could_miss(comparison)])


def _could_miss(comparison: Comparison) -> Iterator[str]:
    """Yields how large a change could have gone unseen, so that nobody reads "no change"."""
    limits = []
    for change in comparison.results:
        about = suite_named(change.suite).metrics.get(change.metric)
        if change.primary and about:
            size = "any size"
            if least := change.detectable:
                size = f"under {100 * least:.1f} points" if about.is_share else f"under {least:.2f}"
            limits.append(f"of {size} in {change.metric}")
    if limits:
        yield f"These runs could miss a change {joined(list(dict.fromkeys(limits)))}."


def rows(comparison: Comparison) -> list[tuple[str, ...]]:
    labels = {entry for change in comparison.results for entry in change.labels.items()}
    varying = {name for name, _ in labels if sum(other == name for other, _ in labels) > 1}
    return [row_of(change, varying) for change in comparison.results]


def row_of(change: Change, varying: set[str]) -> tuple[str, ...]:
    percent = suite_named(change.suite).metrics.get(change.metric, STEPS_OUT).is_share

    def number(value: float | None, sign: str = "", unit: str = "%") -> str:
        if value is None:
            return "–"
        text = f"{value * 100:{sign}z.1f}{unit}" if percent else f"{value:{sign}z.2f}"
        return text.replace("-", "−")

    which = [value for name, value in change.labels.items() if name in varying]
    name = " ".join(
        [change.suite, f"{change.metric}*" if change.primary else change.metric, *which]
    )
    difference = number(change.value, "+", "")
    if change.low is not None:
        difference += f" ({number(change.low, '+', '')} to {number(change.high, '+', '')})"
    figures = (number(change.before), number(change.after), difference)
    verdict = "not tested" if change.low is None and change.p is None else change.verdict
    return (name, *figures, number(change.detectable, unit=""), verdict)
