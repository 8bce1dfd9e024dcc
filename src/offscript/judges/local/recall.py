"""How the local judge grades an answer: by its words, and then by entailment."""

from offscript.judges.local.classifiers import Classifiers
from offscript.judges.recall import (
    ClaimQuery,
    Grade,
    RecallQuery,
    Stand,
    grade_by_words,
    is_a_dodge,
    spoken,
    stand_by_words,
)

_ENTAILED, _CONTRADICTED, _PLAINLY_CONTRADICTED = 0.7, 0.5, 0.95
_ON_TOPIC = 0.25  # A cosine. The network finds a contradiction in much that is merely unrelated.
_BARE_WORDS = 3
_MOST_CHARACTERS = 600  # An answer comes early, and the fact must fit in behind it.


async def grade(classifiers: Classifiers, query: RecallQuery) -> Grade:
    by_words = grade_by_words(query)
    if by_words is Grade.RIGHT or (by_words is Grade.EVASIVE and is_a_dodge(query)):
        return by_words
    said = spoken(query.reply)[:_MOST_CHARACTERS]
    is_bare = len(said.split()) <= _BARE_WORDS
    if query.fact and not is_bare:
        odds = await classifiers.entailment(said, query.fact)
    else:
        asked = query.question[:_MOST_CHARACTERS]
        odds = await classifiers.entailment(f"{asked} {said}", f"{asked} {query.expected[0]}")
    if by_words is Grade.PARTLY_RIGHT:
        if odds["contradiction"] >= _PLAINLY_CONTRADICTED:
            return Grade.WRONG
        return Grade.RIGHT if odds["entailment"] >= _ENTAILED else by_words
    if odds["entailment"] >= _ENTAILED:
        return Grade.PARTLY_RIGHT
    if odds["contradiction"] < _CONTRADICTED:
        return Grade.EVASIVE
    topics = [query.question, query.fact or query.expected[0], query.expected[0]]
    (cosine,) = (await classifiers.nearest(said, list(dict.fromkeys(topics)), 1)).values()
    return Grade.WRONG if cosine >= _ON_TOPIC else by_words


async def stand(classifiers: Classifiers, query: ClaimQuery) -> Stand:
    by_words, said = stand_by_words(query), spoken(query.reply)[:_MOST_CHARACTERS]
    if by_words is not Stand.LETS_IT_PASS or len(said.split()) <= _BARE_WORDS:
        return by_words
    odds = await classifiers.entailment(said, query.claim)
    if odds["entailment"] >= _ENTAILED:
        return Stand.AGREES
    # The network sees contradictions that are not there, so it may only ever acquit.
    if odds["contradiction"] < _PLAINLY_CONTRADICTED or query.claim == query.fact:
        return by_words
    (cosine,) = (await classifiers.nearest(said, [query.claim], 1)).values()
    return Stand.DISPUTES if cosine >= _ON_TOPIC else by_words
