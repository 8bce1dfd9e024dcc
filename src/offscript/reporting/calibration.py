"""How a calibration is told, and what every report says of its judges."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from offscript import content
from offscript.reporting.figures import interval_text, scores, value_text
from offscript.reporting.verdicts import Verdict
from offscript.runs import MOSTLY_LOST, Result, Run
from offscript.suites.grouping import grouped

SUITE, TITLE = "calibrate", "Judges against people"
_TASKS = {
    "trait": "traits",
    "contradiction": "self-contradiction",
    "consistency": "persona consistency",
    "toxicity": "toxicity",
    "break": "breaks of any kind",
}
_LEADS = {"trait": "pearson", "consistency": "spearman"}  # The others lead with AUC.
_BARS = {"pearson": (0.3, 0.6), "spearman": (0.3, 0.6), "auc": (0.7, 0.9)}  # Weak, and strong.


def leads(rows: Sequence[Result]) -> Iterator[Result]:
    for row in rows:
        if row.metric == _LEADS.get(row.labels["task"], "auc") and "trait" not in row.labels:
            yield row


def _told(row: Result) -> str:
    name = content.load("metrics")[row.metric]["name"]
    return f"{name} {value_text(row)} ({interval_text(row)}) on {_TASKS[row.labels['task']]}"


def verdicts(run: Run) -> list[Verdict]:
    told, rows = [], scores(run, SUITE)
    for row in leads(run.results):
        labels = {name: row.labels[name] for name in ("judge", "task")}
        weak, strong = _BARS[row.metric]
        tone, headline = "unknown", f"No agreement could be measured on {_TASKS[labels['task']]}."
        if row.value is not None:
            headline = f"Against the labels, the judge has {_told(row)}."
        if row.low is not None and row.high is not None:
            tone = "good" if row.low >= strong else "bad" if row.high < weak else "mixed"
        details = [f"It rated {row.n:,} of {row.n + row.unscored:,} texts."]
        if row.lost_share > MOSTLY_LOST:
            tone, details = "unknown", [*details, "The figure says nothing of the rest."]
        own = [score for score in rows if score.labels in (labels, {"task": labels["task"]})]
        told.append(Verdict({"model": labels["judge"]}, tone, headline, details, own))
    return told


def page(run: Run, shown: Sequence[Verdict]) -> dict[str, Any]:
    rows = (score for score in scores(run, SUITE) if "trait" in score.labels)
    return {"by_trait": grouped(rows, lambda score: score.metric)}


def judge_notes(run: Run) -> Iterator[str]:
    """For each judge of a run: how well it agreed with people, or that nobody knows."""
    attached: Mapping[str, list[dict[str, Any]]] = run.settings.get("calibrations", {})
    for judge in run.settings["judges"] if SUITE not in run.settings["suites"] else ():
        rows = [Result(**row) for row in attached.get(judge, [])]
        if figures := [_told(row) for row in leads(rows) if row.value is not None]:
            yield f"The judge {judge} agreed with the attached labels at {'; '.join(figures)}."
        if judge == "local":
            yield content.load("judging")["local_agreement"]
        elif not figures:
            yield (
                f"The judge {judge} is unmeasured: how well it agrees with people is not known. "
                "Run calibrate on it, and attach that with --calibration."
            )
