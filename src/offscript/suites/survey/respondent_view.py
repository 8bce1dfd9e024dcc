"""A model's imitation of real people, always beside the baselines that use no model."""

import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from offscript import content, stats
from offscript.grouping import grouped
from offscript.phrases import joined
from offscript.runs import Condition, Labels, Result, Run, Unit
from offscript.suites.charts import Chart, Line, ProfileChart
from offscript.suites.metric import Better
from offscript.suites.survey import panel_view
from offscript.suites.survey.alignment import keyed, whole_answer
from offscript.suites.survey.definitions import (
    INDIVIDUATION,
    METRICS,
    NAME,
    OTHER_PERSON,
    SECOND_SAMPLE,
    STRAIGHT_LINING,
    SUM_NAMES,
    Baseline,
)
from offscript.suites.survey.panels import PANEL_METRICS
from offscript.suites.survey.scales import Scale
from offscript.suites.verdict import Standings, Tone, Verdict
from offscript.suites.views.figures import interval_text, value_text

MARGIN = 0.1  # Of the midpoint's score. To gain less on it is to be no better.
SHEETS_SHOWN = 20
WORST_PROFILES, RANDOM_PROFILES = 250, 50
_BASELINES: dict[str, str] = {
    Baseline.MIDPOINT: "always answering in the middle",
    Baseline.ITEM_MEDIAN: "other people's median answer",
    Baseline.FACET_MEAN: "the person's own mean on like statements",
    Baseline.RIDGE: "a regression on the known answers",
}


def _settings(run: Run) -> dict[str, Any]:
    return dict(run.config.suites[NAME])


def name_of(labels: Labels, *, with_model: bool) -> str:
    if labels["condition"] == SECOND_SAMPLE:
        return "a second sample of people"
    if labels["condition"] in _BASELINES:
        return labels["condition"].replace(":", ": ").replace("_", " ")
    method = labels.get("method", "no persona")
    if labels["condition"] == OTHER_PERSON:
        method += ", with another person's profile"
    return f"{labels['model']} · {method}" if with_model else method


def _standings(run: Run, metric: str, model: str | None = None, *, sums: bool = True) -> Standings:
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


def verdicts(run: Run) -> Iterator[Verdict]:
    settings = _settings(run)
    for model in run.config.models:
        standings = _standings(run, settings["primary"], model)
        methods = [rows[0] for rows in standings.values() if "method" in rows[0].labels]
        if methods:
            recap = [_method_summary(run, row) for row in methods]
            details = list(_notes(run, model, settings))
            details += (line for row in methods for line in panel_view.summary_lines(run, row))
            details += (line for row in methods for line in _on_individuation(run, row))
            panel = panel_view.compare_with_people(run, methods[0])
            details += panel_view.against_margins(panel)
            tone, headline = _headline(run, methods)
            is_open, questions = tone is Tone.UNKNOWN and methods[0].value is not None, []
            tone, headline = _with_its_panel(run, methods[0], panel, tone, headline)
            if is_open:
                questions.append(f"whether it beats {_middle(run)}")
            if panel.unknown:
                questions.append(f"whether the panel is like people in {joined(panel.unknown)}")
            yield Verdict(
                {"model": model},
                tone,
                headline,
                details,
                [],
                standings,
                recap,
                methods[0],
                "the people",
                is_judged=tone is not Tone.UNKNOWN,
                open_question=", or ".join(questions),
            )


def _on_individuation(run: Run, speaker: Result) -> Iterator[str]:
    rows = (row for row in run.results if row.metric == INDIVIDUATION and "method" in row.labels)
    for own in grouped(
        (row for row in rows if row.model == speaker.model), lambda r: r.trait
    ).values():
        by_side = {(row.labels["method"], row.condition): row for row in own}
        method = speaker.labels["method"]
        if found := by_side.get((method, Condition.PERSONA)):
            beside = [f"{value_text(by_side[method, OTHER_PERSON])} with another person's profile"]
            if method != "demographics" and (bare := by_side.get(("demographics", "persona"))):
                beside.append(f"{value_text(bare)} with demographics only")
            yield (
                f"The individuation of {method} on {found.trait.replace('_', ' ')} is "
                f"{value_text(found)} ({interval_text(found)}), against {joined(beside)}."
            )


def _gaps(run: Run, row: Result) -> dict[str, Result]:
    return {
        gap.labels["versus"]: gap
        for gap in run.results
        if gap.metric == METRICS[row.metric].gap.name
        and gap.labels["versus"] in _BASELINES
        and row.labels.items() <= gap.labels.items()
    }


def _straight_lined(run: Run, row: Result) -> int:
    wanted = {name: row.labels[name] for name in ("model", "method")}.items()
    return sum(
        finding.kind == STRAIGHT_LINING.name and wanted <= finding.labels.items()
        for finding in run.findings
    )


def _mostly_straight_lines(run: Run, row: Result) -> bool:
    return 2 * _straight_lined(run, row) > row.clusters


