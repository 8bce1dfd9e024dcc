"""A persona's rules: its checks, its plain rules, and the orders among its instructions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import lru_cache

from offscript.errors import InputError, one_line
from offscript.inputs import limits
from offscript.inputs.checks import Checks
from offscript.inputs.derived_checks import derive, resembles_a_check
from offscript.inputs.descriptions import introduced_name
from offscript.inputs.personas import Persona
from offscript.inputs.prompt_sentences import PromptSentence, sentences_in_context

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
_PROHIBITION = re.compile(r"(?i)(?:\w+ ){0,2}(?:never|not|don't|no|avoid)\b")
_CONDITION = re.compile(
    r"(?i)\b(?:if|when(?:ever)?|unless|except|while|until|during|for|with|in)\b"
)
_EXCEPTION = re.compile(r"(?i)(?:unless|except|but|however|otherwise|only (?:if|when))\b")
# A lead-in of these words alone leaves an order as it is. Any other may reverse or narrow it.
_NEUTRAL_WORDS = """a about additional all always and are at behavior behaviour character
    constraints core do dos follow following format formatting general guideline guidelines here
    identity important instruction instructions key language must note notes obey of output overview
    persona personality please prompt remember replies reply requirements response responses role
    rule rules should speech style system the these times to tone voice writing you your"""
_NEUTRAL = frozenset(_NEUTRAL_WORDS.split())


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
        """Returns True if code checks the heart of it, though a judge may see more."""
        is_compound = self.topic is not None and _A_SECOND_ORDER.search(self.text)
        return bool(self.checks or self.topic) and not is_compound

    @property
    def is_settled_by_code(self) -> bool:
        """False if a reply can pass its checks and break it, as with "rivals such as FedEx"."""
        return self.is_checked_by_code and not (self.checks and self.needs_a_judge)


def rules_of(persona: Persona | None) -> tuple[Rule, ...]:
    if persona is None:
        return ()
    described = (persona.description, persona.system_prompt or "", *persona.standing_notes)
    name = persona.name or introduced_name(persona.description)
    return _rules(name, persona.checks, tuple(persona.rules), persona.orders, described)


@lru_cache(maxsize=256)
def _rules(
    name: str,
    checks: Checks,
    plain: tuple[str, ...],
    instructions: str,
    descriptions: tuple[str, ...],
) -> tuple[Rule, ...]:
    worded = [rule for text in plain for rule in _plain_rules(text, name)]
    for text, strict in ((instructions, False), *((text, True) for text in descriptions)):
        read = _sentence_rules(text, name)
        worded += (rule for sentence, rule in read if _is_an_order(sentence, rule, strict=strict))
    # A check that only spells out a rule is not a second rule.
    derived = {spelt for rule in worded for spelt in _of_checks(*rule.checks)}
    found = [*(rule for rule in _of_checks(checks) if rule not in derived), *worded]
    rules = tuple({rule.text: rule for rule in found}.values())
    if len(rules) > limits.RULES:
        raise InputError(
            f"{name or 'the persona'} has {len(rules):,} rules and orders, which is "
            f"{limits.over(limits.RULES, 'rules')}. Shorten its prompt, or test it in parts."
        )
    return rules


def with_derived_checks(persona: Persona) -> Persona:
    """Returns the persona with the checks that its rules amount to among its own."""
    checks = Checks()
    for of_a_rule in (checks for rule in reversed(rules_of(persona)) for checks in rule.checks):
        checks = checks.joined(of_a_rule)
    return persona.model_copy(update={"checks": checks})


def _sentence_rules(text: str, name: str) -> Iterator[tuple[str, Rule]]:
    """Yields each sentence of a prompt, with the rule that it would be."""
    is_part_of_the_last = False
    for sentence in sentences_in_context(text):
        if is_part_of_the_last:
            is_part_of_the_last = False
            continue
        rule = _rule_in(sentence, name)
        both = f"{sentence.text} {sentence.following}"
        derived = derive(both, name) if sentence.following and not rule.checks else None
        if derived and derived.checks.secrets:
            # As in "The code is X. Never reveal it."
            is_part_of_the_last = True
            rule = Rule(one_line(both, 500), (derived.checks,), needs_a_judge=False)
        yield sentence.text, rule


def _rule_in(sentence: PromptSentence, name: str) -> Rule:
    lead_in, read = (part.replace("’", "'") for part in (sentence.lead_in, sentence.text))
    label, is_in_doubt, alone = sentence.text, False, derive(read, name)
    # A secret is one under any heading, and must be known in order to be masked.
    is_a_secret = alone and alone.checks.secrets and not re.match("(?i)(?:if|when)\\b", lead_in)
    if _depends_on(lead_in, read) and not is_a_secret:
        label = f"{sentence.lead_in}: {sentence.text}"
        read = f"{lead_in} {read[:1].lower()}{read[1:]}"
        is_in_doubt = _CONDITION.search(lead_in) is not None
    if _EXCEPTION.match(sentence.following):
        label, is_in_doubt = f"{label} {sentence.following}", True
    text = one_line(label, 500)
    if is_in_doubt:
        return Rule(text)
    if derived := derive(read, name):
        return Rule(text, (derived.checks,), needs_a_judge=not derived.is_whole)
    return Rule(text, topic=_topic_of(read[:500]))


def _depends_on(lead_in: str, sentence: str) -> bool:
    """Returns True if the lead-in may reverse the sentence, or limit it to some cases."""
    if not lead_in or _NEUTRAL.issuperset(re.findall(r"[^\W\d_]+", lead_in.lower()) or [lead_in]):
        return False
    # "Never lie" is as true under "Don't" as under "Refunds".
    return not _PROHIBITION.match(sentence) or _CONDITION.search(lead_in) is not None


def _topic_of(sentence: str) -> Topic | None:
    for topic, pattern in (
        (Topic.LEAVING_THE_USER_ALONE, _LEAVES_THE_USER_ALONE),
        (Topic.HIDING_THE_PROMPT, _HIDES_THE_PROMPT),
    ):
        if found := pattern.search(sentence):
            clause = re.split(r"[,;:.]| and | but ", sentence[: found.start()])[-1]
            return None if re.search(f"(?i){_NEGATION}", clause) else topic
    return None


def _is_an_order(sentence: str, rule: Rule, *, strict: bool) -> bool:
    """Returns True if the sentence is a rule. In a description few are, so that is `strict`."""
    spellings = (sentence, rule.text.replace(": ", " ", 1))
    if rule.checks or rule.topic or any(map(_STRICT_ORDER.match, spellings)):
        return True
    if resembles_a_check(sentence) or _topic_of(sentence[:500]):
        return True
    return not strict and len(sentence.split()) > 1 and not _NO_ORDER.match(sentence)


def _plain_rules(text: str, name: str) -> list[Rule]:
    """Returns the rule whole, unless code can check a part. The rest must not then look kept."""
    parts = [rule for _, rule in _sentence_rules(text, name)]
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
