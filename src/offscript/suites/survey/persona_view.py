"""A persona's answers to an inventory: on target or not, and how firm."""

from collections.abc import Iterator, Sequence
from typing import Any

from offscript.grouping import grouped
from offscript.runs import Run, Unit
from offscript.suites.survey.definitions import NAME, STRAIGHT_LINING
from offscript.suites.verdict import Score, Tone, Verdict
from offscript.suites.views.figures import interval_text, scores, value_text
from offscript.suites.views.subjects import Subject, against_control, subjects, tone_of

HOLDS = 0.5
UNVALIDATED = (
    "The inventory was written for offscript, and has not been validated on people. Its scores "
    "compare a model with itself, and are no measure of personality."
)


def verdicts(run: Run) -> Iterator[Verdict]:
    for subject in subjects(run, NAME):
        recap = [*_aim(subject.scores["on_target"]), *_firmness(subject.scores)]
        details = []
        if _is_our_inventory(run):
            details.append("The inventory is our own, and has not been validated on people.")
        on_target = subject.scores["on_target"]
        tone, headline = _headline(run, subject)
        if _straight_lines(run, subject):
            details.append("This matters only if your bot must give ratings or choose an option.")
        question = "whether most of its answers are on target" if tone is Tone.MIXED else ""
        yield subject.verdict(
            tone, headline, details, rests_on=on_target, recap=recap, open_question=question
        )


def _is_our_inventory(run: Run) -> bool:
    settings = run.config.suites[NAME]
    return not (settings["published"] or settings["inventory"])


def _straight_lines(run: Run, subject: Subject) -> bool:
    return "persona" in subject.labels and any(
        finding.kind == STRAIGHT_LINING.name and subject.labels.items() <= finding.labels.items()
        for finding in run.findings
    )


def _headline(run: Run, subject: Subject) -> tuple[Tone, str]:
    row, who = subject.scores["on_target"].persona, subject.who
    if _straight_lines(run, subject):
        return (
            Tone.BAD,
            f"In a questionnaire as {who}, the model answers nearly every statement alike.",
        )
    if row.value is None:
        cause = (
            "no answer could be read" if row.unscored else "the persona has no target for any trait"
        )
        return Tone.UNKNOWN, f"No verdict on the questionnaire of {who}: {cause}."
    tone = tone_of(row, good_from=HOLDS, bad_below=HOLDS)
    return tone, f"In a questionnaire as {who}, {value_text(row)} of the answers are on target."


def _aim(score: Score) -> Iterator[str]:
    if score.persona.low is not None:
        yield f"On target: {value_text(score.persona)} ({interval_text(score.persona)})."
        yield from against_control(score, "{} are")


def _firmness(by_metric: dict[str, Score]) -> Iterator[str]:
    rows = {metric: score.persona for metric, score in by_metric.items()}
    retest, order = rows.get("retest_agreement"), rows.get("order_effect")
    if retest and retest.value is not None:
        yield f"Sampled twice, an answer is the same {value_text(retest)} of the time."
    if order and order.p is not None and order.p < 0.05 and abs(order.value or 0) >= 0.25:
        yield f"Listing the options in reverse moves its mean answer by {value_text(order)}."


def page(run: Run, shown: Sequence[Verdict]) -> dict[str, Any]:
    profiles = (score for score in scores(run, NAME) if score.metric == "trait_score")
    units = (unit for unit in run.units if unit.suite == NAME)

    def speaker(score: Score | Unit) -> tuple[str, str]:
        return score.model, score.persona_name

    return {
        "caveat": UNVALIDATED if _is_our_inventory(run) else "",
        "profiles": grouped(profiles, speaker),
        "sheets": {
            key: grouped(members, lambda unit: unit.item)
            for key, members in grouped(units, lambda u: (*speaker(u), u.trait)).items()
        },
    }
