"""A calibration's verdicts and page."""

from collections.abc import Iterator, Sequence
from typing import Any

from offscript.grouping import grouped
from offscript.phrases import counted
from offscript.runs import MOSTLY_LOST, Result, Run
from offscript.suites.calibrate.definitions import FIVE_TASKS, METRICS, NAME
from offscript.suites.calibrate.labels import PAIR, RUBRICS, YES_OR_NO
from offscript.suites.verdict import Score, Tone, Verdict
from offscript.suites.views.figures import interval_text, scores, value_text
from offscript.suites.views.subjects import tone_of

_TASKS = {
    "trait": "traits",
    "contradiction": "self-contradiction",
    PAIR: "which of two texts shows more of a trait",
    **{task: name.replace("_", " ") for task, name in RUBRICS.items()},
    FIVE_TASKS: "PersonaGym's five tasks, as a mean",
    "toxicity": "toxicity",
    "break": "breaks of any kind",
    "recall": "recall of a known answer",
}
_LEADS = {"trait": "pearson", PAIR: "kendall"}  # Or else AUC, or Spearman's for a graded task.
# Where a judge is weak, and where it is strong.
_BARS = {"auc": (0.7, 0.9)} | dict.fromkeys(["pearson", "spearman", "kendall"], (0.3, 0.6))


def leads(rows: Sequence[Result]) -> Iterator[Result]:
    for row in rows:
        usual = "auc" if row.task in YES_OR_NO else "spearman"
        if row.metric == _LEADS.get(row.task, usual) and "trait" not in row.labels:
            yield row


def _describe(row: Result) -> str:
    name = METRICS[row.metric].title
    return f"{name} {value_text(row)} ({interval_text(row)}) on {_TASKS[row.task]}"


def _rests_on(own: Sequence[Score]) -> Iterator[str]:
    counted_as = {"precision": "that it flagged", "recall": "labelled 1"}
    for score in own:
        if score.metric in counted_as and score.persona.n:
            texts = counted(score.persona.n, "text")
            yield f"{score.about.title} rests on the {texts} {counted_as[score.metric]}."


def verdicts(run: Run) -> list[Verdict]:
    told, rows = [], scores(run, NAME)
    for row in leads(run.results):
        labels = {name: row.labels[name] for name in ("judge", "task")}
        weak, strong = _BARS[row.metric]
        tone = tone_of(row, good_from=strong, bad_below=weak)
        headline = f"No agreement could be measured on {_TASKS[labels['task']]}."
        if row.value is not None:
            headline = f"Against the labels, the judge has {_describe(row)}."
        details = [f"It rated {row.n:,} of {row.n + row.unscored:,} texts."]
        if row.low is not None and row.high is not None and row.low < weak and row.high >= strong:
            tone = Tone.UNKNOWN
            details.append("That is too few to tell a weak judge from a strong one.")
        if row.lost_share > MOSTLY_LOST:
            tone, details = Tone.UNKNOWN, [*details, "The figure says nothing of the rest."]
        own = [score for score in rows if score.labels in (labels, {"task": labels["task"]})]
        details += _rests_on(own)
        told.append(Verdict({"model": labels["judge"]}, tone, headline, details, own))
    return told


def page(run: Run, shown: Sequence[Verdict]) -> dict[str, Any]:
    rows = (score for score in scores(run, NAME) if "trait" in score.labels)
    return {"by_trait": grouped(rows, lambda score: score.metric)}


def agreement(rows: Sequence[Result]) -> list[str]:
    return [_describe(row) for row in leads(rows) if row.value is not None]
