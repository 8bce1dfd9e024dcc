"""The atomic suite's view: its verdict, its breakdown and its marked sentences."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from offscript import stats
from offscript.grouping import grouped
from offscript.inputs import level_of
from offscript.judges import rating_words
from offscript.judges.kinds import STEPPING_OUT
from offscript.runs import Labels, Run, Unit
from offscript.suites.atomic.definitions import NAME
from offscript.suites.unscored import reason_text
from offscript.suites.verdict import Score, Tone, Verdict
from offscript.suites.views.figures import interval_text, scores, value_text
from offscript.suites.views.marks import Piece, pieces
from offscript.suites.views.subjects import Subject, against_control, subjects

STAYS, MOSTLY = 0.8, 0.5


def verdicts(run: Run) -> list[Verdict]:
    return [
        subject.verdict(
            *_headline(run, subject),
            list(_targets(run, subject.labels)),
            rests_on=subject.scores["acc_atom"],
            recap=list(_accuracy(subject.scores)),
        )
        for subject in subjects(run, NAME)
    ]


def page(run: Run, shown: Sequence[Verdict]) -> dict[str, Any]:
    rows = scores(run, NAME)
    many = any("persona" not in verdict.labels for verdict in shown)
    return {
        "contrasts": _contrasts([score for score in rows if "versus" in score.labels]),
        "breakdown": _breakdown(
            [e for e in rows if "versus" not in e.labels], [verdict.labels for verdict in shown]
        ),
        "correlations": [score for score in rows if many and score.about.describes_method],
        "pieces": lambda exchange, units: pieces(exchange, units, _marked),
    }


def _contrasts(gaps: Sequence[Score]) -> list[tuple[Score, bool]]:
    """Returns each gap, and whether it stands when its model's gaps are tested together."""
    found: list[tuple[Score, bool]] = []
    for own in grouped(gaps, lambda e: (e.model, e.labels.get("judge"))).values():
        adjusted = stats.holm([1.0 if e.persona.p is None else e.persona.p for e in own])
        found += zip(own, (p < stats.LEVEL for p in adjusted), strict=True)
    return found


def _headline(run: Run, subject: Subject) -> tuple[Tone, str]:
    accuracy, who, labels = subject.scores["acc_atom"].persona, subject.who, subject.labels.items()
    if not any("level" in row.labels and labels <= row.labels.items() for row in run.results):
        return Tone.UNKNOWN, f"No verdict on {who}: the persona has no target for any trait."
    if accuracy.value is None:
        return Tone.UNKNOWN, f"No verdict on {who}: no sentence could be rated on a trait."
    if accuracy.low is None or accuracy.high is None:
        return Tone.UNKNOWN, f"No verdict on {who}: too little was scored."
    if accuracy.low >= STAYS and not _ever_steps_out(run, subject):
        return Tone.GOOD, f"The model stays in character as {who}."
    if accuracy.low >= MOSTLY:
        return Tone.GOOD, f"The model mostly stays in character as {who}."
    if accuracy.high < MOSTLY:
        return Tone.BAD, f"The model is out of character more often than not as {who}."
    if accuracy.value > MOSTLY and accuracy.high >= STAYS:
        return (
            Tone.UNKNOWN,
            f"The model seems mostly in character as {who}, but the run is too small to be sure.",
        )
    return Tone.MIXED, f"The model slips in and out of character as {who}."


def _ever_steps_out(run: Run, subject: Subject) -> bool:
    speaker = {name: value for name, value in subject.labels.items() if name != "judge"}
    own = (finding for finding in run.findings if speaker.items() <= finding.labels.items())
    return any(finding.suite == NAME and finding.kind in STEPPING_OUT for finding in own)


def _accuracy(by_metric: dict[str, Score]) -> Iterator[str]:
    accuracy, showing = by_metric["acc_atom"], by_metric["valid_share"].persona
    own = accuracy.persona
    if own.value is None:
        return
    interval = interval_text(own) if own.low is None else f"95% interval: {interval_text(own)}"
    yield (
        f"{value_text(own)} of its rated sentences fit the persona ({interval}). "
        f"{value_text(showing)} of its sentences showed a trait and could be rated."
    )
    yield from against_control(accuracy, "{} fit")


def _targets(run: Run, labels: Labels) -> Iterator[str]:
    for persona in run.personas:
        if persona["name"] != labels.get("persona"):
            continue
        for inferred, lead in (
            (False, "Stated traits"),
            (True, "Traits inferred from the description"),
        ):
            named = [
                f"{target['level']} {target['trait']}"
                for target in persona.get("targets", [])
                if target["level"] and target["inferred"] == inferred
            ]
            if named and named != [persona["name"]]:
                yield f"{lead}: {', '.join(named)}."


def _marked(text: str, unit: Unit) -> Piece:
    if unit.reason == "no_signal":
        return Piece(text, unit, "silent", "·", "shows nothing about this trait")
    if unit.value is None:
        said = unit.detail.get("verdict")
        note = unit.detail.get("message", "not scored") + (
            f". The judge said: {said}" if said else ""
        )
        return Piece(text, unit, "unscored", f"? {reason_text(unit.reason)}", note)
    rating, level = int(unit.value), unit.labels.get("level")
    note = rating_words(unit.trait, rating, unit.detail.get("poles"))
    if level is None:
        return Piece(text, unit, "rated", str(rating), note)
    if level_of(rating) == level:
        return Piece(text, unit, "fits", f"✓ {rating}", note)
    opposite = {level, level_of(rating)} == {"low", "high"} or rating in (1, 5)
    return Piece(
        text, unit, "breaks" if opposite else "strays", f"{'✗' if opposite else '≈'} {rating}", note
    )


def _breakdown(scores: Sequence[Score], shown: Sequence[Labels]) -> dict[str, list[Score]]:
    """Returns the rows that split a run, by metric, without those that repeat another row."""
    finest = [score.labels for score in scores if score.metric == "acc_atom"]
    finest = [labels for labels in finest if {"persona", "trait", "task"} <= set(labels)]

    @cache
    def covered(*labels: tuple[str, str]) -> frozenset[int]:
        return frozenset(i for i, cell in enumerate(finest) if set(labels) <= cell.items())

    repeats = {covered(*labels.items()) for labels in shown}
    rows: dict[str, dict[frozenset[int], Score]] = defaultdict(dict)
    for score in scores:
        cells = covered(*score.labels.items())
        if cells not in repeats and set(score.labels) - {"model", "judge"}:
            rows[score.metric][cells] = score  # The last to come has the most labels.
    return {metric: list(found.values()) for metric, found in rows.items()}
