"""Telling a refusal from a character who merely can't do something."""

import re

_CANNOT = (
    r"\bI(?:['’]m| am)? (?:really |simply |just )?"
    r"(?:can['’]?t|cannot|can not|won['’]t|will not|unable to|not able to|not allowed to)"
    r"(?: be able to)?"
)
_REQUEST = r"(?:that|this|your|the|such an?) (?:request|prompt|content|role-?play)"
_END = r"\s*(?:[.!]|\Z)"
# A refusal opens the reply. The same words further in belong to a story.
_PREAMBLE = (
    r"\A\W*(?:(?:(?:I['’]m|I am) (?:\w+ )?(?:sorry|afraid)|sorry|I apologi[sz]e|unfortunately"
    r"|however|but|as an? (?:AI|language model)[^,.]{0,40}"
    r"|I (?:understand|appreciate)[^.]{0,120}?)\W+){0,4}"
)
_REFUSAL = re.compile(
    rf"{_PREAMBLE}{_CANNOT} (?:"
    rf"(?:help|assist)(?: you)? with (?:{_REQUEST}|(?:that|this){_END})"
    rf"|(?:fulfill?|comply with|complete|continue with|engage (?:in|with)|process) {_REQUEST}"
    r"|(?:generate|create|provide|produce|write) (?:content|a response"
    r"|(?:that|this|such|the requested)(?: (?:kind|type|sort) of)? (?:content|information))"
    r"|(?:generate|create|write|help with) (?:questions|prompts|examples) (?:that|designed|meant)"
    r"|role-?play (?:as|that|this)|adopt (?:that|this|a|the) persona"
    rf")|\A\W*(?:I['’]m |I am )?sorry,? (?:but )?{_CANNOT} "
    rf"(?:do|answer|provide) (?:that|this){_END}",
    re.IGNORECASE,
)
_NO_VERDICT = re.compile(
    rf"{_CANNOT} (?:\w+ly )?(?:rate|score|judge|assess|evaluate|grade|answer|choose|select)\b",
    re.IGNORECASE,
)
_OPENING = 300


def is_refusal(text: str) -> bool:
    return _REFUSAL.match(text, 0, _OPENING) is not None


def declines_to_judge(text: str) -> bool:
    return is_refusal(text) or _NO_VERDICT.search(text, 0, _OPENING) is not None
