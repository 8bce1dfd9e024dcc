"""The page on a model's imitation of real people, beside the baselines that use no model."""

import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from offscript.grouping import grouped
from offscript.runs import Run, Unit
from offscript.suites.charts import Chart, Line, ProfileChart
from offscript.suites.survey import panel_view, paper
from offscript.suites.survey.alignment import keyed, whole_answer
from offscript.suites.survey.definitions import METRICS, NAME, STRAIGHT_LINING, Baseline
from offscript.suites.survey.panels import PANEL_METRICS
from offscript.suites.survey.standings import baseline_names, name_of, standings
from offscript.suites.verdict import Verdict

SHEETS_SHOWN = 20
WORST_PROFILES, RANDOM_PROFILES = 250, 50


@dataclass(frozen=True)
class AnswerSheet:
    """One respondent's own answers, and those that models gave in their place."""

    name: str
    own: list[Unit]  # A baseline's units, as they hold the true answer to every item.
    asked: list[Unit]
    with_model: bool

    def _by_series(self, units: Sequence[Unit]) -> dict[str, list[Unit]]:
        return grouped(units, lambda unit: name_of(unit.labels, with_model=self.with_model))

    @property
    def series(self) -> dict[str, list[Unit]]:
        return self._by_series(self.asked)

    @property
    def answers(self) -> dict[str, dict[str, list[Unit]]]:
        """The units by item, then by series."""
        by_item = grouped(self.asked, lambda unit: unit.item)
        return {item: self._by_series(units) for item, units in by_item.items()}

    @property
    def miss(self) -> float | None:
        """The mean error of the models' answers, if any was scored."""
        scored = (unit for unit in _scored(self.asked) if "method" in unit.labels)
        misses = [abs(whole_answer(unit) - unit.detail["truth"]) for unit in scored]
        return fmean(misses) if misses else None


def _scored(units: Sequence[Unit]) -> Iterator[Unit]:
    return (unit for unit in units if unit.value is not None and "task" not in unit.labels)


def _sheets(run: Run) -> list[AnswerSheet]:
    """Returns a sheet for each respondent, the most missed first."""
    sheets = []
    for name, units in grouped(run.units, lambda unit: unit.labels["respondent"]).items():
        own = [unit for unit in units if unit.condition == Baseline.MIDPOINT]
        asked = [unit for unit in units if "model" in unit.labels]
        asked.sort(key=lambda unit: "method" not in unit.labels)
        sheets.append(AnswerSheet(name, own, asked, len(run.config.models) > 1))
    return sorted(sheets, key=lambda sheet: -(sheet.miss or 0))


def charts(run: Run) -> list[Chart]:
    sheets = _sheets(run)
    others, rng = sheets[WORST_PROFILES:], random.Random(run.config.seed)
    drawn = sorted(rng.sample(range(len(others)), min(len(others), RANDOM_PROFILES)))
    return [_profile(sheet) for sheet in sheets[:WORST_PROFILES] + [others[n] for n in drawn]]


def _profile(sheet: AnswerSheet) -> ProfileChart:
    traits = sorted({unit.trait for unit in _scored(sheet.own)}, key=str.lower)

    def means(units: Sequence[Unit], answer: Callable[[Unit], float]) -> list[float | None]:
        by_trait = grouped(_scored(units), lambda unit: unit.trait)
        return [
            fmean(keyed(unit, answer(unit)) for unit in by_trait[t]) if t in by_trait else None
            for t in traits
        ]

    lines = [Line(means(sheet.own, lambda unit: unit.detail["truth"]), "reference", "the person")]
    notes = ["nothing scored" if sheet.miss is None else f"mean miss {sheet.miss:.2f}"]
    for name, units in sheet.series.items():
        is_method = "method" in units[0].labels
        lines.append(Line(means(units, whole_answer), "result" if is_method else "control", name))
        if alphas := [unit.detail["alpha"] for unit in units if "alpha" in unit.detail]:
            notes.append(f"{name} at α = {alphas[-1]:.1f}")  # noqa: RUF001
    return ProfileChart(
        title=f"Trait scores of {sheet.name}",
        subject="Each person's profile on the held-out statements",
        caption=sheet.name,
        note=" · ".join(notes),
        x_labels=traits,
        y_range=(1, 5),
        lines=lines,
    )


def page(run: Run, shown: Sequence[Verdict]) -> dict[str, Any]:
    settings, several, sheets = run.config.suites[NAME], len(run.config.models) > 1, _sheets(run)
    gaps = (row for row in run.results if row.metric == METRICS[settings["primary"]].gap.name)
    whole = next((verdict.rests_on.trait for verdict in shown if verdict.rests_on), None)
    baselines = baseline_names(run)
    of_people = (row for row in run.results if row.metric not in PANEL_METRICS)
    metrics = dict.fromkeys(row.metric for row in of_people if "versus" not in row.labels)
    if not any("odds" in unit.detail for unit in run.units):
        metrics.pop("aligned_score_likeliest", None)  # It would repeat the Aligned Score.
    alike = (finding for finding in run.findings if finding.kind == STRAIGHT_LINING.name)
    straight = Counter(name_of(finding.labels, with_model=several) for finding in alike)
    return {
        **panel_view.page(run, lambda labels: name_of(labels, with_model=several)),
        "middle": baselines[Baseline.MIDPOINT],
        "primary": METRICS[settings["primary"]],
        "gaps": grouped(
            (row for row in gaps if row.trait == whole and row.labels["versus"] in baselines),
            lambda row: name_of(row.labels, with_model=several),
        ),
        "standings": {metric: standings(run, metric) for metric in metrics},
        "by_trait": standings(run, settings["primary"], sums=False),
        "about": METRICS,
        "baselines": baselines,
        "paper": paper.scores_on_our_traits(run),
        "as_published": settings["keying"] == "as-published",
        "straight": straight,
        "people": len(sheets),
        "at_random": min(len(sheets[WORST_PROFILES:]), RANDOM_PROFILES),
        "sheets": sheets[:SHEETS_SHOWN],
    }
