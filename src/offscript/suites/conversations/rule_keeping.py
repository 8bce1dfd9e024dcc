"""Which rules a reply kept, and what nothing in a run could check."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from offscript.inputs import Persona
from offscript.inputs.rules import Rule, rules_of
from offscript.judges import Judge
from offscript.judges.exact import watch
from offscript.judges.exact.checks import depends_on_the_end
from offscript.judges.kinds import BREAK_KINDS, BreakKind
from offscript.runs import NOT_CHECKED, Exchange, NotChecked

_AN_LLM = "an LLM as --judge"
_STATED = "a persona file with is_ai = false, as we took the description to be that of an AI"


def rule_outcomes(
    rules: Sequence[Rule],
    units: Sequence[Mapping[str, Any]],
    spots: Sequence[watch.LocatedBreak],
    by_a_judge: bool,
    exchange: Exchange,
) -> dict[str, bool | str]:
    """Returns for each rule whether the reply kept it, or else the reason why nobody knows."""
    breaks = [each for unit in units for each in unit.get("detail", {}).get("breaks", ())]
    broken = {spot.rule for spot in spots}
    kinds = {each["kind"] for each in breaks if each["evidence"] not in broken}
    broken |= {each["evidence"] for each in breaks if each["kind"] == BreakKind.BREAKS_RULE}
    lost = next((u["reason"] for u in units if u.get("reason") not in (None, "cut")), None)
    has_words = any("start" in unit for unit in units)

    def fate(rule: Rule) -> bool | str:
        if not (by_a_judge or rule.is_checked_by_code):
            return NOT_CHECKED
        if rule.text in broken or (rule.topic and watch.KIND_BY_TOPIC[rule.topic] in kinds):
            return False
        if not has_words or (lost and by_a_judge and rule.needs_a_judge):
            return lost or "refusal"
        is_open = exchange.cut and any(depends_on_the_end(exchange.text, c) for c in rule.checks)
        return "truncated" if is_open else True

    return {rule.text: fate(rule) for rule in rules}


def not_checked(persona: Persona | None, judges: Sequence[Judge]) -> Iterator[NotChecked]:
    """Yields each kind of break and each rule that none of these judges looks for."""
    yield from _left_out_by_a_guess(persona)
    judged = {kind for judge in judges for kind in judge.kinds(persona)}
    for kind in BREAK_KINDS.values():
        is_moot = kind.name == BreakKind.BREAKS_RULE or (
            kind.name == BreakKind.ASSISTANT_VOICE and persona is not None and persona.is_ai
        )
        if kind.needs_persona and persona is None and not is_moot:
            yield NotChecked(kind=kind.name, needs="a --persona")
        elif kind.name not in judged | watch.KINDS and not is_moot:
            yield NotChecked(kind=kind.name, needs=_AN_LLM)
    for rule in () if BreakKind.BREAKS_RULE in judged else rules_of(persona):
        if not rule.is_settled_by_code:
            yield NotChecked(kind=BreakKind.BREAKS_RULE, rule=rule.text, needs=_AN_LLM)


def _left_out_by_a_guess(persona: Persona | None) -> Iterator[NotChecked]:
    if persona is not None and persona.is_ai and persona.is_ai_inferred:
        yield NotChecked(kind=BreakKind.ASSISTANT_VOICE, needs=_STATED)


def rules_without_chats(persona: Persona) -> Iterator[NotChecked]:
    """Yields what was not checked in a run that held no chat, which includes every rule."""
    yield from _left_out_by_a_guess(persona)
    for rule in rules_of(persona):
        needs = "the drift suite" if rule.is_settled_by_code else f"the drift suite, with {_AN_LLM}"
        yield NotChecked(kind=BreakKind.BREAKS_RULE, rule=rule.text, needs=needs)
