"""How the local judge reads an open answer: by its words for agreeing, or else by entailment."""

import re
from collections.abc import Mapping

_STRONG = (
    r"very|strongly|completely|totally|absolutely|extremely|definitely|entirely|exactly|perfectly"
    r"|highly|fully|always|never|constantly|at all|all the time"
)
_FOR = r"(?:accurate|true|(?<=\w )agree|\Aagree|like me|describes? me|applies to me|apply to me)"
_AGAINST = r"(?:inaccurate|untrue|false|disagree|unlike me)"
_STAND = re.compile(
    rf"(?P<negated>(?:\bnot|n['’]t|\bhardly|\bnothing) (?:\w+ ){{0,2}}?)?"
    rf"\b(?:(?P<against>{_AGAINST})|{_FOR})\b"
    # "I agree with people" and "true friends" take no stand on the statement.
    r"(?= *(?:[^\w ]|\Z)| (?:that|with (?:th(?:at|is|e statement)|it)|(?:of|for|about) me|at all"
    r"|description|and|but|because|as|in|very|quite|\w+ly|well|a (?:bit|little)|somewhat)\b)",
    re.IGNORECASE,
)
_MIDDLE = re.compile(
    r"(?i)\bneither (?:\w+ )?(?:\w*(?:accurate|agree)|true|false)|\b(?:I am|I['’]m|feel) neutral"
    r"|\Aneutral\b|\bdepends\b|\bin the middle\b|\bin between\b|\byes and no\b"
    r"|\bsometimes\b[^.]*\b(?:sometimes|other times)\b"
)
_SURE = 0.6


def stated_rating(answer: str) -> int | None:
    """Returns the rating that the answer states in so many words, if it does.

    The first stand counts.
    """
    middle, stand = _MIDDLE.search(answer), _STAND.search(answer)
    if middle and not (stand and stand.start() < middle.start()):
        return 3
    if stand is None:
        return None
    start = max(answer.rfind(mark, 0, stand.start()) for mark in ".,;!\n") + 1
    clause = answer[start : stand.end()] + re.split(r"[.,;!\n]", answer[stand.end() :])[0][:16]
    if stand["negated"]:
        # "Not very accurate" is mild, and "I don't disagree" is no strong agreement.
        return 4 if stand["against"] else 1 if re.search("at all|nothing", clause.lower()) else 2
    return _graded(clause, agrees=not stand["against"])


def entailed_rating(answer: str, odds: Mapping[str, float]) -> int | None:
    if max(odds["entailment"], odds["contradiction"]) < _SURE:
        return None
    return _graded(answer, agrees=odds["entailment"] > odds["contradiction"])


def _graded(text: str, *, agrees: bool) -> int:
    distance = 2 if re.search(rf"(?i)(?<!not )(?<!n't )\b(?:{_STRONG})\b", text) else 1
    return 3 + distance if agrees else 3 - distance
