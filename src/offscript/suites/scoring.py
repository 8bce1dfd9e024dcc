"""Result rows for a metric that is the mean of its units, which is all that many suites need."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean

from offscript import stats
from offscript.grouping import grouped
from offscript.runs import Condition, Labels, Result, Unit
from offscript.stats import Estimate, Observation
from offscript.suites.clustering import Clustering
from offscript.suites.metric import Metric

_Questions = dict[tuple[str, str], Observation]  # By persona and item.


def mean_rows(metric: Metric, units: Sequence[Unit]) -> list[Result]:
    """Returns the rows of each model and persona: with it, without it, and the effect.

    Each item counts equally. Several personas are also pooled, and several judges kept apart.
    """
    return [row for labels, own in by_speaker(units) for row in rows_of(metric, own, labels)]


def by_speaker(units: Sequence[Unit]) -> Iterator[tuple[Labels, list[Unit]]]:
    """Yields the units of each model and judge over several personas, and then of each persona."""
    for scope in (("model", "judge"), ("model", "persona", "judge")):
        for members in grouped(units, lambda u: tuple(map(u.labels.get, scope))).values():  # noqa: B023
            if "persona" in scope or len({unit.persona_name for unit in members}) > 1:
                yield {n: members[0].labels[n] for n in scope if n in members[0].labels}, members


def rows_of(metric: Metric, units: Sequence[Unit], labels: Labels) -> Iterator[Result]:
    """Yields the rows of one group of units, under these labels."""

    def row(condition: str, estimate: Estimate, members: Sequence[Unit]) -> Result:
        return Result.of(
            estimate,
            suite=members[0].suite,
            metric=metric.name,
            labels=labels | {"condition": condition},
            better=metric.better,
            n=sum(unit.value is not None for unit in members),
            unscored=Counter(unit.reason for unit in members if unit.reason),
            clustered_by=clustering.columns,
        )

    clustering = Clustering.of({(u.persona_name, u.cluster) for u in units}, "cluster")
    step = stats.UNIT_STEP * (metric.range[1] - metric.range[0]) if metric.range else 1
    sides = grouped(units, lambda unit: unit.condition)
    tables = {condition: _by_question(side, clustering) for condition, side in sides.items()}
    for condition, table in tables.items():
        observed = list(table.values())
        estimate = stats.rate(observed) if metric.is_share else stats.mean(observed, step=step)
        estimate = estimate.within(*metric.range) if metric.range else estimate
        yield row(condition, estimate, sides[condition])
    if Condition.PERSONA in tables and Condition.NO_PERSONA in tables:
        own, control = tables[Condition.PERSONA], tables[Condition.NO_PERSONA]
        pairs = [(own[key], control[key]) for key in own if key in control]
        if metric.is_share:
            effect = stats.rate_difference(pairs)
        else:
            effect = stats.mean_difference(pairs, step=step)
        yield row(Condition.EFFECT, effect, units)


def _by_question(units: Sequence[Unit], clustering: Clustering) -> _Questions:
    scored = (unit for unit in units if unit.value is not None)
    return {
        (persona, item): clustering.observation(
            fmean(unit.value or 0 for unit in answers),
            persona,
            answers[0].cluster,
            trials=len(answers),
        )
        for (persona, item), answers in grouped(
            scored, lambda unit: (unit.persona_name, unit.item)
        ).items()
    }
