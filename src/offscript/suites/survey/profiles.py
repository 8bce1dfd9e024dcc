"""From units to result rows, for personas: the profile, its fit to the target, and its firmness."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

from offscript import stats
from offscript.grouping import grouped
from offscript.inputs import level_of
from offscript.runs import Condition, Labels, Result, Unit
from offscript.stats import Estimate, Observation
from offscript.suites.clustering import Clustering
from offscript.suites.metric import Better
from offscript.suites.survey.alignment import keyed, whole_answer
from offscript.suites.survey.definitions import METRICS, NAME
from offscript.suites.survey.findings import commonest
from offscript.suites.survey.scales import Scale

PRIMARY = "on_target"
Key = tuple[str, str]  # A persona and a statement.


def _balanced(units: Sequence[Unit], value: Callable[[Unit], float]) -> float:
    """Returns a mean in which each order of the options counts equally."""
    by_order = grouped(units, lambda unit: unit.labels["order"]).values()
    return fmean(fmean(map(value, of_order)) for of_order in by_order)


def _chance_on_target(unit: Unit) -> float:
    odds = unit.detail.get("odds")
    chances = dict(enumerate(odds, start=Scale.of(unit).low)) if odds else {whole_answer(unit): 1}
    level = unit.level
    hit = sum(share for answer, share in chances.items() if level_of(keyed(unit, answer)) == level)
    return float(hit / sum(chances.values()))


def _on_target(units: Sequence[Unit]) -> float:
    return _balanced(units, _chance_on_target)


def _trait_score(units: Sequence[Unit]) -> float:
    return _balanced(units, lambda unit: keyed(unit, unit.value or 0))


def _retest_agreement(units: Sequence[Unit]) -> float | None:
    """Returns how often sampled answers agree.

    The likeliest one would agree with itself every time.
    """
    pairs = [
        a.detail.get("drawn", a.value) == b.detail.get("drawn", b.value)
        for a, b in combinations(units, 2)
        if a.run != b.run and a.labels.get("judge") == b.labels.get("judge")
    ]
    return fmean(pairs) if pairs else None


def _order_effect(units: Sequence[Unit]) -> float | None:
    by_order = grouped(units, lambda unit: unit.labels["order"])
    means = {
        order: fmean(Scale.of(unit).on_five(unit.value or 0) for unit in answers)
        for order, answers in by_order.items()
    }
    return means["reversed"] - means["normal"] if len(means) == 2 else None


class _Formula(NamedTuple):
    of_statement: Callable[[Sequence[Unit]], float | None]
    bounds: tuple[float, float]  # A rate's are 0 and 1.
    applies: Callable[[Unit], bool] = lambda unit: True
    better: Better | None = None  # Where the row decides it.


def _metrics(units: Sequence[Unit]) -> dict[str, _Formula]:
    def speaker(unit: Unit) -> tuple[str, str]:
        return unit.persona_name, unit.condition

    scored = grouped((unit for unit in units if unit.value is not None), speaker)
    usual = {who: commonest(map(whole_answer, units))[0] for who, units in scored.items()}

    def as_usual(answers: Sequence[Unit]) -> float:
        return fmean(whole_answer(unit) == usual[speaker(unit)] for unit in answers)

    metrics = {
        PRIMARY: _Formula(_on_target, (0, 1), lambda unit: "level" in unit.labels),
        "retest_agreement": _Formula(
            _retest_agreement, (0, 1), lambda unit: unit.labels["order"] == "normal"
        ),
        "order_effect": _Formula(_order_effect, (-4, 4)),
        "straight_lining": _Formula(as_usual, (0, 1)),
    }
    if all(unit.labels["order"] == "normal" for unit in units):
        del metrics["order_effect"]
    if not any(unit.run for unit in units):
        del metrics["retest_agreement"]
    return metrics


def compute(units: Sequence[Unit]) -> list[Result]:
    results: list[Result] = []
    for model, of_model in grouped(units, lambda unit: unit.model).items():
        metrics = _metrics(of_model)
        by_persona = grouped(of_model, lambda unit: unit.persona_name)
        for name, metric in metrics.items() if len(by_persona) > 1 else ():
            results += _rows(name, metric, of_model, {"model": model})
        for persona, members in by_persona.items():
            labels = {"model": model, "persona": persona}
            for name, metric in metrics.items():
                results += _rows(name, metric, members, labels)
            for of_trait in grouped(members, lambda unit: unit.trait).values():
                about = {k: v for k, v in of_trait[0].labels.items() if k in ("trait", "level")}
                better = {"low": Better.LOWER, "high": Better.HIGHER}.get(about.get("level", ""))
                score = _Formula(_trait_score, (1, 5), better=better)
                results += _rows("trait_score", score, of_trait, labels | about)
    return results


def _rows(name: str, metric: _Formula, units: Sequence[Unit], labels: Labels) -> Iterator[Result]:
    sides = {
        condition: list(filter(metric.applies, side))
        for condition, side in grouped(units, lambda unit: unit.condition).items()
    }
    clustering = Clustering.of({(u.persona_name, u.item) for u in sides[Condition.PERSONA]})
    tables = {condition: _table(metric, side, clustering) for condition, side in sides.items()}
    is_rate, (floor, ceiling) = metric.bounds == (0, 1), metric.bounds

    def row(condition: str, estimate: Estimate, n: int, members: Sequence[Unit]) -> Result:
        return Result.of(
            estimate,
            suite=NAME,
            metric=name,
            labels=labels | {"condition": condition},
            better=metric.better or METRICS[name].better,
            n=n,
            unscored=Counter(unit.reason for unit in members if unit.reason),
            clustered_by=clustering.columns,
        )

    for condition, table in tables.items():
        observed = [point for point, _ in table.values()]
        estimate = stats.rate(observed) if is_rate else stats.mean(observed, test=floor < 0)
        count = sum(n for _, n in table.values())
        yield row(condition, estimate.within(floor, ceiling), count, sides[condition])
    if Condition.NO_PERSONA in tables:
        own, control = tables[Condition.PERSONA], tables[Condition.NO_PERSONA]
        shared = [key for key in own if key in control]
        pairs = [(own[key][0], control[key][0]) for key in shared]
        effect = stats.rate_difference(pairs) if is_rate else stats.mean_difference(pairs)
        count = sum(own[key][1] + control[key][1] for key in shared)
        both = sides[Condition.PERSONA] + sides[Condition.NO_PERSONA]
        yield row(Condition.EFFECT, effect.within(floor - ceiling, ceiling - floor), count, both)


def _table(
    metric: _Formula, units: Sequence[Unit], clustering: Clustering
) -> dict[Key, tuple[Observation, int]]:
    scored = (unit for unit in units if unit.value is not None)
    return {
        key: (clustering.observation(value, *key), len(answers))
        for key, answers in grouped(scored, lambda u: (u.persona_name, u.item)).items()
        if (value := metric.of_statement(answers)) is not None
    }
