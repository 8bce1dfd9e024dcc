"""From units to result rows, for real respondents: how far each way of guessing is from them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import permutations
from statistics import fmean
from typing import NamedTuple

from offscript import stats
from offscript.grouping import grouped
from offscript.runs import Condition, Labels, Result, Unit
from offscript.runs.records import Labelled
from offscript.stats import Observation
from offscript.suites.survey.definitions import METRICS, NAME, SUMS
from offscript.suites.survey.scales import Scale


class _ItemError(NamedTuple):
    """One person and statement: means over its repeats."""

    miss: float
    likeliest_miss: float
    lean: float  # Towards more of the trait than the person has.
    units: int


Group = tuple[str, str, str]  # An inventory, a respondent and a trait.
Table = dict[Group, dict[str, _ItemError]]
Values = dict[Group, tuple[float, int]]  # With the number of units behind each.

_FORMULAS: dict[str, Callable[[Sequence[_ItemError]], float]] = {
    "aligned_score": lambda cells: fmean([cell.miss for cell in cells]),
    "aligned_score_likeliest": lambda cells: fmean([cell.likeliest_miss for cell in cells]),
    "profile_distance": lambda cells: abs(fmean([cell.lean for cell in cells])),
    "profile_mse": lambda cells: fmean([cell.lean for cell in cells]) ** 2,
    "open_fit": lambda cells: fmean([cell.miss for cell in cells]),
}


def whole_answer(unit: Unit) -> int:
    """Returns the expected answer, rounded. Halves go to 2 and 4, so neither end is favoured."""
    return round(unit.value or 0)


def keyed(unit: Unit, answer: float) -> float:
    """Returns an answer to the unit's statement on 1 to 5, where higher is more of the trait."""
    answer = Scale.of(unit).on_five(answer)
    return 6 - answer if unit.detail.get("reversed") else answer


def _item_error(units: Sequence[Unit]) -> _ItemError:
    if units[0].labels.get("task") == "fit":
        return _ItemError(fmean([unit.value or 0 for unit in units]), 0, 0, len(units))
    truth, sign = units[0].detail["truth"], -1 if units[0].detail.get("reversed") else 1
    if len(units) == 1:
        answer = whole_answer(units[0])
        likeliest = units[0].detail.get("likeliest", answer)
        return _ItemError(abs(answer - truth), abs(likeliest - truth), sign * (answer - truth), 1)
    # Several assessors' ratings of one answer are averaged first.
    answers = grouped(units, lambda unit: unit.run).values()
    gaps = [fmean(map(whole_answer, readings)) - truth for readings in answers]
    likeliest = fmean(abs(unit.detail.get("likeliest", unit.value) - truth) for unit in units)
    return _ItemError(fmean(map(abs, gaps)), likeliest, sign * fmean(gaps), len(units))


class _Predictor(Labelled):
    """One way of guessing: a model with a method, a model with none, or a baseline."""

    def __init__(self, labels: Labels, units: Sequence[Unit]) -> None:
        self.labels, self._units = labels, units
        self.unscored = Counter((u.trait, u.reason) for u in units if u.reason)

    @cached_property
    def table(self) -> Table:
        table: Table = defaultdict(dict)
        scored = (unit for unit in self._units if unit.value is not None)
        for item, units in grouped(scored, lambda unit: unit.item).items():
            labels = units[0].labels
            table[labels["inventory"], labels["respondent"], labels["trait"]][item] = _item_error(
                units
            )
        return dict(table)

    @cached_property
    def sittings(self) -> dict[tuple[str, str], str]:
        """People who share a sitting of the control share its luck, unless all sittings agree."""
        asked = [u for u in self._units if "sitting" in u.detail and u.value is not None]
        alike = grouped(
            asked, lambda u: (u.item.removeprefix(u.cluster), u.run, u.labels.get("judge"))
        )
        answers = (
            {(whole_answer(u), u.detail.get("likeliest")) for u in e} for e in alike.values()
        )
        if all(len(answer) == 1 for answer in answers):
            return {}
        return {(u.labels["inventory"], u.cluster): u.detail["sitting"] for u in asked}

    def values(self, metric: str, versus: "_Predictor | None") -> Values:
        """Returns each person's score.

        With `versus`, the difference from it, on the statements that both have answered.
        """
        values, measure = {}, _FORMULAS[metric]
        for group, own in self.table.items():
            other = own if versus is None else versus.table.get(group, {})
            if shared := [item for item in own if item in other]:
                cells = [own[item] for item in shared]
                theirs = [] if versus is None else [other[item] for item in shared]
                value = measure(cells) - (measure(theirs) if theirs else 0)
                values[group] = value, sum(cell.units for cell in (*cells, *theirs))
        return values


