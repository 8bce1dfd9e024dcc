"""A comparison in words, for the terminal and for Markdown alike."""

from offscript import content
from offscript.runs.comparison import Change, Comparison

HEADINGS = ("Metric", "Before", "After", "Change", "Could detect", "Verdict")
NOTE = (
    "Intervals are corrected for the number of metrics. Only those marked * decide the outcome. "
    "“Could detect” is the least true change that would be called four times in five."
)


def headline(comparison: Comparison) -> tuple[str, str]:
    """Its tone, and its text."""

    def named(changes: list[Change]) -> str:
        return ", ".join(dict.fromkeys(f"{each.metric} in {each.suite}" for each in changes))

    if comparison.regressions:
        return "bad", f"Worse: {named(comparison.regressions)}."
    if comparison.unmeasured:
        return "bad", f"Too much of {', '.join(comparison.unmeasured)} is now unscored to tell."
    if gains := [each for each in comparison.results if each.primary and each.verdict == "better"]:
        return "good", f"Better: {named(gains)}. Nothing is clearly worse."
    return "unknown", "No clear change."


def rows(comparison: Comparison) -> list[tuple[str, ...]]:
    labels = {entry for each in comparison.results for entry in each.labels.items()}
    varying = {name for name, _ in labels if sum(other == name for other, _ in labels) > 1}
    return [_row(each, varying) for each in comparison.results]


def _row(change: Change, varying: set[str]) -> tuple[str, ...]:
    percent = content.load("metrics")[change.metric].get("percent")

    def number(value: float | None, sign: str = "", unit: str = "%") -> str:
        if value is None:
            return "–"
        text = f"{value * 100:{sign}z.1f}{unit}" if percent else f"{value:{sign}z.2f}"
        return text.replace("-", "−")

    which = [value for name, value in change.labels.items() if name in varying]
    name = " ".join([change.suite, change.metric + "*" * change.primary, *which])
    span = f" ({number(change.low, '+', '')} to {number(change.high, '+', '')})"
    difference = number(change.value, "+", "") + span * (change.low is not None)
    figures = (number(change.before), number(change.after), difference)
    verdict = "not tested" if change.low is None else change.verdict
    return (name, *figures, number(change.detectable, unit=""), verdict)
