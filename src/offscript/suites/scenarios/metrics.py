"""From units to result rows: the five tasks, PersonaScore, gaps between models, and agreement."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, permutations
from statistics import fmean
from typing import NamedTuple

from offscript import stats
from offscript.grouping import MANY_PERSONAS, grouped
from offscript.runs import Condition, Labels, Result, Unit
from offscript.stats import Estimate, Observation
from offscript.suites.scenarios.definitions import METRICS, NAME, PRIMARY
from offscript.suites.scenarios.files import TASKS

_TASKS_OF = {PRIMARY: TASKS, **{task: (task,) for task in TASKS}}


class _Key(NamedTuple):
    persona: str
    task: str
    item: str


class _Mean(NamedTuple):
    value: float
    units: int


Table = dict[_Key, _Mean]


def _key(unit: Unit) -> _Key:
    return _Key(unit.labels["persona"], unit.labels["task"], unit.item)


def _table(units: Sequence[Unit]) -> Table:
    """Returns each question's score: the mean over its answers of the mean of the verdicts that
    could be read.
    """
    table = {}
    for key, scored in grouped((unit for unit in units if unit.value is not None), _key).items():
        answers = grouped(scored, lambda unit: unit.exchange).values()
        means = [fmean(unit.value or 0 for unit in verdicts) for verdicts in answers]
        table[key] = _Mean(fmean(means), len(scored))
    return table


def _minus(first: Table, second: Table) -> Table:
    return {
        key: _Mean(cell.value - second[key].value, cell.units + second[key].units)
        for key, cell in first.items()
        if key in second
    }


def _cluster(key: _Key, personas: int) -> str:
    return key.persona if personas >= MANY_PERSONAS else key.item


def _estimate(table: Table, tasks: Sequence[str], *, test: bool) -> tuple[Estimate, int]:
    """Returns the mean over personas of the mean of their task means, where they have all
    `tasks`.
    """
    sizes = Counter((key.persona, key.task) for key in table)
    complete = {persona for persona, _ in sizes if all(sizes[persona, task] for task in tasks)}
    kept = {
        key: cell for key, cell in table.items() if key.task in tasks and key.persona in complete
    }
    observed = [
        Observation(cell.value, _cluster(key, len(complete)), 1 / sizes[key.persona, key.task])
        for key, cell in kept.items()
    ]
    estimate = stats.mean(observed, test=test).within(*((-4, 4) if test else (1, 5)))
    return estimate, sum(cell.units for cell in kept.values())


def _row(
    metric: str,
    labels: Labels,
    found: tuple[Estimate, int],
    units: Sequence[Unit],
    tasks: Sequence[str] = TASKS,
) -> Result:
    return Result.of(
        found[0],
        suite=NAME,
        metric=metric,
        labels=labels,
        better=METRICS[metric].better,
        n=found[1],
        unscored=Counter(
            each.reason for each in units if each.reason and each.labels["task"] in tasks
        ),
    )


def compute(units: Sequence[Unit]) -> list[Result]:
    results: list[Result] = []
    by_model = grouped(units, lambda unit: unit.labels["model"])
    for model, of_model in by_model.items():
        by_judge = grouped(of_model, lambda unit: unit.labels.get("judge"))
        views = [
            ({}, of_model),
            *(({"judge": name}, each) for name, each in by_judge.items() if name),
        ]
        for judge, seen in views:
            by_persona = grouped(seen, lambda unit: unit.labels["persona"])
            if len(by_persona) > 1:
                results += _scores(seen, {"model": model, **judge})
            for persona, members in by_persona.items():
                results += _scores(members, {"model": model, "persona": persona, **judge})
        for (first, a), (second, b) in combinations(by_judge.items(), 2):
            results += _agreement(
                a, b, {"model": model, "judge": str(first), "versus": str(second)}
            )
    return [*results, *_gaps(by_model)]


def _scores(units: Sequence[Unit], labels: Labels) -> Iterator[Result]:
    sides = grouped(units, lambda unit: unit.condition)
    tables = {condition: _table(side) for condition, side in sides.items()}
    if Condition.NO_PERSONA in tables:
        tables[Condition.EFFECT] = _minus(tables[Condition.PERSONA], tables[Condition.NO_PERSONA])
    for metric, tasks in _TASKS_OF.items():
        for condition, table in tables.items():
            found = _estimate(table, tasks, test=condition == Condition.EFFECT)
            members = sides.get(condition, units)
            yield _row(metric, labels | {"condition": condition}, found, members, tasks)


def _gaps(by_model: dict[str, list[Unit]]) -> Iterator[Result]:
    """Yields one model's score minus another's, paired by question."""
    if len(by_model) < 2:
        return
    own = {
        model: [unit for unit in units if unit.with_persona] for model, units in by_model.items()
    }
    tables = {model: _table(units) for model, units in own.items()}
    for first, second in permutations(own, 2):
        labels = {"model": first, "versus": second, "condition": Condition.PERSONA}
        gap, both = _minus(tables[first], tables[second]), own[first] + own[second]
        for metric, tasks in _TASKS_OF.items():
            yield _row(
                METRICS[metric].gap.name, labels, _estimate(gap, tasks, test=True), both, tasks
            )


def _agreement(first: Sequence[Unit], second: Sequence[Unit], labels: Labels) -> Iterator[Result]:
    """Yields the judges' agreement on the answers given with the persona.

    The control's would pad it with easy cases.
    """
    units = [unit for unit in (*first, *second) if unit.with_persona]
    by_answer = grouped((unit for unit in units if unit.value is not None), lambda u: u.exchange)
    pairs = [each for each in by_answer.values() if len(each) == 2]
    personas = len({a.labels["persona"] for a, _ in pairs})
    clusters = [_cluster(_key(a), personas) for a, _ in pairs]
    xs, ys = ([pair[side].value or 0 for pair in pairs] for side in (0, 1))
    same = [Observation(float(x == y), name) for x, y, name in zip(xs, ys, clusters, strict=True)]
    estimates = {
        "judge_agreement": stats.rate(same),
        "judge_spearman": stats.correlation(stats.ranks(xs), stats.ranks(ys), clusters),
    }
    for metric, estimate in estimates.items():
        yield _row(
            metric, labels | {"condition": Condition.PERSONA}, (estimate, 2 * len(pairs)), units
        )