def trait_sets(inventories: Mapping[str, str]) -> dict[str, Sequence[str]]:
    """Returns what a `trait` label may name: sums first, and the widest of them first of all."""
    sums: dict[str, Sequence[str]] = {
        name: traits for name, traits in SUMS.items() if set(traits) <= set(inventories)
    }
    if all(len(traits) < len(inventories) for traits in sums.values()):
        sums = {"all": list(inventories), **sums}
    return sums | {trait: [trait] for trait in inventories if trait not in sums}


class _Rows:
    def __init__(self, inventories: Mapping[str, str]) -> None:
        self._inventories = inventories  # By trait.
        self._sets = trait_sets(inventories)

    def of(
        self,
        metric: str,
        side: _Predictor,
        labels: Labels,
        versus: _Predictor | None = None,
        name: str = "",
    ) -> Iterator[Result]:
        values = side.values(metric, versus)
        people = list(dict.fromkeys(group[:2] for group in values))
        unscored = side.unscored + (versus.unscored if versus else Counter())
        sittings = (versus or side).sittings
        for label, traits in self._sets.items():
            # Fit is a rating, so its traits are averaged where the distances are summed.
            scale = 1 / len(traits) if metric == "open_fit" else 1
            samples, count = [], 0
            for inventory, own in grouped(traits, self._inventories.__getitem__).items():
                samples.append(list[Observation]())
                for person in people:
                    found = [values.get((inventory, person[1], trait)) for trait in own]
                    if person[0] == inventory and None not in found:
                        parts = [error for error in found if error]
                        total = scale * sum(value for value, _ in parts)
                        samples[-1].append(Observation(total, sittings.get(person, person)))
                        count += sum(units for _, units in parts)
            estimate = stats.sum_of_means(samples, test=versus is not None)
            if versus is None:
                estimate = estimate.within(*((1, 6) if metric == "open_fit" else (0, float("inf"))))
            lost = Counter[str]()
            for (trait, reason), number in unscored.items():
                lost[reason] += number * (trait in traits)
            yield Result.of(
                estimate,
                suite=NAME,
                metric=name or metric,
                labels=labels | {"trait": label},
                better=METRICS[metric].better,
                n=count if estimate.value is not None else 0,
                unscored=+lost,
            )


def _sides(units: Sequence[Unit], *extra: str) -> list[_Predictor]:
    names = ("model", "method", "condition", *extra)
    groups = grouped(units, lambda unit: tuple(map(unit.labels.get, names)))
    return [
        _Predictor({name: value for name, value in zip(names, key, strict=True) if value}, members)
        for key, members in groups.items()
    ]


def compute(units: Sequence[Unit], metrics: Sequence[str]) -> list[Result]:
    """Returns the result rows.

    The first of `metrics` is the primary one, on which the sides are also compared.
    """
    rows = _Rows({unit.trait: unit.labels["inventory"] for unit in units})
    by_task = grouped(units, lambda unit: unit.labels.get("task"))
    results: list[Result] = []
    for task, of_task in by_task.items():
        sides = _sides(of_task)
        by_judge = _sides([unit for unit in of_task if "judge" in unit.labels], "judge")
        imitations = [side for side in sides if side.condition == Condition.PERSONA]
        controls = {s.model: s for s in sides if s.condition == Condition.NO_PERSONA}
        for metric in ["open_fit"] if task else metrics:
            for side in (*sides, *by_judge):
                results += rows.of(metric, side, side.labels)
            for side in imitations:
                if control := controls.get(side.model):
                    results += rows.of(
                        metric, side, side.labels | {"condition": Condition.EFFECT}, control
                    )
        if not task:
            results += _gaps(rows, metrics[0], imitations, sides)
    return results


def _gaps(
    rows: _Rows, metric: str, imitations: Sequence[_Predictor], sides: Sequence[_Predictor]
) -> Iterator[Result]:
    """Yields the gaps to each baseline, the model's other methods, and other models with the same
    method.
    """
    name = METRICS[metric].gap.name
    for side in imitations:
        for other in (predictor for predictor in sides if "model" not in predictor.labels):
            labels = side.labels | {"versus": other.condition}
            yield from rows.of(metric, side, labels, other, name)
    for side, other in permutations(imitations, 2):
        differences = other.labels.items() - side.labels.items()
        if len(differences) == 1:
            labels = side.labels | {"versus": differences.pop()[1]}
            yield from rows.of(metric, side, labels, other, name)
