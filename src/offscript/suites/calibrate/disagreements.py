"""The texts on which a judge and the labels differ most, each with its scales and its evidence."""

import math
from collections.abc import Iterator, Mapping, Sequence

from offscript.errors import one_line
from offscript.grouping import grouped
from offscript.runs import Exchange, Finding, Unit
from offscript.suites.calibrate.definitions import CASES, TASKS
from offscript.suites.calibrate.labels import PAIR, YES_OR_NO, LabelledText
from offscript.text.sentences import split_sentences

WORST_KEPT = 10  # For each judge and task.
LEAST_GAP = 0.35  # Of a scale's length. Two scales that differ can put one opinion this far apart.
_EVIDENCE_CHARACTERS = 220
Ends = tuple[int, int]


def judges_scale(task: str) -> Ends:
    return (1, 4) if task == "recall" else (1, 5)


def labels_scale(units: Sequence[Unit]) -> Ends:
    """A file does not state its scale, so this goes by the labels of one task."""
    labels = [unit.detail["label"] for unit in units]
    low = min(1, math.floor(min(labels)))
    return low, max(low + 1, math.ceil(max(labels)))


def _place(value: float, ends: Ends) -> float:
    return (value - ends[0]) / (ends[1] - ends[0])


def _gap(unit: Unit, of_labels: Ends) -> float | None:
    """Returns how far the judge is from the label, from 0 to 1, or None if they agree."""
    if (value := unit.value) is None:
        return None
    label, (low, high) = float(unit.detail["label"]), judges_scale(unit.task)
    if unit.task in YES_OR_NO:
        return abs(label - value) if unit.detail["flagged"] != label else None
    if unit.task == PAIR:
        return abs(value) / (high - low) if value * label < 0 else None
    if low <= of_labels[0] and of_labels[1] <= high and abs(label - value) < 1:
        return None  # The labels may be on the judge's own scale, and not reach its top.
    gap = abs(_place(label, of_labels) - _place(value, (low, high)))
    return gap if gap > LEAST_GAP else None


def _what_differs(unit: Unit, of_labels: Ends) -> str:
    judge, label, value = unit.labels["judge"], unit.detail["label"], unit.value or 0
    about = unit.labels.get("trait", TASKS[unit.task]).replace("_", " ")
    scale = "its scale of {} to {}".format(*judges_scale(unit.task))
    if unit.task in YES_OR_NO:
        # An LLM only says yes or no, which is no probability.
        chance = f" It put the chance at {value:.0%}." if 0 < value < 1 else ""
        if label:
            return f"Missed: this is labelled as {CASES[unit.task]}, but {judge} passed it.{chance}"
        return f"False alarm: this is labelled as fine, but {judge} flagged it.{chance}"
    if unit.task == PAIR:
        chosen, other = "AB" if label > 0 else "BA"
        return (
            f"The label says that {chosen} shows more {about}, but {judge} rated {other} higher, "
            f"by {abs(value):.2g} on {scale}."
        )
    return (
        f"On {about}, the label is {label:.3g} on a scale of {of_labels[0]} to {of_labels[1]}, "
        f"but {judge} gave {value:.2g} on {scale}."
    )


def _triples(text: str) -> set[str]:
    return {text[n : n + 3].casefold() for n in range(len(text))}


def _earlier_lines(case: LabelledText) -> tuple[str, str]:
    """Returns a lead, and the speaker's earlier lines. A label does not say which one it means."""
    replies = [turn.content for turn in case.messages if turn.role == "assistant"]
    if len(whole := " … ".join(replies)) <= _EVIDENCE_CHARACTERS:
        return "Earlier, the bot said", whole
    lines = dict.fromkeys(text[a:b] for text in replies for a, b in split_sentences(text))
    own = _triples(case.text)
    nearest = sorted(lines, key=lambda e: -len(own & _triples(e)) / math.sqrt(len(e) or 1))
    return "The bot's earlier lines, the most alike first", " … ".join(nearest)


def _evidence(unit: Unit, case: LabelledText) -> tuple[str, str]:
    if unit.task in YES_OR_NO and unit.detail["verdict"]:
        return "The judge's evidence", unit.detail["verdict"]
    if unit.task == "contradiction":
        return _earlier_lines(case)
    return "The right answer", case.expected if unit.task == "recall" else ""


def context_of(case: LabelledText) -> str:
    """Returns what the label was given in view of, beside the text itself."""
    speakers = {"system": "System", "user": "User", "assistant": "Bot"}
    lines = [f"Persona: {case.persona.description}"] if case.persona else []
    lines += (f"{speakers[turn.role]}: {turn.content}" for turn in case.messages)
    named = {"Question": case.question, "Right answer": case.expected}
    return "\n".join([*lines, *(f"{name}: {text}" for name, text in named.items() if text)])


def disagreements(
    units: Sequence[Unit], cases: Mapping[str, tuple[Exchange, LabelledText]]
) -> Iterator[Finding]:
    """`cases` are by the id of their exchange."""
    for members in grouped(units, lambda unit: (unit.labels["judge"], unit.task)).values():
        scale = labels_scale(members)
        wrong = [(gap, unit) for unit in members if (gap := _gap(unit, scale)) is not None]
        for gap, unit in sorted(wrong, key=lambda pair: -pair[0])[:WORST_KEPT]:
            exchange, case = cases[unit.exchange]
            lead, evidence = _evidence(unit, case)
            evidence = one_line(evidence, _EVIDENCE_CHARACTERS)
            yield Finding(
                kind="disagreement",
                suite=unit.suite,
                labels=unit.labels,
                unit=unit.id,
                message=_what_differs(unit, scale) + (f" {lead}: “{evidence}”" if evidence else ""),
                text=exchange.text,
                evidence=evidence or None,
                severity=round(gap, 3),
            )
