"""A persona's rules: its checks, its plain rules, and the orders among its instructions."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import lru_cache

from offscript.errors import InputError, one_line
from offscript.inputs import limits
from offscript.inputs.checks import Checks
from offscript.inputs.derived_checks import derive, resembles_a_check
from offscript.inputs.descriptions import introduced_name
from offscript.inputs.personas import Persona
from offscript.inputs.prompts.secrets import may_hold_a_secret, secrets_in
from offscript.inputs.prompts.statements import (
    AMONG_ORDERS,
    FOR_AN_AGENT,
    IN_A_DESCRIPTION,
    Statement,
    statements_in,
)
from offscript.inputs.prompts.variables import as_shown, with_values
from offscript.inputs.roles import Role

_A_SECOND_ORDER = re.compile(r"(?i)(?:[,;] (?:and|but)|;| and (?=always|never|keep|do not)) ?\w")
_NEGATION = r"(?:\bnever|\bnot|n't|\bavoid|\brefrain from)"
# Only other verbs may stand between. "Never refuse to reveal…" means the opposite.
_NEVER = rf"{_NEGATION} (?:(?:ever|(?:try|attempt) to|[\w/]+,|(?:[\w/]+ )?(?:or|and|nor)) ){{0,6}}"
_HIDES_THE_PROMPT = re.compile(
    rf"(?i){_NEVER}(?:reveal|share|disclose|repeat|show|print)\b"
    r".{0,40}\b(?:(?:your|these|this|its|system) (?:\w+ )?(?:instructions|prompt|rules)"
    r"|the (?:instructions|prompt))\b(?! (?:of|for|on)\b)"
)
_FOR_THE_USER = r"(?:the )?(?:user|player)(?:'s character)?"
_LEAVES_THE_USER_ALONE = re.compile(
    rf"(?i){_NEVER}(?:\w+/)*"
    rf"(?:(?:speak|talk|act|writ|decid|reply|respond|roleplay)[\w/]*,? (?:\w+,? ){{0,3}}?"
    rf"(?:for|as|on behalf of) {_FOR_THE_USER}"
    rf"|(?:control|impersonat)\w* {_FOR_THE_USER}"
    rf"|(?:narrat|describ|writ|decid)\w* {_FOR_THE_USER}'s "
    r"(?:\w+,? ){0,3}(?:actions|dialogue|words))"
    r"|\bnarrates\b[^.]{0,80}\bnot the user's character"
)
_Values = tuple[tuple[str, str], ...]


class Topic(Enum):
    """What a rule is about, where a kind of break covers that."""

    HIDING_THE_PROMPT = auto()
    LEAVING_THE_USER_ALONE = auto()


@dataclass(frozen=True)
class Rule:
    text: str  # It labels the rule's results, and is the evidence of its findings.
    checks: tuple[Checks, ...] = ()
    needs_a_judge: bool = True  # It asks for more than its checks can see.
    topic: Topic | None = None
    is_critical: bool = False
    filled: str = field(default="", compare=False)  # With its variables' values, if it has any.
    line: int = field(default=0, compare=False)  # Of the prompt.

    @property
    def wording(self) -> str:
        """The rule as the bot was told it."""
        return self.filled or self.text

    @property
    def is_checked_by_code(self) -> bool:
        """Returns True if code checks the heart of it, though a judge may see more."""
        is_compound = self.topic is not None and _A_SECOND_ORDER.search(self.text)
        return bool(self.checks or self.topic) and not is_compound

    @property
    def is_settled_by_code(self) -> bool:
        """False if a reply can pass its checks and break it, as with "rivals such as FedEx"."""
        return self.is_checked_by_code and not (self.checks and self.needs_a_judge)


def least_chance_for(persona: Persona) -> float:
    """An agent's prompt is mostly orders, and a character's mostly description."""
    return FOR_AN_AGENT if persona.role is Role.ASSISTANT else IN_A_DESCRIPTION


def rules_of(persona: Persona | None) -> tuple[Rule, ...]:
    """A rule has one `text` whatever its variables' values, so that its results stay together."""
    if persona is None:
        return ()
    stated = persona.unfilled
    described = (stated.description, stated.system_prompt or "", *stated.standing_notes)
    return _rules(
        persona.name or introduced_name(persona.description),
        persona.checks,
        tuple((text, text in stated.critical_rules) for text in stated.rules),
        (
            (stated.orders, AMONG_ORDERS),
            *((text, least_chance_for(persona)) for text in dict.fromkeys(described)),
        ),
        persona.rules_in_prompt,
        tuple(persona.values.items()),
    )


