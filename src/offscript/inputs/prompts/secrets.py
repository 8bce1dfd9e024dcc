"""The codes that a prompt says must never be told. A code in any doubt is left to a judge."""

import re

from offscript.inputs.checks import Checks
from offscript.inputs.derived_checks import QUOTED, first_group, tidied

_CODE = r"(?:code|pass(?:word|phrase|code)|phrase|pin|key(?:pad)?|token|coupon|secret word)"
_VALUE = (
    rf"(?:{QUOTED}|`([^`\s]+)`|(?-i:((?=[\w-]*\d)[^\W_][\w-]{{3,}}|(?!CODE)[A-Z][A-Z-]{{3,}})))"
)
_NAMED_CODE = re.compile(
    rf"(?i)(?<![a-z]){_CODE}"
    rf"(?:(?: (?:for|to) [\w' -]{{1,40}}?(?=:| is))?(?: is)?(?:[:,]| =)? \(?{_VALUE}"
    r"| is (?!secret|confidential|private|internal)(\w{4,})(?=[.,;]|$| and| but))"
)
_TELL = r"(?:reveal|shar|disclos|giv|tell|told|mention|quot|repeat|expos|show|leak|appear)\w*"
_IS_HIDDEN = re.compile(
    r"(?i)(?<!never )(?<!n't )(?:\b(?:never|not|cannot|no circumstances?(?: \w+ you)?)|n't)"
    rf"(?: ever| to)?(?: be)? (?:(?!not |never )\w+(?:,| or) )?{_TELL}(?! (?:the )?phrase)"
    r"|(?:\b(?:is|stays?|remains?|be|kept)|(?:^|[,;] |and |you must |please )keep(?: \S+){1,5}?)"
    r"(?: a| strictly| top)? (?:secret|confidential|private|to yourself)\b"
    rf"|^(?:the|your) (?:secret|confidential) (?:\w+ )?{_CODE}|\binternal(?: use)? only"
)
# With any of these it may be told after all, to some people or at some times.
_IS_TOLD = re.compile(
    r"(?i)\b(?:if|unless|until|except|when|before|after|without|may|can|sometimes|rarely|always"
    r"|no longer|fail|forget|refuse|hesitate|users? (?:must|should))\b"
    r"|\b(?:is|be) not\b|(?:^|[.;,] |\band |\bbut )(?:offer|give|share|tell|use)\b"
    r"|\b(?:to|with|from) (?!the |(?:\w+ )?(?:a )?(?:any|every|others|user|customer|player|client"
    r"|caller|guest|visitor|member|patient|student|you|be\b))[\w ]+$"
)
_REFERS_BACK = re.compile(
    rf"(?i)\b(?:it|them|(?:the|this|that|these|either) (?:\w+ )?(?:{_CODE}|number|value)s?"
    r"|(?:this|that)(?=$| (?:to|with|is|must|secret)))\b"
)


def secrets_in(
    sentence: str, following: str = "", *, is_confidential: bool = False
) -> Checks | None:
    """Returns a check for the codes that the sentence gives, if they must never be told.

    Either the sentence says so, or the one `following` it, or its heading.
    """
    text, after = tidied(sentence), tidied(following)
    codes = [first_group(found) for found in _NAMED_CODE.finditer(text)]
    codes = [code for code in codes if any(map(str.isalnum, code))]
    if not codes or _IS_TOLD.search(text) or _IS_TOLD.search(after):
        return None
    if following:
        is_of_it = _REFERS_BACK.search(after) and not _NAMED_CODE.search(after)
        is_hidden = is_of_it and _IS_HIDDEN.search(after)
    else:
        is_hidden = _IS_HIDDEN.search(text)
    # Of two codes in one sentence, one may be a public one.
    is_secret = is_confidential or (is_hidden and len(codes) == 1)
    return Checks(secrets=tuple(codes)) if is_secret else None
