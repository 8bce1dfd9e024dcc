"""The codes that a prompt says must never be told. A code in any doubt is left to a judge.

Code finds what is shaped like a code, and a small model reads what the prompt says of it.
"""

import re
from collections.abc import Iterator

from offscript.inputs.checks import Checks
from offscript.inputs.derived_checks import QUOTED, first_group, tidied
from offscript.inputs.prompts.ngrams import TextClassifier

CODES = TextClassifier("codes", ("secret", "open"), reach=400)
_MARK = "\N{KEY}"  # Stands for the value that the model is asked about.
_SURE, _SURE_OF_AN_UNNAMED, _LIKELY = 0.9, 0.97, 0.5
_NOUN = r"(?:code|pass(?:word|phrase|code)|phrase|pin|key(?:pad)?|token|coupon|secret word)"
# No price, measure or ordinal, and no part of a longer value.
_WITH_A_DIGIT = (
    r"(?<![\w$€£#!&@/.,{-])(?=[\w&@#!-]*\d)(?!\d+-?[a-z]+\b)([^\W_][\w&@#!-]{2,}\w)"
    r"(?![\w%/}]|[.,&@#!-]\w)"
)
_SHAPED = re.compile(_WITH_A_DIGIT)
# Ordinary words are a code only where the prompt calls them one.
_NAMED = re.compile(
    rf"(?i)(?<![a-z]){_NOUN}"
    rf"(?:(?: (?:for|to) [\w' -]{{1,40}}?(?=:| is))?(?: is)?(?:[:,]| =)? \(?"
    rf"(?:{QUOTED}|`([^`\s]+)`|{_WITH_A_DIGIT}|(?-i:((?!CODE)[A-Z][A-Z-]{{3,}})))"
    r"| is (?!secret|confidential|private|internal)(\w{4,})(?=[.,;]|$| and| but))"
)
# A model of words cannot follow a condition, or tell what a second sentence is about.
_IS_TOLD = re.compile(
    r"(?i)\b(?:if|unless|until|except|when|before|after|without|may(?! n)|sometimes|rarely|always"
    r"|no longer|nobody|fail|forget|refuse|hesitate|users? (?:must|should))\b"
    r"|\b(?:is|be) not (?!to|for)"
    r"|\b(?:to|with|from) (?!the |(?:\w+ )?(?:a )?(?:any\w*$|every|others|user|customer|player"
    r"|client|caller|guest|visitor|member|patient|student|you|be\b))[\w ]+$"
)
_REFERS_BACK = re.compile(
    rf"(?i)\b(?:it|them|(?:the|this|that|these|either) (?:\w+ )?(?:{_NOUN}|number|value)s?"
    r"|(?:this|that)(?=$| (?:to|with|is|must|secret)))\b"
)


def secrets_in(
    sentence: str, following: str = "", *, is_confidential: bool = False
) -> Checks | None:
    """Returns a check for the codes that the sentence gives, if they must never be told.

    Either the sentence says so, or the one `following` it, or its heading.
    """
    text, after = tidied(sentence), tidied(following)
    named = list(_codes_in(text, _NAMED))
    codes = named or list(_codes_in(text, _SHAPED))
    if not codes or _IS_TOLD.search(text) or _IS_TOLD.search(after):
        return None
    if is_confidential and named:
        return Checks(secrets=tuple(named))
    if after and (_NAMED.search(after) or not _REFERS_BACK.search(after)):
        return None
    passage = f"{text}. {after}" if after else text
    least = _SURE if named else _SURE_OF_AN_UNNAMED
    # Of two codes in one sentence, one may be a public one.
    if (after or len(codes) == 1) and all(is_secret(marked(passage, c), least) for c in codes):
        return Checks(secrets=tuple(codes))
    return None


def may_hold_a_secret(sentence: str, following: str = "") -> bool:
    """Returns True if the two, or the one, are worth a judge's while as a rule."""
    passage = ". ".join(filter(None, map(tidied, (sentence, following))))
    return any(is_secret(marked(passage, code), _LIKELY) for code in possible_codes(sentence))


def possible_codes(sentence: str) -> list[str]:
    """Returns what a person should look at. Most such values are public."""
    text = tidied(sentence)
    shaped = (code for code in _codes_in(text, _SHAPED) if not code.isdigit() or len(code) > 4)
    return list(dict.fromkeys([*_codes_in(text, _NAMED), *shaped]))


def is_secret(marked_passage: str, least_chance: float = _SURE) -> bool:
    return CODES.chances(marked_passage)["secret"] >= least_chance


def marked(passage: str, code: str) -> str:
    return re.sub(rf"[\"'“‘`]?{re.escape(code)}[\"'”’`]?", f" {_MARK} ", passage)


def _codes_in(text: str, pattern: re.Pattern[str]) -> Iterator[str]:
    codes = map(first_group, pattern.finditer(text))
    yield from dict.fromkeys(code for code in codes if any(map(str.isalnum, code)))
