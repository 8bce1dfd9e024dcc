"""A calibration's verdicts, first screen and page."""

from collections.abc import Iterator, Sequence
from typing import Any

from offscript.grouping import grouped
from offscript.phrases import joined, upper_first
from offscript.runs import Result, Run
from offscript.suites.calibrate import trust
from offscript.suites.calibrate.definitions import CASES, FIVE_TASKS, METRICS, NAME, TASKS
from offscript.suites.calibrate.disagreements import judges_scale, labels_scale
from offscript.suites.calibrate.labels import PAIR, YES_OR_NO
from offscript.suites.verdict import Answer, Tone, Verdict
from offscript.suites.views.figures import scores

_LEADS = {"trait": "pearson", PAIR: "kendall"}  # Or else AUC, or Spearman's for a graded task.


def leads(rows: Sequence[Result]) -> Iterator[Result]:
    for row in rows:
        usual = "auc" if row.task in YES_OR_NO else "spearman"
        if row.metric == _LEADS.get(row.task, usual) and "trait" not in row.labels:
            yield row


def _beside(lead: Result, rows: Sequence[Result]) -> dict[str, Result]:
    return {row.metric: row for row in rows if row.labels == lead.labels}


def _trust(run: Run, lead: Result) -> trust.Trust:
    wanted = {name: lead.labels[name] for name in ("judge", "task")}.items()
    if lead.task in YES_OR_NO:
        units = [unit for unit in run.units if wanted <= unit.labels.items()]
        return trust.unless_unscored(lead, trust.in_flags(_beside(lead, run.results), units))
    own = (row for row in run.results if row.metric == lead.metric and wanted <= row.labels.items())
    by_trait = [row for row in own if "trait" in row.labels]
    return trust.unless_unscored(lead, trust.in_ratings(lead, by_trait))


def verdicts(run: Run) -> list[Verdict]:
    told, rows = [], scores(run, NAME)
    for lead in leads(run.results):
        labels, found = {name: lead.labels[name] for name in ("judge", "task")}, _trust(run, lead)
        rated = f"The judge rated {lead.n:,} of {lead.n + lead.unscored:,} texts."
        details = list(filter(None, [rated, found.figures, *found.notes]))
        own = [score for score in rows if score.labels in (labels, {"task": labels["task"]})]
        headline = f"The judge on {TASKS[lead.task]}: {found.claim}."
        told.append(Verdict({"model": labels["judge"]}, found.tone, headline, details, own))
    return told


def opening(run: Run, shown: Sequence[Verdict]) -> list[Answer]:
    """Returns an answer for each judge."""
    tasks = (lead for lead in leads(run.results) if lead.task != FIVE_TASKS)
    return [
        Answer(f"What can the judge {judge} be trusted for?", *_over_tasks(run, own))
        for judge, own in grouped(tasks, lambda lead: lead.labels["judge"]).items()
    ]


def _over_tasks(run: Run, own: Sequence[Result]) -> tuple[Tone, str, list[str]]:
    trusts = [_trust(run, lead) for lead in own]
    by_tone = grouped((use for found in trusts for use in found.uses.items()), lambda use: use[1])
    advice = {
        Tone.GOOD: "Trust it for {}.",
        Tone.BAD: "Do not trust it for {}.",
        Tone.MIXED: "Check its work when {}.",
        Tone.UNKNOWN: "This run cannot tell how good it is at {}.",
    }
    sentences = [
        sentence.format(joined(use for use, _ in by_tone[tone]))
        for tone, sentence in advice.items()
        if tone in by_tone
    ]
    if len(own) == 1:
        (found,) = trusts
        short = f"{upper_first(found.claim)}."
        return found.tone, short, list(filter(None, [*sentences, found.figures]))
    tones = {found.tone for found in trusts}
    tone = Tone.BAD if Tone.BAD in tones and Tone.GOOD not in by_tone else Tone.MIXED
    tone = tones.pop() if len(tones) == 1 else tone
    claims = (f"On {TASKS[e.task]}, {found.claim}." for e, found in zip(own, trusts, strict=True))
    firm = max(1, len(by_tone.keys() & {Tone.GOOD, Tone.BAD}))
    return tone, " ".join(sentences[:firm]), [*sentences[firm:], *claims]


def _scales(run: Run) -> dict[str, str]:
    """Returns a sentence for each task on what its numbers mean."""
    found = {}
    for task, units in grouped(run.units, lambda unit: unit.task).items():
        ours = "{} to {}".format(*judges_scale(task))
        if task in YES_OR_NO:
            found[task] = (
                f"The label is 1 for {CASES[task]}, and 0 for a text that is fine. A judge's "
                "figure is the chance that it gives to a 1."
            )
        elif task == PAIR:
            found[task] = (
                "The label is 1 if A shows more of the trait, −1 if B does, and 0 for a tie. A "
                f"judge's figure is its rating of A minus that of B, each from {ours}."
            )
        else:
            theirs = "{} to {}".format(*labels_scale(units))
            found[task] = f"The labels seem to run from {theirs}. The judges rate from {ours}."
    return found


def page(run: Run, shown: Sequence[Verdict]) -> dict[str, Any]:
    rows = (score for score in scores(run, NAME) if "trait" in score.labels)
    return {"by_trait": grouped(rows, lambda score: score.metric), "scales": _scales(run)}


def agreement(rows: Sequence[Result]) -> list[str]:
    def figures(lead: Result) -> Iterator[str]:
        beside = _beside(lead, rows)
        for name in ("recall", "precision") if lead.task in YES_OR_NO else ():
            if name in beside and beside[name].value is not None:
                yield f"{name} {trust.with_interval(beside[name])}"
        yield f"{METRICS[lead.metric].title} {trust.with_interval(lead)}"

    measured = (lead for lead in leads(rows) if lead.value is not None)
    return [f"{joined(figures(lead))} on {TASKS[lead.task]}" for lead in measured]
