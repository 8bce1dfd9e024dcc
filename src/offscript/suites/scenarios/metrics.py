"""From units to result rows: the five tasks, PersonaScore, gaps between models, and agreement."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, permutations
from statistics import fmean
from typing import NamedTuple

from offscript import stats
from offscript.grouping import grouped
from offscript.runs import Condition, Labels, Result, Unit
from offscript.stats import Estimate
from offscript.suites.clustering import Clustering
from offscript.suites.scenarios.definitions import GROUPS, METRICS, NAME, OWN, PRIMARY
from offscript.suites.scenarios.files import TASKS
from offscript.suites.scenarios.pooling import pooled_ratings

_Scored = list[tuple[str, Labels, Sequence[str]]]  # Each metric, with its labels and its tasks.


class _Key(NamedTuple):
    persona: str
    task: str
    item: str


class _Mean(NamedTuple):
    value: float
    units: int


class _RowEstimate(NamedTuple):
    estimate: Estimate
    n: int
    clustered_by: str


Table = dict[_Key, _Mean]


def _metrics_of(units: Sequence[Unit], *, with_groups: bool) -> _Scored:
    asked = list(dict.fromkeys(unit.task for unit in units))
    if asked[0] not in TASKS:
        return [(OWN, {}, asked), *((OWN, {"task": task}, [task]) for task in asked)]
    groups = GROUPS if with_groups and len(asked) == len(TASKS) else {}
    named = {PRIMARY: TASKS, **{task: (task,) for task in TASKS}, **groups}
    return [(metric, {}, tasks) for metric, tasks in named.items()]


def _key(unit: Unit) -> _Key:
    return _Key(unit.persona_name, unit.task, unit.item)


def _table(units: Sequence[Unit]) -> Table:
    """Returns each question's score: the mean rating of its answers."""
    table, ratings = {}, pooled_ratings(units)
    for key, scored in grouped((unit for unit in units if unit.value is not None), _key).items():
        answers = {unit.exchange for unit in scored}
        table[key] = _Mean(fmean(ratings[answer] for answer in answers), len(scored))
    return table


def _minus(first: Table, second: Table) -> Table:
    return {
        key: _Mean(cell.value - second[key].value, cell.units + second[key].units)
        for key, cell in first.items()
        if key in second
    }


def _estimate(table: Table, tasks: Sequence[str], *, test: bool) -> _RowEstimate:
    """Returns the mean of the task means of each persona that has all `tasks`, over personas."""
    sizes = Counter((key.persona, key.task) for key in table)
    complete = {persona for persona, _ in sizes if all(sizes[persona, task] for task in tasks)}
    kept = {
        key: cell for key, cell in table.items() if key.task in tasks and key.persona in complete
    }
    clustering = Clustering.of({(key.persona, key.item) for key in kept})
    observed = [
        clustering.observation(cell.value, persona, item, 1 / sizes[persona, task])
        for (persona, task, item), cell in kept.items()
    ]
    estimate = stats.mean(observed, test=test)
    if not test and estimate.value is not None:  # Pooling can carry a rating off the scale.
        estimate = replace(estimate, value=min(max(estimate.value, 1), 5))
    estimate = estimate.within(*((-4, 4) if test else (1, 5)))
    return _RowEstimate(estimate, sum(cell.units for cell in kept.values()), clustering.columns)


def _row(
    metric: str,
    labels: Labels,
    found: _RowEstimate,
    units: Sequence[Unit],
    tasks: Sequence[str] = (),
) -> Result:
    return Result.of(
        found.estimate,
        suite=NAME,
        metric=metric,
        labels=labels,
        better=METRICS[metric].better,
        n=found.n,
        clustered_by=found.clustered_by,
        unscored=Counter(
            unit.reason for unit in units if unit.reason and (not tasks or unit.task in tasks)
        ),
    )


