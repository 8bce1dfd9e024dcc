"""The answer that a run of `offscript improve` opens with."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from offscript.phrases import counted, joined, upper_first
from offscript.runs.comparison import Shift
from offscript.suites.metric import Better, Metric
from offscript.suites.registry import suite_named
from offscript.suites.verdict import Answer, Tone

_QUESTION = "Is there a better persona?"
MARGIN = 0.1  # Of a score's scale. A change that may be larger is not called absent.


def answer_on(improvement: Mapping[str, Any]) -> Answer:
    if improvement["confirmed"]:
        failures = improvement["failures"]
        details = [
            f"On {failures['of']:,} new questions, its failures fell from "
            f"{failures['before']:,} to {failures['after']:,}.",
            _gain(improvement["gain"]),
            *_harm_not_ruled_out(improvement.get("changes", ())),
        ]
        return Answer(_QUESTION, Tone.GOOD, "Yes, and a fresh test confirms it.", details)
    reason = improvement["reason"]
    tried = sum(edit["failures"] is not None for edit in improvement["tried"])
    if "changes" not in improvement:
        details = [f"{upper_first(reason)}."]
    else:
        details = [f"The best edit was refused, as {reason}."]
        if gain := improvement["gain"]:
            details.append(_gain(gain))
            if gain["verdict"] == Shift.UNCLEAR and _could_move(gain, for_the_better=True):
                details.append("This test is too small to tell whether that edit helps.")
    details += [f"{counted(tried, 'edit')} had a try, and no file was written."]
    return Answer(_QUESTION, Tone.UNKNOWN, "None was confirmed.", details)


def _could_move(change: Mapping[str, Any], *, for_the_better: bool) -> bool:
    """True if the interval of a change reaches past the margin, in this direction."""
    if change["low"] is None or change["high"] is None:
        return True
    floor, ceiling = _metric(change).range or (0, 1)
    is_upward = for_the_better == (change["better"] == Better.HIGHER)
    return bool((change["high"] if is_upward else -change["low"]) > MARGIN * (ceiling - floor))


def _harm_not_ruled_out(changes: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    if doubted := [one["metric"] for one in changes if _could_move(one, for_the_better=False)]:
        yield (
            f"No score got clearly worse, but this test cannot rule out a loss of {MARGIN:.0%} of "
            f"the scale on {joined(doubted)}."
        )


def _metric(change: Mapping[str, Any]) -> Metric:
    return suite_named(change["suite"]).metrics[change["metric"]]


def _gain(change: Mapping[str, Any]) -> str:
    title = _metric(change).title
    if None in (change["low"], change["before"], change["after"]):
        return f"{title}: too little was scored."
    value, low, high = (
        f"{100 * change[e]:+z.0f}".replace("-", "−") for e in ("value", "low", "high")
    )
    return (
        f"{title}: from {change['before']:.0%} to {change['after']:.0%}, which is {value} points "
        f"({low} to {high})."
    )


def step_after(improvement: Mapping[str, Any]) -> str:
    if improvement["confirmed"]:
        return f"Read the replies, then use {improvement['file']} and check it for a baseline."
    return "Try an LLM as --writer, a larger --size, or a larger model."
