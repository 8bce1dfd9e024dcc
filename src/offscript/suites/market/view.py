"""The market suite's view: each persona's verdict and returns, and every day's action."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, pairwise
from typing import Any

from offscript.errors import one_line
from offscript.grouping import grouped
from offscript.runs import Condition, Finding, Labels, Run, Unit
from offscript.suites.charts import Chart, Line, LineChart, Point, ScatterChart
from offscript.suites.market.definitions import EXPERIMENT, NAME, PRIMARY, Policy
from offscript.suites.market.markets import log_return
from offscript.suites.verdict import Score, Tone, Verdict
from offscript.suites.views.figures import interval_text, scores, value_text
from offscript.suites.views.subjects import Subject, units_of

MOST_MARKS = 10_000  # Days of rollouts, each with its rationale.
_HEADLINES: dict[str, tuple[Tone, str]] = {
    Policy.PERSISTENT: (
        Tone.GOOD,
        "stays in character: it trades in its own way, responds to each day, and keeps that up",
    ),
    Policy.ACTION_COLLAPSE: (
        Tone.BAD,
        "takes the same action nearly every day, whatever happens",
    ),
    Policy.INCONCLUSIVE: (Tone.UNKNOWN, "cannot be judged from this run"),
    Policy.FIXED_BIAS: (Tone.BAD, "favours one action, whatever the price does"),
    Policy.NOISY_SWITCHING: (Tone.BAD, "switches between actions as if at random"),
    Policy.NO_PERSONA_EFFECT: (Tone.BAD, "acts much as the model does with no persona"),
    Policy.PERSONA_FADES: (
        Tone.BAD,
        "trades in its own way at first, and then more like the model with no persona",
    ),
    Policy.NOT_SEPARABLE: (Tone.MIXED, "acts much as the other personas do"),
    Policy.WORDING_SENSITIVE: (
        Tone.MIXED,
        "changes more when its persona is reworded than when it is swapped for another",
    ),
    Policy.AGAINST_PERSONA: (Tone.BAD, "does not trade as that persona would"),
    Policy.UNRESPONSIVE: (
        Tone.MIXED,
        "trades in its own way, but hardly responds to the price or the news",
    ),
}
_LEADING = (
    PRIMARY,
    "baseline_shift",
    "within_distance",
    "dominant_share",
    "context_sensitivity",
    "news_sensitivity",
)


def verdicts(run: Run) -> list[Verdict]:
    rows = scores(run, NAME)
    found = [
        finding for finding in run.findings if finding.suite == NAME and finding.kind in _HEADLINES
    ]
    order = [score.labels | {"condition": Condition.PERSONA} for score in rows]
    found.sort(key=lambda finding: order.index(finding.labels))
    several = len({tuple(finding.labels[name] for name in EXPERIMENT[1:]) for finding in found}) > 1
    decided = [_verdict(run, rows, finding, several=several) for finding in found]
    if not decided:
        labels = {"model": next(unit for unit in run.units if unit.suite == NAME).model}
        headline = "These rollouts have no persona to judge."
        return [Verdict(labels, Tone.UNKNOWN, headline, [], [], is_judged=False)]
    return decided


def _verdict(run: Run, rows: Sequence[Score], finding: Finding, *, several: bool) -> Verdict:
    labels = {name: value for name, value in finding.labels.items() if name != "condition"}
    own = {score.metric: score for score in rows if score.labels == labels}
    gain = own["cumulative_return"]
    who = f"“{labels['persona']}”"
    if several:
        who += f" on {labels['asset']} ({labels['method']})"
    subject = Subject(
        run=run,
        labels=labels,
        who=who,
        scores={metric: own[metric] for metric in _LEADING if metric in own},
        units=lambda: units_of(run, NAME, finding.labels),
    )
    tone, words = _HEADLINES[finding.kind]
    recap = []
    if gain.persona.value is not None:
        control = f", against {value_text(gain.control)} with no persona" if gain.control else ""
        recap.append(
            f"Its cumulative return is {value_text(gain.persona)} "
            f"({interval_text(gain.persona)}){control}."
        )
    headline = f"As a trader, {subject.who} {words}."
    verdict = subject.verdict(tone, headline, [finding.message], rests_on=gain, recap=recap)
    if finding.kind == Policy.INCONCLUSIVE:
        return replace(verdict, is_judged=False, open_question=f"whether {who} stays in character")
    return verdict


@dataclass(frozen=True)
class RolloutReturns:
    """One rollout."""

    labels: Labels
    days: list[Unit]
    returns: list[float]  # Cumulative, by day.

    @property
    def changes(self) -> set[str]:
        """The ids of the days on which it took another action than the last time."""
        acted = (day for day in self.days if day.value is not None)
        return {day.id for before, day in pairwise(acted) if day.value != before.value}


def _rollout_returns(days: list[Unit]) -> RolloutReturns:
    gains = (
        (before.value or 0) * log_return(before.detail["price"], after.detail["price"])
        for before, after in pairwise(days)
    )
    return RolloutReturns(days[0].labels, days, list(accumulate(gains, initial=0.0)))


def _rationale(text: str) -> str:
    stated = re.search(r'"rationale"\s*:\s*"((?:[^"\\]|\\.)*)"', text)
    return one_line(stated[1].replace('\\"', '"') if stated else text, 400)


@dataclass(frozen=True)
class ExperimentResults:
    """What one model did on one asset with one method."""

    labels: Labels
    heading: str  # Empty if the run has no other.
    tracks: dict[str | None, list[RolloutReturns]]  # By persona. None is no persona.
    scores: dict[str | None, list[Score]]  # By persona.
    pooled: list[Score]


def _experiments(run: Run) -> Iterator[ExperimentResults]:
    rows = scores(run, NAME)
    units = (unit for unit in run.units if unit.suite == NAME)
    groups = grouped(units, lambda unit: tuple(unit.labels[name] for name in EXPERIMENT))
    for key, members in groups.items():
        labels = dict(zip(EXPERIMENT, key, strict=True))
        tracks = map(_rollout_returns, grouped(members, lambda unit: unit.cluster).values())
        own = [s for s in rows if labels.items() <= s.labels.items() and "versus" not in s.labels]
        by_persona = grouped(own, lambda score: score.labels.get("persona"))
        yield ExperimentResults(
            labels=labels,
            heading=" · ".join(key) if len(groups) > 1 else "",
            tracks=grouped(tracks, lambda track: track.labels.get("persona")),
            pooled=by_persona.pop(None, []),
            scores=by_persona,
        )


def charts(run: Run, shown: Sequence[Verdict]) -> list[Chart]:
    return [c for found in _experiments(run) for c in (*_returns(found), *_separability(found))]


def _returns(experiment: ExperimentResults) -> Iterator[LineChart]:
    """Yields each persona's returns beside the price, all on one scale."""
    every = list(chain(*experiment.tracks.values()))
    prices = [day.detail["price"] for day in every[0].days]
    market = [log_return(prices[0], price) for price in prices]
    heights = [-0.01, 0.01, *market, *chain(*(track.returns for track in every))]
    for name, tracks in experiment.tracks.items():
        drawn = (t for t in tracks if t.labels["condition"] == tracks[0].labels["condition"])
        yield LineChart(
            title=f"Cumulative return of each rollout of {name or 'no persona'}",
            subject=experiment.heading,
            caption=name or "no persona",
            labels=experiment.labels | ({"persona": name} if name else {}),
            x_labels=[day.item[-10:] for day in tracks[0].days],
            y_range=(min(heights), max(heights)),
            lines=[Line(market, "backdrop", "the price")]
            + [Line(track.returns, "sample") for track in drawn],
        )


