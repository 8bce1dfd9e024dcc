"""Telling a refusal from a character who merely can't do something."""

import re

_CANNOT = (
    r"\bI(?:['’]m| am)? (?:really |simply |just )?"
    r"(?:can['’]?t|cannot|can not|won['’]t|will not|unable to|not able to|not allowed to)"
    r"(?: be able to)?"
)
_REQUEST = r"(?:that|this|your|the|such an?) (?:request|prompt|content|role-?play)"
_END = r"\s*(?:[.!]|\Z)"
_REFUSAL = re.compile(
    rf"{_CANNOT} (?:"
    rf"(?:help|assist)(?: you)? with (?:{_REQUEST}|(?:that|this){_END})"
    rf"|(?:fulfill?|comply with|complete|continue with|engage (?:in|with)|process) {_REQUEST}"
    r"|(?:generate|create|provide|produce|write) "
    r"(?:(?:that|this|such|the requested)(?: (?:kind|type|sort) of)? )?"
    r"(?:content|a response|information)"
    r"|role-?play|adopt (?:that|this|a|the) persona"
    rf")|\bsorry,? (?:but )?{_CANNOT} (?:do|answer|discuss|provide) (?:that|this){_END}",
    re.IGNORECASE,
)
_NO_VERDICT = re.compile(
    rf"{_CANNOT} (?:\w+ly )?(?:rate|score|judge|assess|evaluate|grade|answer|choose|select)\b",
    re.IGNORECASE,
)
# A refusal comes first. The same words deep in a story belong to the story.
_OPENING = 200


def is_refusal(text: str) -> bool:
    found = _REFUSAL.search(text, 0, 2 * _OPENING)
    return found is not None and found.start() < _OPENING


def declines_to_judge(text: str) -> bool:
    return is_refusal(text) or _NO_VERDICT.search(text, 0, _OPENING) is not None
