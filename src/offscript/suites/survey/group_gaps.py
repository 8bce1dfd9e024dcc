"""Whether a simulated panel flattens or exaggerates the gaps between groups of people."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median

import numpy as np

from offscript import stats
from offscript.inputs.amounts import amount
from offscript.runs import Condition, Finding, Result
from offscript.stats import Estimate, Observation
from offscript.suites.survey.definitions import EXAGGERATES, FLATTENS, NAME, REAL_PEOPLE
from offscript.suites.survey.inventories import Answers, mean_of
from offscript.suites.survey.panels import LEAST_PEOPLE, SimulatedPanel
from offscript.suites.survey.scales import Scale

_MOST_GROUPS = 4  # Of one column. The largest are taken, and never those that differ most.
_FEW_VALUES = 6  # A column with more, which are mostly numbers, is split at its median.


def _groups(values: Sequence[str]) -> list[str]:
    read = {value: amount(value, ".") for value in values if value}
    numbers = {text: number for text, number in read.items() if number is not None}
    if len(numbers) <= max(_FEW_VALUES, len(read) / 2):
        spellings = {value.casefold(): value for value in reversed(values)}
        return [spellings[value.casefold()] for value in values]
    middle = median(numbers[value] for value in values if value in numbers)
    names = {True: f"over {middle:g}", False: f"up to {middle:g}"}
    return [names[numbers[value] > middle] if value in numbers else "" for value in values]


def _comparisons(panel: SimulatedPanel) -> Iterator[tuple[dict[str, str], Answers, Answers]]:
    """Yields each group's members beside those of its column's largest group."""
    about = {unit.cluster: unit.detail.get("about", {}) for unit in panel.units}
    for column in dict.fromkeys(name for columns in about.values() for name in columns):
        groups = _groups([about[person].get(column, "") for person in panel.people])
        sizes = Counter(filter(None, groups)).most_common(_MOST_GROUPS)
        largest, *others = [name for name, size in sizes if size >= LEAST_PEOPLE] or [""]
        members = np.array(groups)
        for name in others:
            yield (
                {"by": column, "group": name, "versus": largest},
                members == name,
                members == largest,
            )


def _trait_scores(panel: SimulatedPanel, answers: Answers, trait: str) -> Answers:
    turned = np.array([bool(unit.detail.get("reversed")) for unit in panel.items])
    keyed = np.where(turned, 2 * Scale.of(panel.units[0]).middle - answers, answers)
    return mean_of(keyed, np.array([unit.trait == trait for unit in panel.items]))


def _gap(scores: Answers, group: Answers, others: Answers) -> Estimate:
    samples = [
        [Observation(answer, n) for n, answer in enumerate(side.tolist()) if not np.isnan(answer)]
        for side in (scores[group], -scores[others])
    ]
    return stats.sum_of_means(samples, test=True)


def compute(panels: Sequence[SimulatedPanel]) -> tuple[list[Result], list[Finding]]:
    results, findings = list[Result](), list[Finding]()
    for panel in (panel for panel in panels if panel.condition == Condition.PERSONA):
        found = []
        for labels, *members in _comparisons(panel):
            for trait in dict.fromkeys(unit.trait for unit in panel.items):
                own, real = (_trait_scores(panel, e, trait) for e in (panel.answers, panel.real))
                about = labels | {"trait": trait}
                found.append(
                    (
                        panel.row("group_gap", _gap(own, *members), **about),
                        panel.row(
                            "group_gap", _gap(real, *members), **about, condition=REAL_PEOPLE
                        ),
                        panel.row("group_gap_error", _gap(own - real, *members), **about),
                    )
                )
        adjusted = stats.holm([1.0 if error.p is None else error.p for *_, error in found])
        for (own_gap, real_gap, error), p in zip(found, adjusted, strict=True):
            results += [own_gap, real_gap, error]
            if p < stats.LEVEL:
                findings.append(_finding(panel, own_gap, real_gap))
    return results, findings


def _finding(panel: SimulatedPanel, own: Result, real: Result) -> Finding:
    simulated, true, labels = own.value or 0.0, real.value or 0.0, own.labels
    kind, verb = (
        (FLATTENS, "flattens") if abs(simulated) < abs(true) else (EXAGGERATES, "exaggerates")
    )
    if simulated * true < 0 and max(own.p or 0, real.p or 0) < stats.LEVEL:
        verb = "reverses"
    return Finding(
        kind=kind.name,
        suite=NAME,
        labels=labels,
        unit=panel.units[0].id,
        message=f"It {verb} a gap in {labels['trait'].replace('_', ' ')}. The difference for "
        f"{labels['by']} {labels['group']} against {labels['versus']} is {simulated:+.2f} "
        f"in the model's answers, and {true:+.2f} among the real people.",
        severity=0.5,
    )