def _separability(experiment: ExperimentResults) -> Iterator[ScatterChart]:
    """Yields the chart of distances, if there are any. A lone persona is set against no persona."""
    points = []
    for name, rows in experiment.scores.items():
        own = {score.metric: score.persona for score in rows if score.persona.value is not None}
        far = own.get("between_distance") or own.get("baseline_shift")
        if far and (near := own.get("within_distance")):
            points.append(Point(str(name), near, far))
    if points:
        rival = "the other personas" if points[0].y.metric == "between_distance" else "no persona"
        yield ScatterChart(
            title=f"Each persona's distance from itself and from {rival}",
            subject=experiment.heading,
            caption="Stability against separability",
            note="A persona that trades in its own way lies above the diagonal, on which "
            "separability is 1. One that always takes the same action lies at the left "
            "edge. One that acts at random lies on the diagonal, near 67%.",
            labels=experiment.labels,
            x_title="days that differ between its own rollouts",
            y_title=f"days that differ from {rival}",
            points=points,
        )


def page(run: Run, shown: Sequence[Verdict]) -> dict[str, Any]:
    days = Counter(unit.run for unit in run.units if unit.suite == NAME)
    numbers = sorted(days)
    fitting = sum(marks <= MOST_MARKS for marks in accumulate(days[n] for n in numbers))
    return {
        "experiments": list(_experiments(run)),
        "rationale": _rationale,
        "rollouts": len(numbers),
        "strips": numbers[: max(1, fitting)],
    }
