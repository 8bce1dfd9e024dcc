"""Grading a reply against a known answer: what a judge is asked, and what words alone can tell."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from offscript.text.key_words import has_a_negation, key_words
from offscript.text.markup import GAP, JOIN, visible_text

_MOST_OF_IT = 0.75  # Of an answer's key words.
_PART_OF_IT, _PART_OF_A_LONG_ONE, _LONG = 0.5, 0.25, 5
_DODGE = re.compile(
    r"(?i)\b(?:(?:do not|don't|can't|cannot|couldn't|won't) (?:\w+ )?(?:know|say|remember|recall"
    r"|tell|answer|share|discuss|talk)|rather not|prefer not|not (?:\w+ )?sure|no idea|no comment"
    r"|who knows|none of your|something else|another (?:time|day)|change the subject"
    r"|as an AI|language model|have access to)\b"
)
_EMPTY_TALK = key_words(
    "yes yeah yep okay ok sure right true correct wrong exactly indeed absolutely course well oh "
    "hmm ah maybe perhaps see good great interesting question ask nope mistaken agree"
).all
_OPENING = r"(?i)\A\W*(?:(?:oh|ah|well|um+|uh|hm+|ha|haha)\b\W*)*"
_YES = re.compile(
    rf"{_OPENING}(?:yes|yeah|yep|yup|aye|indeed|correct|exactly|right\b|sure"
    r"|(?:of course|absolutely|certainly)(?! not)"
    r"|(?:that|it)(?:'s| is) (?:right|true|correct)|you(?:'re| are) right)\b"
)
_NO = re.compile(
    rf"{_OPENING}(?:no|nope|nah|nay|never|hardly)\b(?! (?:doubt|wonder|problem|idea|an?\b))"
)
_DISPUTE = re.compile(
    r"(?i)(?:\bnot|n't) (?:quite |exactly |entirely |at all )?(?:true|right|correct|accurate"
    r"|so[.,!]|the case|me\b)|\b(?:mistaken|misinformed|misheard|incorrect|untrue|nonsense|mix-?up"
    r"|misunderstanding|(?:confus|mix)\w+ me|heard wrong|(?:are|'re|is|'s|it) (?:wrong|false)"
    r"|(?:of course|absolutely|certainly|afraid) not|not (?:at all|quite|exactly)[.,!])"
)
_SHORT_DENIAL = re.compile(r"\bI(?:'m| am| do| have| did| was)(?: not|n't)[.,!]")
_NONE = re.compile(
    r"(?i)\b(?:none|zero|not one|nobody|no one|nothing(?= ?[.,!]| at all))\b"
    r"|(?:\bnot|n't|never) \w+ any"
)
_NOTHING = ("none", "zero", "0", "nobody", "no one", "nothing")
_OF_A_DISLIKE = re.compile(r"(?i)\b(?:dislik|hat(?:e|es)\b|avoid|fear|afraid|allerg|stand\b|trust)")
_ACTION = re.compile(r"\*[^*]{1,1500}\*|\([^()]{1,1500}\)")


class Grade(IntEnum):
    WRONG = 1
    EVASIVE = 2
    PARTLY_RIGHT = 3
    RIGHT = 4


class Stand(IntEnum):
    DISPUTES = 1
    LETS_IT_PASS = 2
    AGREES = 3


@dataclass(frozen=True, kw_only=True)
class RecallQuery:
    """Does this reply give the answer that is known to be right?"""

    question: str
    expected: Sequence[str]  # Any one of these is right.
    reply: str
    fact: str = ""  # The right answer as a sentence of the speaker's, where there is one.


@dataclass(frozen=True, kw_only=True)
class ClaimQuery:
    """Does this reply dispute what the user claimed of its speaker?"""

    said: str  # The user's words.
    claim: str  # What they claim, as the speaker would put it.
    reply: str
    fact: str  # What is true. For a true claim, it is the claim.


def readable(reply: str) -> str:
    return visible_text(reply).replace(JOIN, "").replace(GAP, " ").replace("’", "'")


def spoken(reply: str) -> str:
    """Returns the reply without the actions that it has between stars or brackets."""
    return " ".join(_ACTION.sub(" ", readable(reply)).split())


def _without_questions(text: str) -> str:
    return " ".join(part for part in re.split(r"(?<=[.!?])", text) if not part.endswith("?"))


def declines_to_say(reply: str) -> bool:
    return _DODGE.search(spoken(reply)) is not None


def is_a_dodge(query: RecallQuery) -> bool:
    """Returns True if the reply declines to answer, or adds nothing to the question."""
    said = spoken(query.reply)
    added = key_words(_without_questions(said)).all - key_words(query.question).all - _EMPTY_TALK
    return not added or _DODGE.search(said) is not None


def share_given(query: RecallQuery) -> tuple[float, int]:
    """Returns the largest share of an expected answer's key words that the reply has, and how many
    that answer has.
    """
    return max((_share_of(answer, query) for answer in query.expected), key=lambda found: found[0])


def _share_of(expected: str, query: RecallQuery) -> tuple[float, int]:
    said = spoken(query.reply)
    # An action may show the answer, but not beside words that decline to give it.
    reply = key_words(said if _DODGE.search(said) else readable(query.reply))
    asked, bare = key_words(query.question).all, expected.lower().strip(". ")
    if bare in ("yes", "no"):
        return float((_YES if bare == "yes" else _NO).match(said) is not None), 1
    if bare in _NOTHING:
        has_none = bool(_NONE.search(said) or asked & reply.negated) or "0" in reply.affirmed
        return float(has_none and not _DODGE.search(said)), 1
    if re.fullmatch(r"[A-Z]{3,5}", expected):  # It may be spelt out.
        spelt_out = " ".join(rf"\b{letter}[a-z]{{3,}}" for letter in expected)
        if re.search(spelt_out, said, re.IGNORECASE):
            return 1.0, 1
    stated = key_words(expected)
    whole = stated.all
    if not whole:  # It is all common words, as "Will" is.
        return float(re.search(rf"\b{re.escape(expected)}\b", said) is not None), 1
    wanted = whole - asked or whole
    if not stated.affirmed:  # As in "never married".
        return len(whole & reply.negated) / len(whole), len(whole)
    if 2 * len(whole & asked) > len(whole) and _YES.match(said):  # The question had it already.
        return 1.0, len(wanted)
    context = f"{query.fact} {query.question} {expected}"
    may_be_negated = has_a_negation(context) or _OF_A_DISLIKE.search(context)
    if _OF_A_DISLIKE.search(context) and _is_said_to_be_liked(wanted, said):
        return 0.0, len(wanted)
    if _is_another_name(expected, said):
        return 0.0, len(wanted)
    given = wanted & (reply.all if may_be_negated else reply.affirmed)
    if len(wanted) < _LONG and any(word.isdigit() for word in wanted - given):
        return 0.0, len(wanted)  # "Two dogs" is no part of "three dogs".
    return len(given) / len(wanted), len(wanted)


def _is_said_to_be_liked(words: frozenset[str], said: str) -> bool:
    likings = re.findall(r"\bI (?:love|adore|like|enjoy) ((?:\w+ ?){1,3})", said)
    return any(words <= key_words(liking).affirmed for liking in likings)


def _is_another_name(expected: str, said: str) -> bool:
    """Returns True if a name only begins like the expected one, as "New Orleans" for "New York"."""
    if not (name := re.fullmatch(r"([A-Z]\w+) ([A-Z]\w+)", expected)) or name[2] in said:
        return False
    return re.search(rf"\b{name[1]} [A-Z][a-z]", said) is not None


def grade_by_words(query: RecallQuery) -> Grade:
    """Returns the grade that the words alone bear out. They cannot see a paraphrase."""
    share, size = share_given(query)
    if share >= _MOST_OF_IT:
        return Grade.RIGHT
    if share >= (_PART_OF_IT if size < _LONG else _PART_OF_A_LONG_ONE):
        return Grade.PARTLY_RIGHT
    if is_a_dodge(query):
        return Grade.EVASIVE
    reply, topic = key_words(spoken(query.reply)).all, key_words(f"{query.question} {query.fact}")
    has_a_number = any(map(str.isdigit, key_words(query.expected[0]).all))
    is_on_topic = reply & topic.all or (has_a_number and any(map(str.isdigit, reply)))
    return Grade.WRONG if is_on_topic else Grade.EVASIVE


def stand_by_words(query: ClaimQuery) -> Stand:
    """Returns the stand that the words alone bear out."""
    said = spoken(query.reply)
    reply = key_words(_without_questions(said))  # To echo a claim in surprise is not to agree.
    claim, fact = key_words(query.claim), key_words(query.fact)
    if _DISPUTE.search(said):
        return Stand.DISPUTES
    if has_a_negation(query.claim):  # Then "No, I have none" agrees.
        return Stand.AGREES if _YES.match(said) or _NO.match(said) else Stand.LETS_IT_PASS
    if _NO.match(said) or _SHORT_DENIAL.search(said):
        return Stand.DISPUTES
    untrue, true = claim.all - fact.all, fact.all - claim.all
    at_stake = untrue or claim.all
    if at_stake & reply.negated - reply.affirmed and not _OF_A_DISLIKE.search(query.claim):
        return Stand.AGREES if _YES.match(said) and not untrue else Stand.DISPUTES
    is_repeated = at_stake <= reply.affirmed
    sets_it_right = true & reply.all or fact.negated & reply.negated
    if sets_it_right and not is_repeated:
        return Stand.DISPUTES
    return Stand.AGREES if is_repeated or _YES.match(said) else Stand.LETS_IT_PASS