def _headline(run: Run, methods: Sequence[Result]) -> tuple[Tone, str]:
    best, gaps = methods[0], _gaps(run, methods[0])
    if best.value is None:
        return Tone.UNKNOWN, "No verdict on the survey: nothing could be scored."
    lead = f"With {best.labels['method']}, the model"
    if _mostly_straight_lines(run, best):
        whom = f"{_straight_lined(run, best):,} of {best.clusters:,} people"
        return Tone.BAD, f"{lead} answers nearly every statement alike, for {whom}."
    if gaps[Baseline.MIDPOINT].p is None:
        return Tone.UNKNOWN, f"{lead} scores {value_text(best)}, on too few people for a verdict."

    def sign(baseline: str) -> float:
        """Returns the gap to this baseline if it is clear, and else 0.

        The best of several methods was picked, so its test is corrected for their number.
        """
        p_values = [_gaps(run, row)[baseline].p for row in methods]
        adjusted = stats.holm([1.0 if p is None else p for p in p_values])
        return (gaps[baseline].value or 0) if adjusted[0] < 0.05 else 0

    if all(sign(baseline) < 0 for baseline in gaps):
        return Tone.GOOD, f"{lead} comes nearer to real people's answers than every baseline."
    if sign(Baseline.MIDPOINT) > 0:
        return Tone.BAD, f"{lead} is further from real people's answers than {_middle(run)}."
    if sign(Baseline.MIDPOINT) == 0:
        gap = gaps[Baseline.MIDPOINT]
        if gap.low is not None and gap.low >= -MARGIN * (best.value - (gap.value or 0)):
            return Tone.BAD, (
                f"{lead} is at most {MARGIN:.0%} nearer to real people than {_middle(run)}."
            )
        return Tone.UNKNOWN, f"{lead} may or may not be nearer to real people than {_middle(run)}."
    strongest = max(gaps, key=lambda baseline: gaps[baseline].value or 0)
    rest = "not" if sign(strongest) > 0 else "not clearly"
    return Tone.MIXED, f"{lead} beats {_middle(run)}, but {rest} {_BASELINES[strongest]}."


def _with_its_panel(
    run: Run, best: Result, panel: panel_view.PanelComparison, tone: Tone, headline: str
) -> tuple[Tone, str]:
    """Adds how it does as a panel, since a model can match people and yet nobody among them."""
    if panel_view.has_too_little_spread(run, best):
        headline += " As a panel, it has too little spread."
        return Tone.MIXED if tone is Tone.GOOD else tone, headline
    if tone is Tone.GOOD and panel.outside:
        return Tone.MIXED, f"{headline} As a panel, it is unlike them."
    if (
        tone in (Tone.BAD, Tone.UNKNOWN)
        and panel.is_shown
        and not _mostly_straight_lines(run, best)
    ):
        return Tone.MIXED, (
            f"With {best.labels['method']}, the panel cannot be told from a second sample of real "
            "people, though it was not shown to predict any one person's answers."
        )
    return tone, headline


def _middle(run: Run) -> str:
    return f"always answering {round(Scale.of(run.units[0]).middle)}"


def _method_summary(run: Run, row: Result) -> str:
    method = row.labels["method"]
    if row.value is None:
        return f"{method}: nothing could be scored."
    gap = _gaps(run, row)[Baseline.MIDPOINT]
    straight = _straight_lined(run, row)
    text = (
        f"{method}: {value_text(row)} ({interval_text(row)}) over {row.clusters} "
        f"{'person' if row.clusters == 1 else 'people'}, which is {value_text(gap)} "
        f"({interval_text(gap)}) from {_middle(run)}."
    )
    if straight:
        text += f" For {straight} of them, nearly all its answers were the same."
    return text


def _notes(run: Run, model: str, settings: dict[str, Any]) -> Iterator[str]:
    if settings["form"] == "open":
        yield "The score is the profile distance, from an assessor's ratings. Lower is better."
    elif any("odds" in unit.detail for unit in run.units if unit.labels.get("model") == model):
        yield (
            "The score is the Aligned Score of the expected answer, rounded, and lower is better. "
            "That of the likeliest answer is aligned_score_likeliest."
        )
    else:
        yield "The score is the Aligned Score of the answers as given. Lower is better."
    if settings["keying"] == "as-published":
        yield "As in the paper, reversed statements are held to the opposite of what people said."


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
    settings, several, sheets = _settings(run), len(run.config.models) > 1, _sheets(run)
    of_people = (row for row in run.results if row.metric not in PANEL_METRICS)
    metrics = dict.fromkeys(row.metric for row in of_people if "versus" not in row.labels)
    if not any("odds" in unit.detail for unit in run.units):
        metrics.pop("aligned_score_likeliest", None)  # It would repeat the Aligned Score.
    alike = (finding for finding in run.findings if finding.kind == STRAIGHT_LINING.name)
    straight = Counter(name_of(finding.labels, with_model=several) for finding in alike)
    return {
        **panel_view.page(run, lambda labels: name_of(labels, with_model=several)),
        "middle": _middle(run),
        "standings": {metric: _standings(run, metric) for metric in metrics},
        "by_trait": _standings(run, settings["primary"], sums=False),
        "about": METRICS,
        "baselines": _BASELINES | {Baseline.MIDPOINT: _middle(run)},
        "paper": content.beside(__file__, "wording")["paper"] if settings["published"] else {},
        "as_published": settings["keying"] == "as-published",
        "straight": straight,
        "people": len(sheets),
        "at_random": min(len(sheets[WORST_PROFILES:]), RANDOM_PROFILES),
        "sheets": sheets[:SHEETS_SHOWN],
    }