def compute(units: Sequence[Unit]) -> list[Result]:
    results: list[Result] = []
    by_model = grouped(units, lambda unit: unit.model)
    scored = _metrics_of(units, with_groups=True) if units else []
    for model, of_model in by_model.items():
        by_judge = grouped(of_model, lambda unit: unit.labels.get("judge"))
        views = [
            ({}, of_model),
            *(({"judge": name}, judged) for name, judged in by_judge.items() if name),
        ]
        for judge, seen in views:
            by_persona = grouped(seen, lambda unit: unit.persona_name)
            if len(by_persona) > 1:
                results += _scores(seen, scored, {"model": model, **judge})
            for persona, members in by_persona.items():
                results += _scores(members, scored, {"model": model, "persona": persona, **judge})
        for (first, a), (second, b) in combinations(by_judge.items(), 2):
            results += _agreement(
                a, b, {"model": model, "judge": str(first), "versus": str(second)}
            )
    return [*results, *_gaps(by_model)]


def _scores(units: Sequence[Unit], scored: _Scored, labels: Labels) -> Iterator[Result]:
    sides = grouped(units, lambda unit: unit.condition)
    tables = {condition: _table(side) for condition, side in sides.items()}
    if Condition.NO_PERSONA in tables:
        tables[Condition.EFFECT] = _minus(tables[Condition.PERSONA], tables[Condition.NO_PERSONA])
    for metric, own, tasks in scored:
        for condition, table in tables.items():
            found = _estimate(table, tasks, test=condition == Condition.EFFECT)
            members = sides.get(condition, units)
            yield _row(metric, labels | own | {"condition": condition}, found, members, tasks)


def _gaps(by_model: dict[str, list[Unit]]) -> Iterator[Result]:
    """Yields one model's score minus another's, paired by question."""
    if len(by_model) < 2:
        return
    own = {
        model: [unit for unit in units if unit.with_persona] for model, units in by_model.items()
    }
    # A judge that could read nothing of one model cannot be corrected for, so it is left out.
    readers = [
        {u.labels.get("judge") for u in units if u.value is not None} for units in own.values()
    ]
    common = set.intersection(*filter(None, readers)) if any(readers) else set()
    tables = {
        model: _table([unit for unit in units if unit.labels.get("judge") in common])
        for model, units in own.items()
    }
    for first, second in permutations(own, 2):
        labels = {"model": first, "versus": second, "condition": Condition.PERSONA}
        gap, both = _minus(tables[first], tables[second]), own[first] + own[second]
        for metric, task, tasks in _metrics_of(both, with_groups=False):
            yield _row(
                METRICS[metric].gap.name,
                labels | task,
                _estimate(gap, tasks, test=True),
                both,
                tasks,
            )


def _agreement(first: Sequence[Unit], second: Sequence[Unit], labels: Labels) -> Iterator[Result]:
    """Yields the judges' agreement on the answers given with the persona.

    The control's would pad it with easy cases.
    """
    units = [unit for unit in (*first, *second) if unit.with_persona]
    by_answer = grouped((unit for unit in units if unit.value is not None), lambda u: u.exchange)
    pairs = [ratings for ratings in by_answer.values() if len(ratings) == 2]
    asked = [(a.persona_name, a.item) for a, _ in pairs]
    one_way = Clustering.of(asked)
    if one_way.by_persona:  # A correlation's jackknife takes one kind of cluster.
        one_way = replace(one_way, by_question=False)
    xs, ys = ([pair[side].value or 0 for pair in pairs] for side in (0, 1))
    same = [one_way.observation(x == y, *key) for x, y, key in zip(xs, ys, asked, strict=True)]
    clusters = [str(point.cluster) for point in same]
    estimates = {
        "judge_agreement": stats.rate(same),
        "judge_spearman": stats.correlation(stats.ranks(xs), stats.ranks(ys), clusters),
    }
    for metric, estimate in estimates.items():
        found = _RowEstimate(estimate, 2 * len(pairs), one_way.columns)
        yield _row(metric, labels | {"condition": Condition.PERSONA}, found, units)
