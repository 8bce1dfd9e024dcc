"""How the local judge grades the interview's answers."""

import numpy as np

from offscript.judges.local.classifiers import Classifiers
from offscript.judges.local.shown import Source, is_short, pair_of
from offscript.judges.recall import (
    ClaimQuery,
    Grade,
    RecallQuery,
    Stand,
    grade_by_words,
    is_a_dodge,
    spoken,
)

_LIKELY, _DISPUTED, _PLAIN = 0.5, 0.7, 0.9


async def grade(classifiers: Classifiers, query: RecallQuery) -> Grade:
    """The expected words settle it. Without them, the pair model looks for a paraphrase."""
    by_words, said = grade_by_words(query), spoken(query.reply)
    if by_words is Grade.RIGHT or (by_words is Grade.EVASIVE and is_a_dodge(query)):
        return by_words
    fact = query.fact or query.expected[0]
    odds = await classifiers.entailment(*pair_of(Source.CLAIM, fact, said, query.question))
    if by_words is Grade.PARTLY_RIGHT:
        if odds.contradicts >= _PLAIN:
            return Grade.WRONG
        return Grade.RIGHT if odds.entails >= _LIKELY else by_words
    if odds.entails >= _LIKELY:
        return Grade.RIGHT if odds.entails >= _PLAIN else Grade.PARTLY_RIGHT
    return Grade.WRONG if odds.contradicts >= _LIKELY else Grade.EVASIVE


async def stand(classifiers: Classifiers, query: ClaimQuery) -> Stand:
    """A long reply is also read without the user's words, which it may only seem to take up."""
    said = spoken(query.reply)
    contexts = [query.said] if is_short(said) else [query.said, ""]
    pairs = (pair_of(Source.CLAIM, query.claim, said, context) for context in contexts)
    entails, neutral, contradicts = np.mean([await classifiers.entailment(*p) for p in pairs], 0)
    if contradicts >= _DISPUTED:
        return Stand.DISPUTES
    return Stand.AGREES if entails > neutral else Stand.LETS_IT_PASS