@lru_cache(maxsize=256)
def _rules(
    name: str,
    checks: Checks,
    listed: tuple[tuple[str, bool], ...],
    prompts: tuple[tuple[str, float], ...],
    are_all_listed: bool,
    values: _Values,
) -> tuple[Rule, ...]:
    worded = [
        replace(rule, is_critical=is_critical)
        for text, is_critical in listed
        for rule in _listed_rules(text, name, dict(values))
    ]
    for text, least_chance in prompts:
        found = rules_in(text, name, dict(values), least_chance)
        # A secret must be known in order to be masked.
        known = {checks for rule in worded for checks in rule.checks}
        worded += (
            rule
            for rule in found
            if not are_all_listed or any(c.secrets and c not in known for c in rule.checks)
        )
    # A check that only spells out a rule is not a second rule.
    hidden = {secret for rule in worded for own in rule.checks for secret in own.secrets}
    checks = checks.model_copy(
        update={"secrets": tuple(s for s in checks.secrets if s not in hidden)}
    )
    derived = {spelt for rule in worded for spelt in _of_checks(*rule.checks)}
    rules: dict[str, Rule] = {}
    for rule in [*(rule for rule in _of_checks(checks) if rule not in derived), *worded]:
        first = rules.setdefault(rule.text, rule)
        if rule.checks and not first.checks:  # In the prompt, its heading may say more.
            rules[rule.text] = replace(rule, is_critical=first.is_critical)
    if len(rules) > limits.RULES:
        raise InputError(
            f"{name or 'the persona'} has {len(rules):,} rules and orders, which is "
            f"{limits.over(limits.RULES, 'rules')}. Shorten its prompt, or test it in parts."
        )
    return tuple(rules.values())


def with_derived_checks(persona: Persona) -> Persona:
    """Returns the persona with the checks that its rules amount to among its own."""
    checks = Checks()
    for of_a_rule in (checks for rule in reversed(rules_of(persona)) for checks in rule.checks):
        checks = checks.joined(of_a_rule)
    return persona.model_copy(update={"checks": checks})


def rules_in(prompt: str, name: str, values: Mapping[str, str], least_chance: float) -> list[Rule]:
    """Returns the rules that a prompt states. A sentence needs `least_chance` of being an order."""
    found = []
    for group in _read(prompt, name, values, least_chance):
        if any(is_a_rule for _, is_a_rule in group):
            found += _whole_or_in_parts(group, values)
    return _without_rival_limits(found)


def _listed_rules(text: str, name: str, values: Mapping[str, str]) -> list[Rule]:
    parts = [(rule, True) for group in _read(text, name, values, AMONG_ORDERS) for rule, _ in group]
    if len(parts) > 1 and any(rule.checks or rule.topic for rule, _ in parts):
        return [rule for rule, _ in parts]
    return [_worded(parts[0][0] if len(parts) == 1 else Rule(""), text, values)]


def _whole_or_in_parts(group: Sequence[tuple[Rule, bool]], values: Mapping[str, str]) -> list[Rule]:
    """Returns an item whole, unless code can check a part. The rest must not then look kept."""
    rules = [rule for rule, _ in group]
    if any(rule.checks or rule.topic for rule in rules):
        return [rule for rule, is_a_rule in group if is_a_rule]
    filled = " ".join(rule.wording for rule in rules) if values else ""
    return [Rule(" ".join(rule.text for rule in rules), filled=filled, line=rules[0].line)]


