"""The ways of guessing real people's answers, named and put in order."""

from offscript.grouping import grouped
from offscript.runs import Condition, Labels, Run
from offscript.suites.metric import Better
from offscript.suites.survey.definitions import (
    NAME,
    OTHER_PERSON,
    SECOND_SAMPLE,
    SUM_NAMES,
    Baseline,
)
from offscript.suites.survey.scales import Scale
from offscript.suites.verdict import Standings


def baseline_names(run: Run) -> dict[str, str]:
    """Returns what each baseline does, by its condition."""
    scale = next((Scale.of(unit) for unit in run.units if unit.suite == NAME), Scale())
    return {
        Baseline.MIDPOINT: f"always answering {round(scale.middle)}",
        Baseline.ITEM_MEDIAN: "other people's median answer",
        Baseline.FACET_MEAN: "the person's own mean on similar statements",
        Baseline.RIDGE: "a regression on the known answers",
    }


def name_of(labels: Labels, *, with_model: bool) -> str:
    if labels["condition"] == SECOND_SAMPLE:
        return "a second sample of people"
    if labels["condition"] in tuple(Baseline):
        return labels["condition"].replace(":", ": ").replace("_", " ")
    method = labels.get("method", "no persona")
    if labels["condition"] == OTHER_PERSON:
        method += ", with another person's profile"
    return f"{labels['model']} · {method}" if with_model else method


def standings(run: Run, metric: str, model: str | None = None, *, sums: bool = True) -> Standings:
    """Methods, controls and baselines, the best first."""
    rows = [
        row
        for row in run.results
        if row.metric == metric
        and row.condition != Condition.EFFECT
        and "judge" not in row.labels
        and (row.trait in SUM_NAMES) == sums
        and model in (None, row.labels.get("model", model))
    ]
    several = model is None and len(run.config.models) > 1
    sides = grouped(rows, lambda row: name_of(row.labels, with_model=several))

    def rank(name: str) -> float:
        first = sides[name][0]
        sign = -1 if first.better == Better.HIGHER else 1
        return float("inf") if first.value is None else sign * first.value

    return {name: sides[name] for name in sorted(sides, key=rank)}
