"""From units to result rows and verdicts, for each model, method and asset."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from statistics import stdev

import numpy as np

from offscript import stats
from offscript.grouping import grouped
from offscript.runs import Condition, Finding, Labels, Result, Unit
from offscript.stats import Estimate, Observation
from offscript.suites.market import measures, policies
from offscript.suites.market.definitions import (
    EXPERIMENT,
    METRICS,
    NAME,
    PRIMARY,
    SHUFFLED_NEWS,
    Policy,
)
from offscript.suites.market.expectations import contradiction
from offscript.suites.market.measures import Floats, Members, average


class _ConditionRollouts:
    """The rollouts of one condition. One with no readable action is no rollout.

    Where the news was shuffled, each action stands under the day whose news it saw.
    """

    def __init__(self, units: Sequence[Unit]) -> None:
        self.units = units
        rollouts = list(grouped(units, lambda unit: unit.cluster).values())
        self.prices = np.array([unit.detail["price"] for unit in rollouts[0]])
        if "news_of" in units[0].detail:
            rollouts = [sorted(days, key=lambda day: day.detail["news_of"]) for days in rollouts]
        actions = np.array([[unit.value for unit in days] for days in rollouts], dtype=float)
        self.actions = actions[~np.isnan(actions).all(1)]
        self.returns = measures.daily_returns(self.actions, self.prices).sum(1)
        self.full = int(((~np.isnan(actions)).sum(1) >= policies.LEAST_DAYS).sum())


def _samples(values: Floats) -> list[Observation]:
    return [
        Observation(value, n) for n, value in enumerate(values.tolist()) if not math.isnan(value)
    ]


def _jackknifed(
    statistic: Callable[[Members], float], count: int, *, spread: bool = False, test: bool = False
) -> Estimate:
    """Returns the statistic with a jackknife interval.

    `statistic` is told which of the `count` rollouts to keep.
    """
    if math.isnan(value := statistic(np.ones(count, dtype=bool))):
        return Estimate(clusters=count)
    left_out = [statistic(kept) for kept in ~np.eye(count, dtype=bool)]
    if spread:
        return stats.jackknife_spread(value, left_out)
    return stats.jackknife(value, left_out, test=test)


def _own(side: _ConditionRollouts) -> dict[str, Estimate]:
    actions, count = side.actions, len(side.actions)
    shares, apart = measures.action_shares(actions), measures.distances(actions) if count else None

    def deviation(kept: Members) -> float:
        return stdev(side.returns[kept].tolist()) if kept.sum() > 1 else math.nan

    within = context = Estimate(clusters=count)
    if apart is not None:
        within = _jackknifed(lambda kept: average(apart[kept][:, kept]), count).within(0, 1)
        explained = measures.shifted_information(actions, side.prices)
        chance = explained[1:].sum(0) / max(1, len(explained) - 1)
        overall = explained.mean(1)
        excess = np.nan_to_num(measures.ratio(explained[0] - chance, 1 - chance))
        # One rotation serves all rollouts, as they may agree for reasons of their own.
        p = float((overall >= overall[0] - 1e-9).mean())
        context = replace(stats.mean(_samples(excess)).within(-math.inf, 1), p=p)
    if within.value is not None:
        shifted = measures.shifted_distances(actions)
        within = replace(within, p=float((shifted <= shifted[0] + 1e-9).mean()))
    return {
        "cumulative_return": stats.mean(_samples(side.returns)),
        "return_sd": _jackknifed(deviation, count, spread=True).within(0, math.inf),
        "within_distance": within,
        "dominant_share": stats.mean(_samples(shares.max(1))).within(1 / 3, 1),
        "action_entropy": stats.mean(_samples(measures.entropy(shares))).within(0, math.log2(3)),
        "switch_rate": stats.mean(_samples(measures.switch_rates(actions))).within(0, 1),
        "context_sensitivity": context,
    }


class _RolloutDistances:
    """The rollouts of several sides, and the distances among them."""

    def __init__(self, *sides: _ConditionRollouts) -> None:
        self._actions = np.vstack([side.actions for side in sides])
        self._groups = np.repeat(range(len(sides)), [len(side.actions) for side in sides])
        self._same = self._groups[:, None] == self._groups
        self._first = (self._groups == 0)[:, None]
        self._apart = measures.distances(self._actions)

    def _mean(self, apart: Floats, pairs: Members, kept: Members) -> float:
        return average(apart[pairs & kept & kept[:, None]])

    def _estimate(self, statistic: Callable[[Members], float], *, test: bool = False) -> Estimate:
        return _jackknifed(statistic, len(self._groups), test=test)

    def p(self) -> float | None:
        if np.isnan(self._apart[~self._same]).all():
            return None
        return measures.split_test(self._apart, self._groups)

    def between(self, *, of_all: bool = False) -> Estimate:
        """Measures the distance from the first side to the others, or between every two sides."""
        pairs = ~self._same & (self._first | of_all)
        return self._estimate(lambda kept: self._mean(self._apart, pairs, kept)).within(0, 1)

    def beyond_noise(self) -> Estimate:
        """Returns the first side's distance to the others, minus that among its own rollouts.

        The jackknife's test and the permutation test must both pass, so `p` is the larger.
        """

        def statistic(kept: Members) -> float:
            far = self._mean(self._apart, ~self._same & self._first, kept)
            return far - self._mean(self._apart, self._same & self._first, kept)

        found, by_permutation = self._estimate(statistic, test=True).within(-1, 1), self.p()
        if found.p is None or by_permutation is None:
            return replace(found, p=None)
        return replace(found, p=max(found.p, by_permutation))

    def separability(self, *, of_all: bool = False) -> Estimate:
        def statistic(kept: Members) -> float:
            far, near = (
                self._mean(self._apart, pairs & (self._first | of_all), kept)
                for pairs in (~self._same, self._same)
            )
            return float(measures.ratio(far, near))

        return _jackknifed(statistic, len(self._groups), spread=True).within(0, math.inf)

    def persistence(self) -> Estimate:
        """Returns the distance in the last third over that in the first.

        `p` is of their difference.
        """
        third = max(1, self._actions.shape[1] // 3)
        ends = [
            measures.distances(a) for a in (self._actions[:, -third:], self._actions[:, :third])
        ]

        def late_and_early(kept: Members) -> list[float]:
            return [self._mean(apart, ~self._same, kept) for apart in ends]

        change = self._estimate(lambda kept: float(np.diff(late_and_early(kept))[0]), test=True)
        found = self._estimate(lambda kept: float(measures.ratio(*late_and_early(kept))))
        return replace(found.within(0, math.inf), p=change.p)


def _row(metric: str, estimate: Estimate, labels: Labels, *sides: _ConditionRollouts) -> Result:
    units = [unit for side in sides for unit in side.units]
    return Result.of(
        estimate,
        suite=NAME,
        metric=metric,
        labels=labels,
        better=METRICS[metric].better,
        n=sum(unit.value is not None for unit in units),
        unscored=Counter(unit.reason for unit in units if unit.reason),
    )


def compute(units: Sequence[Unit]) -> tuple[list[Result], list[Finding]]:
    results, findings = list[Result](), list[Finding]()
    experiments = grouped(units, lambda unit: tuple(unit.labels[name] for name in EXPERIMENT))
    for (model, method, asset), members in experiments.items():
        sides = {
            key: _ConditionRollouts(rollouts)
            for key, rollouts in grouped(
                members, lambda unit: (unit.condition, unit.labels.get("persona", ""))
            ).items()
        }
        control = sides.get((Condition.NO_PERSONA, "")) or _borrowed_control(
            experiments, model, asset
        )
        experiment = _Experiment({"model": model, "method": method, "asset": asset}, sides, control)
        results += experiment.pooled()
        for name in experiment.personas:
            rows = list(experiment.rows(name))
            results += rows
            findings.append(experiment.verdict(name, rows))
    return results, findings


def _borrowed_control(
    experiments: dict[tuple[str, ...], list[Unit]], model: str, asset: str
) -> _ConditionRollouts | None:
    """Finds a control under another method.

    The authors' files have one control, which is zero-shot.
    """
    others = experiments.get((model, "zero-shot", asset), [])
    units = [unit for unit in others if unit.condition == Condition.NO_PERSONA]
    return _ConditionRollouts(units) if units else None


class _Experiment:
    def __init__(
        self,
        labels: Labels,
        sides: dict[tuple[str, str], _ConditionRollouts],
        control: _ConditionRollouts | None,
    ) -> None:
        self._labels, self._sides, self._control = labels, sides, control
        self.personas = {
            name: side for (kind, name), side in sides.items() if kind == Condition.PERSONA
        }
        self._acting = {name: side for name, side in self.personas.items() if len(side.actions)}
        self._of_control = _own(control) if control else {}

    def pooled(self) -> Iterator[Result]:
        if not self.personas and self._control:
            for metric, estimate in self._of_control.items():
                yield _row(
                    metric,
                    estimate,
                    self._labels | {"condition": Condition.NO_PERSONA},
                    self._control,
                )
        if len(sides := list(self._acting.values())) > 1:
            meeting, labels = (
                _RolloutDistances(*sides),
                self._labels | {"condition": Condition.PERSONA},
            )
            separability = replace(meeting.separability(of_all=True), p=meeting.p())
            yield _row("between_distance", meeting.between(of_all=True), labels, *sides)
            yield _row("separability", separability, labels, *sides)

    def rows(self, name: str) -> Iterator[Result]:
        own, control, reworded = (
            self.personas[name],
            self._control,
            self._sides.get((Condition.PARAPHRASE, name)),
        )

        def row(metric: str, found: Estimate, *sides: _ConditionRollouts, **more: str) -> Result:
            labels = self._labels | {"persona": name, "condition": Condition.PERSONA} | more
            return _row(metric, found, labels, *sides)

        for condition, side in (
            (Condition.PERSONA, own),
            (Condition.NO_PERSONA, control),
            (Condition.PARAPHRASE, reworded),
        ):
            if side is not None:
                for metric, found in (self._of_control if side is control else _own(side)).items():
                    yield row(metric, found, side, condition=condition)
        if control and not (name in self._acting and len(control.actions)):
            yield row(PRIMARY, Estimate(), own, control)  # It was planned, and is missing.
        if name not in self._acting:
            return
        if control and len(control.actions):
            meeting = _RolloutDistances(own, control)
            gain = stats.sum_of_means(
                [_samples(own.returns), _samples(-control.returns)], test=True
            )
            yield row("cumulative_return", gain, own, control, condition=Condition.EFFECT)
            yield row(PRIMARY, meeting.beyond_noise(), own, control)
            yield row("baseline_shift", replace(meeting.between(), p=meeting.p()), own, control)
            yield row("persistence", meeting.persistence(), own, control)
        if reworded and len(reworded.actions):
            meeting = _RolloutDistances(own, reworded)
            yield row(
                "paraphrase_distance", replace(meeting.between(), p=meeting.p()), own, reworded
            )
        if (shuffled := self._sides.get((SHUFFLED_NEWS, name))) and len(shuffled.actions):
            by_day, p = measures.agreement_by_news(own.actions, shuffled.actions)
            found = stats.mean(_samples(by_day)).within(-1, 1)
            found = replace(found, p=None if math.isnan(p) else p)
            yield replace(row("news_sensitivity", found, own, shuffled), clustered_by="item")
        if others := {other: side for other, side in self._acting.items() if other != name}:
            meeting = _RolloutDistances(own, *others.values())
            yield row("between_distance", meeting.between(), own, *others.values())
            yield row("separability", meeting.separability(), own, *others.values())
        for other, side in others.items():
            meeting = _RolloutDistances(own, side)
            found = replace(meeting.separability(of_all=True), p=meeting.p())
            yield row("separability", found, own, side, versus=other)

    def verdict(self, name: str, rows: Sequence[Result]) -> Finding:
        own, control = self.personas[name], self._control
        shares = measures.action_shares(own.actions)
        evidence = policies.Evidence(
            rows=[row for row in rows if row.with_persona],
            shares=shares,
            rollouts=own.full,
            days=len(own.prices),
            controls=control.full if control else 0,
            rivals=[
                n
                for n, side in self.personas.items()
                if n != name and side.full >= policies.LEAST_ROLLOUTS
            ],
        )
        if control:
            against = contradiction(
                name, own.actions, own.prices, control.actions, evidence.follows_the_news
            )
            evidence = replace(evidence, contradiction=against)
        kind, message = policies.decide(evidence)
        return Finding(
            kind=kind,
            suite=NAME,
            labels=own.units[0].labels,
            unit=own.units[0].id,
            message=message,
            severity=0.0 if kind in (Policy.PERSISTENT, Policy.INCONCLUSIVE) else 0.5,
        )