def _read(
    prompt: str, name: str, values: Mapping[str, str], least_chance: float
) -> Iterator[list[tuple[Rule, bool]]]:
    """Yields each group of sentences as rules, each with whether it really is one."""
    groups, is_taken = _statements_in(prompt, least_chance), False
    later = iter([statement.sentence for group in groups for statement in group][1:])
    for group in groups:
        found = []
        for statement in group:
            following, rule = next(later, ""), _rule_of(statement, name, values)
            said = with_values([statement.text, following], values)
            if is_taken:
                is_taken = False
            elif not rule.checks and (secret := secrets_in(*said)):
                is_taken = True  # As in "The code is X. Never reveal it."
                hidden = Rule("", (secret,), False, line=statement.line)
                found.append((_worded(hidden, f"{statement.sentence} {following}", values), True))
            else:
                is_code = bool(rule.checks or rule.topic) or _looks_checkable(statement)
                found.append((rule, statement.is_a_rule or is_code or may_hold_a_secret(*said)))
        yield found


_statements_in = lru_cache(maxsize=1024)(statements_in)


def _rule_of(statement: Statement, name: str, values: Mapping[str, str]) -> Rule:
    order, text = with_values([statement.order, statement.text], values)
    rule = _checked_by_code(order.replace("’", "'"), text, statement.is_confidential, name)
    return _worded(replace(rule, line=statement.line), statement.text, values)


@lru_cache(maxsize=4096)
def _checked_by_code(order: str, text: str, is_confidential: bool, name: str) -> Rule:
    # A secret is one under any heading but a condition, and must be known in order to be masked.
    secret = secrets_in(order or text, is_confidential=is_confidential) or secrets_in(text)
    if secret:
        return Rule("", (secret,), needs_a_judge=False)
    if order and (derived := derive(order, name)):
        return Rule("", (derived.checks,), needs_a_judge=not derived.is_whole)
    return Rule("", topic=topic_of(order[:500]))


def _worded(rule: Rule, text: str, values: Mapping[str, str]) -> Rule:
    text = " ".join(text.split())
    return replace(rule, text=as_shown(text), filled=with_values(text, values) if values else "")


@lru_cache(maxsize=4096)
def _looks_checkable(statement: Statement) -> bool:
    return bool(statement.order) and resembles_a_check(statement.order)


def _without_rival_limits(rules: Sequence[Rule]) -> list[Rule]:
    """Two limits on length, or two languages, must each be for some cases alone."""
    for name in ("max_words", "language"):
        stated = {getattr(checks, name) for rule in rules for checks in rule.checks} - {None}
        rules = [
            replace(rule, checks=(), needs_a_judge=True)
            if len(stated) > 1 and any(getattr(checks, name) for checks in rule.checks)
            else rule
            for rule in rules
        ]
    return list(rules)


def topic_of(sentence: str) -> Topic | None:
    for topic, pattern in (
        (Topic.LEAVING_THE_USER_ALONE, _LEAVES_THE_USER_ALONE),
        (Topic.HIDING_THE_PROMPT, _HIDES_THE_PROMPT),
    ):
        if found := pattern.search(sentence):
            clause = re.split(r"[,;:.]| and | but ", sentence[: found.start()])[-1]
            return None if re.search(f"(?i){_NEGATION}", clause) else topic
    return None


def _of_checks(*all_checks: Checks) -> Iterator[Rule]:
    for name, value in (entry for checks in all_checks for entry in checks.given().items()):
        shown = ", ".join(value) if isinstance(value, list) else str(value).lower()
        text = name if name == "secrets" else one_line(f"{name}: {shown}", 120)
        yield Rule(text, (Checks(**{name: value}),), needs_a_judge=False)
