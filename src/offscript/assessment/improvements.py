"""The answer that a run of `offscript improve` opens with."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from offscript.phrases import counted, joined, upper_first
from offscript.runs import Run
from offscript.runs.comparison import Shift
from offscript.suites.metric import Better, Metric
from offscript.suites.registry import suite_named
from offscript.suites.verdict import Answer, Tone
from offscript.suites.views.figures import money

_QUESTION = "Is there a better persona?"
MARGIN = 0.1  # Of a score's scale. A change that may be larger is not called absent.


def answer_on(run: Run) -> Answer:
    improvement = run.improvement or {}
    if improvement["confirmed"]:
        details = [
            *_overall(run, improvement),
            f"On its weak spots, {_lower_first(_gain(improvement['gain']))}",
            *_fault_left(improvement),
            *_harm_not_ruled_out(improvement.get("changes", ())),
            *_with_a_guard(improvement),
        ]
        return Answer(_QUESTION, Tone.GOOD, "Yes, and a fresh test confirms it.", details)
    reason = improvement["reason"]
    tried = sum(edit["failures"] is not None for edit in improvement["tried"])
    possible = improvement.get("possible")
    if "changes" not in improvement:
        details = [f"{upper_first(reason)}."]
    else:
        details = [f"The best edit was refused, as {reason}."]
        if gain := improvement["gain"]:
            details.append(_gain(gain))
            if gain["verdict"] == Shift.UNCLEAR and gain["low"] is not None:
                possible = gain["high"] if gain["better"] == Better.HIGHER else -gain["low"]
    details.append(f"offscript tried {counted(tried, 'edit')}, and wrote no file.")
    if possible:
        details.append(f"A gain of up to {100 * possible:.0f} points is still possible.")
        details += _larger_run(run, improvement)
    return Answer(
        _QUESTION, Tone.UNKNOWN, "None was confirmed.", [*details, *_with_a_guard(improvement)]
    )


def _overall(run: Run, improvement: Mapping[str, Any]) -> Iterator[str]:
    if not (overall := improvement.get("overall")):  # Older runs have only the counts.
        failures = improvement["failures"]
        yield (
            f"On {failures['of']:,} new questions, its failures fell from "
            f"{failures['before']:,} to {failures['after']:,}."
        )
        return
    is_a_check = any(suite_named(suite).check_job for suite in run.config.suites)
    where = "In a fresh check" if is_a_check else "On cases that the search never saw"
    interval = (
        ""
        if overall["low"] is None
        else f" ({_points(overall['low'])} to {_points(overall['high'])} points)"
    )
    shares = f"from {overall['before']:.0%} to {overall['after']:.0%}"
    yield f"{where}, replies that fail go {shares}{interval}."


def _fault_left(improvement: Mapping[str, Any]) -> Iterator[str]:
    for left in improvement.get("overall", {}).get("left", ()):
        share = f"{left['share']:.0%} of replies"
        yield f"The largest fault left is that it {left['fault']}, in {share}."


def _with_a_guard(improvement: Mapping[str, Any]) -> Iterator[str]:
    if not (guard := improvement.get("guard")):
        return
    if guard["of"]:
        where = joined(suite_named(suite).place for suite in guard["suites"])
        yield (
            f"With a guard that asks again up to {guard['retries']} times, its failures {where} go "
            f"from {guard['before']:,} to {guard['after']:,} of {guard['of']:,}, for "
            f"{guard['extra_calls']:.0%} more calls."
        )
    if guard["unmeasured"]:
        where = joined(suite_named(suite).place for suite in guard["unmeasured"])
        yield f"To measure a guard {where}, name a second judge as --confirm."


def _larger_run(run: Run, improvement: Mapping[str, Any]) -> Iterator[str]:
    if not (larger := improvement.get("larger")):
        return
    rows = run.usage["by_model"]
    calls = sum(row["calls"] + row["replayed"] for row in rows if row["role"] == "agent")
    costs = [row[name] for row in rows for name in ("cost_usd", "replayed_cost_usd")]
    cost = 0 if None in costs or not calls else sum(costs) * larger["calls"] / calls
    price = f", and cost {money(cost)} or more" if cost else ""
    calls = round(larger["calls"], -2)
    yield f"With --size {larger['size']} it would call the model about {calls:,} times{price}."


def _lower_first(text: str) -> str:
    return text[:1].lower() + text[1:]


def _points(share: float) -> str:
    return f"{100 * share:+z.0f}".replace("-", "−")


def _could_be_a_loss(change: Mapping[str, Any]) -> bool:
    """True if the interval of a change reaches past the margin, for the worse."""
    if change["low"] is None or change["high"] is None:
        return True
    floor, ceiling = _metric(change).range or (0, 1)
    is_upward = change["better"] == Better.LOWER
    return bool((change["high"] if is_upward else -change["low"]) > MARGIN * (ceiling - floor))


def _harm_not_ruled_out(changes: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    if doubted := [one["metric"] for one in changes if _could_be_a_loss(one)]:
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
    value, low, high = (_points(change[end]) for end in ("value", "low", "high"))
    return (
        f"{title}: from {change['before']:.0%} to {change['after']:.0%}. On the same questions, "
        f"that is {value} points ({low} to {high})."
    )
