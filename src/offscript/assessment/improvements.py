"""The answer that a run of `offscript improve` opens with."""

from collections.abc import Mapping
from typing import Any

from offscript.assessment.answers import Answer
from offscript.phrases import counted
from offscript.suites.registry import suite_named
from offscript.suites.verdict import Tone

_QUESTION = "Is there a better persona?"


def answer_on(improvement: Mapping[str, Any]) -> Answer:
    if improvement["confirmed"]:
        failures = improvement["failures"]
        details = [
            f"On {failures['of']:,} new questions, its failures fell from "
            f"{failures['before']:,} to {failures['after']:,}.",
            _gain(improvement["gain"]),
        ]
        return Answer(_QUESTION, Tone.GOOD, "Yes, and a fresh test confirms it.", details)
    reason = improvement["reason"]
    tried = sum(each["failures"] is not None for each in improvement["tried"])
    if "changes" not in improvement:
        details = [f"{reason[:1].upper()}{reason[1:]}."]
    else:
        details = [f"The best edit was refused, as {reason}."]
        details += [_gain(improvement["gain"])] if improvement["gain"] else []
    details += [f"{counted(tried, 'edit')} had a try, and no file was written."]
    return Answer(_QUESTION, Tone.UNKNOWN, "None was confirmed.", details)


def _gain(change: Mapping[str, Any]) -> str:
    title = suite_named(change["suite"]).metrics[change["metric"]].title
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
