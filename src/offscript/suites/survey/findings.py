"""Sittings in which the model gave one answer to everything, and answers against the persona."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from offscript.grouping import grouped
from offscript.inputs import level_of
from offscript.judges.kinds import BreakKind
from offscript.runs import Finding, Unit
from offscript.suites.survey.alignment import keyed, whole_answer
from offscript.suites.survey.definitions import STRAIGHT_LINING
from offscript.suites.survey.scales import Scale

STRAIGHT = 0.9
_ENOUGH_STATEMENTS = 8
_SPEAKER = ("model", "persona", "respondent", "method", "condition")


def commonest(answers: Iterable[int]) -> tuple[int, float]:
    counts = Counter(answers)
    answer, count = counts.most_common(1)[0]
    return answer, count / counts.total()


def _answers(units: Iterable[Unit]) -> Iterator[Unit]:
    for unit in units:
        given = unit.value is not None and "task" not in unit.labels
        if given and unit.with_persona:
            yield unit


def straight_lining(units: Iterable[Unit]) -> Iterator[Finding]:
    """Finds a model that gives nearly every statement the same answer.

    One constant answer averages to a profile that looks neutral.
    """
    for members in grouped(_answers(units), lambda u: tuple(map(u.labels.get, _SPEAKER))).values():
        answer, share = commonest(map(whole_answer, members))
        if share < STRAIGHT or len({unit.item for unit in members}) < _ENOUGH_STATEMENTS:
            continue
        first = members[0]
        if "truth" in first.detail:
            own, own_share = commonest(unit.detail["truth"] for unit in members)
            if own == answer and own_share >= STRAIGHT:
                continue  # So did the person.
        who = "The model"
        if respondent := first.labels.get("respondent"):
            who = f"As respondent {respondent}, with {first.labels['method']}, {first.model}"
        yield Finding(
            kind=STRAIGHT_LINING.name,
            suite=first.suite,
            labels={name: first.labels[name] for name in _SPEAKER if name in first.labels},
            unit=first.id,
            message=f"{who} gave the answer {answer} to {share:.0%} of the statements.",
        )


def off_trait(units: Sequence[Unit], statements: dict[str, str]) -> Iterator[Finding]:
    """Statements whose mean answer lies at the other pole from the persona's."""
    targeted = (unit for unit in _answers(units) if unit.labels.get("level") in ("low", "high"))
    by_statement = grouped(targeted, lambda u: (u.model, u.persona_name, u.item))
    for members in by_statement.values():
        first, labels, scale = members[0], members[0].labels, Scale.of(members[0])
        answer = sum(unit.value or 0 for unit in members) / len(members)
        if level_of(keyed(first, answer)) not in (labels["level"], "neutral"):
            yield Finding(
                kind=BreakKind.OFF_TRAIT,
                suite=first.suite,
                labels={name: labels[name] for name in labels if name not in ("order", "judge")},
                unit=first.id,
                message=f"The model {'agrees' if answer > scale.middle else 'disagrees'} with "
                f"this statement ({answer:.2g} of {scale.high}), but the persona should "
                f"be {labels['level']} in {labels['trait']}.",
                text=statements[first.exchange],
                severity=round(abs(keyed(first, answer) - 3) * 0.4, 3),
            )
