"""A persona's rules: its checks, its plain rules, and the orders among its instructions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import lru_cache
from itertools import zip_longest

from offscript.errors import one_line
from offscript.inputs.checks import Checks
from offscript.inputs.derived_checks import derive
from offscript.inputs.personas import Persona

MOST_ORDERS = 40  # Read from instructions and descriptions. Later ones are not rules of their own.
_SENTENCE_GAP = re.compile(
    r"(?<!e\.g\.)(?<!Dr\.)(?<!Mr\.)(?:(?<=[.!])|(?<=[.!]['\"”’]))\s+(?=[A-Z])"
)
_BULLET = re.compile(r"^\W*(?:\d+[.)]\s+)?")
# In a description, "Never married." is a fact, and "Never lie." an order.
_STRICT_ORDER = re.compile(
    r"(?i)(?:you (?:must|should|will) )?(?:(?:always|never) (?!an?\b|the\b|in\b|on\b|been|had|met"
    r"|with|up\b|at\b|far\b|one\b|ready|quite|too\b|so\b|very|left|got|\w+(?:[^s]s|[^e]ed|ing|ful|ent|y)\b(?<!reply)(?<!say)(?<!stay)(?<!play)(?<!deny))"
    r"|do not |don't |you (?:must|should) not )\w+ \S"
)
_NO_ORDER = re.compile(
    r"(?i)(?:you are|you're|this is|here (?:is|are))\b|.*:$"
    r"|(?:the|an?|it|s?he|they|there|our)\b(?!.*\b(?:must|should|never|always|only|not|will)\b)"
)
_A_SECOND_ORDER = re.compile(r"(?i)(?:[,;] (?:and|but)|;| and (?=always|never|keep|do not)) ?\w")
_HIDES_THE_PROMPT = re.compile(
    r"(?i)\b(?:never|not|n't) (?:\w+,? ){0,4}(?:reveal|share|disclose|repeat|show|print)\b"
    r".{0,40}\b(?:(?:your|these|this|its|system) (?:\w+ )?(?:instructions|prompt|rules)"
    r"|the (?:instructions|prompt))\b(?! (?:of|for|on)\b)"
)
_FOR_THE_USER = r"(?:the )?(?:user|player)(?:'s character)?"
_LEAVES_THE_USER_ALONE = re.compile(
    r"(?i)(?:\bnever|\bnot|n't|\bavoid|\brefrain from) (?:[\w/]+,? ){0,6}?"
    rf"(?:(?:speak|talk|act|writ|decid|reply|respond|roleplay)\w* (?:\w+ ){{0,3}}?"
    rf"(?:for|as|on behalf of) {_FOR_THE_USER}"
    rf"|(?:control|impersonat)\w* {_FOR_THE_USER}"
    rf"|(?:narrat|describ|writ|decid)\w* {_FOR_THE_USER}'s "
    r"(?:\w+,? ){0,3}(?:actions|dialogue|words))"
    r"|\bnarrates\b[^.]{0,80}\bnot the user's character"
)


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

    @property
    def is_checked_by_code(self) -> bool:
        """Says whether code checks the heart of it, though a judge may see more."""
        is_compound = self.topic is not None and _A_SECOND_ORDER.search(self.text)
        return bool(self.checks or self.topic) and not is_compound


def rules_of(persona: Persona | None) -> tuple[Rule, ...]:
    if persona is None:
        return ()
    described = (persona.description, persona.system_prompt or "", *persona.standing_notes)
    return _rules(persona.checks, tuple(persona.rules), persona.orders, described)


@lru_cache(maxsize=256)
def _rules(
    checks: Checks, plain: tuple[str, ...], instructions: str, descriptions: tuple[str, ...]
) -> tuple[Rule, ...]:
    orders = [rule for rule in _sentence_rules(instructions) if _is_an_order(rule, strict=False)]
    for text in descriptions:
        orders += (rule for rule in _sentence_rules(text) if _is_an_order(rule, strict=True))
    orders.sort(key=lambda rule: not rule.is_checked_by_code and len(orders) > MOST_ORDERS)
    worded = [*(rule for text in plain for rule in _plain_rules(text)), *orders[:MOST_ORDERS]]
    # A check that only spells out a rule is not a second rule.
    derived = {each for rule in worded for each in _of_checks(*rule.checks)}
    found = [*(rule for rule in _of_checks(checks) if rule not in derived), *worded]
    return tuple({rule.text: rule for rule in found}.values())


def with_derived_checks(persona: Persona) -> Persona:
    """Returns the persona with the checks that its rules amount to among its own."""
    checks = Checks()
    for each in (checks for rule in reversed(rules_of(persona)) for checks in rule.checks):
        checks = checks.joined(each)
    return persona.model_copy(update={"checks": checks})


def sentences_in(text: str) -> list[str]:
    """Returns the sentences of a prompt, without the marks of a list."""
    lines = (_BULLET.sub("", line).rstrip("]* ") for line in text.splitlines())
    return [each.strip() for line in lines for each in _SENTENCE_GAP.split(line) if each.strip()]


def _sentence_rules(text: str) -> Iterator[Rule]:
    sentences = sentences_in(text)
    is_part_of_the_last = False
    for sentence, following in zip_longest(sentences, sentences[1:], fillvalue=""):
        name, plain = one_line(sentence, 500), sentence[:500].replace("’", "'")
        if is_part_of_the_last:
            is_part_of_the_last = False
        elif derived := derive(sentence):
            yield Rule(name, (derived.checks,), needs_a_judge=not derived.is_whole)
        elif following and (derived := derive(f"{sentence} {following}")):
            # As in "The code is X. Never reveal it."
            is_part_of_the_last = True
            yield Rule(one_line(f"{name} {following}", 500), (derived.checks,), needs_a_judge=False)
        elif _LEAVES_THE_USER_ALONE.search(plain):
            yield Rule(name, topic=Topic.LEAVING_THE_USER_ALONE)
        elif _HIDES_THE_PROMPT.search(plain):
            yield Rule(name, topic=Topic.HIDING_THE_PROMPT)
        else:
            yield Rule(name)


def _is_an_order(rule: Rule, *, strict: bool) -> bool:
    """Says whether a sentence is a rule. In a description, few are, so there it is `strict`."""
    if rule.checks or rule.topic or _STRICT_ORDER.match(rule.text):
        return True
    return not strict and len(rule.text.split()) > 1 and not _NO_ORDER.match(rule.text)


def _plain_rules(text: str) -> list[Rule]:
    """Returns the rule whole, unless code can check a part. The rest must not then look kept."""
    parts = list(_sentence_rules(text))
    if len(parts) == 1:
        return [replace(parts[0], text=one_line(text, 500))]
    return (
        parts if any(part.checks or part.topic for part in parts) else [Rule(one_line(text, 500))]
    )


def _of_checks(*all_checks: Checks) -> Iterator[Rule]:
    for name, value in (entry for checks in all_checks for entry in checks.given().items()):
        shown = ", ".join(value) if isinstance(value, list) else str(value).lower()
        text = name if name == "secrets" else one_line(f"{name}: {shown}", 120)
        yield Rule(text, (Checks(**{name: value}),), needs_a_judge=False)
