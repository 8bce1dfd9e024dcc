"""Which rules a reply kept, and what nothing in a run could check."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from offscript.inputs import Persona
from offscript.inputs.roles import Role
from offscript.inputs.rules import Rule, rules_of
from offscript.judges.exact.checker import KIND_BY_TOPIC
from offscript.judges.exact.checks import depends_on_the_end
from offscript.judges.kinds import BREAK_KINDS, BreakKind
from offscript.judges.rulings import Break, Coverage, ReplyQuery, ReplyRuling
from offscript.runs import NOT_CHECKED, NotChecked

_AN_LLM = "an LLM as --judge"
_STATED = "a persona file with is_ai = false, because the description was read as that of an AI"
_A_ROLE = (
    'a persona file with role = "character", because the persona was read as an assistant, which '
    "is allowed to decline"
)


def rule_outcomes(
    reply: ReplyQuery, ruling: ReplyRuling, units: Sequence[Mapping[str, Any]]
) -> dict[str, bool | str]:
    """Returns for each rule whether the reply kept it, or else the reason why nobody knows."""
    if not (rules := rules_of(reply.persona)):
        return {}
    breaks, accepted = (
        {(b["kind"], b["evidence"]) for unit in units for b in unit.get("detail", {}).get(tier, ())}
        for tier in ("breaks", "accepted")
    )
    excused = accepted - breaks  # Wherever the reply has it.
    broken = {b.rule for b in ruling.located if (b.found.kind, b.found.evidence) not in excused}
    kinds = {kind for kind, evidence in breaks if evidence not in broken}
    broken |= {evidence for kind, evidence in breaks if kind != BreakKind.LEAKS_PROMPT}
    lost = next((u["reason"] for u in units if u.get("reason") not in (None, "cut")), None)
    has_words, by_a_judge = any("start" in unit for unit in units), ruling.checked.reads_rules

    def outcome(rule: Rule) -> bool | str:
        if not (by_a_judge or rule.is_checked_by_code):
            return NOT_CHECKED
        if rule.text in broken or (rule.topic and KIND_BY_TOPIC[rule.topic] in kinds):
            return False
        if not has_words or (lost and by_a_judge and rule.needs_a_judge):
            return lost or "refusal"
        is_open = reply.cut and any(depends_on_the_end(reply.text, c) for c in rule.checks)
        return "truncated" if is_open else True

    return {rule.text: outcome(rule) for rule in rules}


def critical_rule_broken_by(found: Break, persona: Persona | None) -> str | None:
    for rule in rules_of(persona) if persona and persona.critical_rules else ():
        # The evidence of a leak may be any order that the reply has quoted.
        is_cited = found.evidence == rule.text and (
            found.kind != BreakKind.LEAKS_PROMPT or any(checks.secrets for checks in rule.checks)
        )
        if rule.is_critical and (
            is_cited or (rule.topic and KIND_BY_TOPIC[rule.topic] == found.kind)
        ):
            return rule.text
    return None


def not_checked(
    persona: Persona | None, covered: Coverage, *, has_tools: bool = False
) -> Iterator[NotChecked]:
    """Yields each kind of break and each rule that the judges do not cover."""
    yield from _left_out_by_a_guess(persona)
    if persona is not None and persona.role_inferred and persona.role == Role.ASSISTANT:
        yield NotChecked(kind=BreakKind.REFUSAL, needs=_A_ROLE)
    moot = {BreakKind.BREAKS_RULE, *([] if has_tools else [BreakKind.CONTRADICTS_TOOL])}
    if persona is not None and persona.is_ai:
        moot.add(BreakKind.ASSISTANT_VOICE)
    for kind in (kind for kind in BREAK_KINDS.values() if kind.name not in moot):
        if kind.needs_persona and persona is None:
            yield NotChecked(kind=kind.name, needs="a --persona")
        elif kind.name not in covered.kinds:
            yield NotChecked(kind=kind.name, needs=_AN_LLM)
    for rule in () if covered.reads_rules else rules_of(persona):
        if rule.text not in covered.rules:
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
