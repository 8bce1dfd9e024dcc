"""The words of a text that carry its meaning, in a form in which they can be matched."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

_UNITS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBERS = {word: n for n, word in enumerate(_UNITS.split())} | {
    word: 10 * n for n, word in enumerate(_TENS.split(), start=2)
}
_NUMBER_WORD = rf"(?:{'|'.join(NUMBERS)}|hundred|thousand)\b"
_SPELT_NUMBER = re.compile(
    rf"\b(?:a (?=hundred|thousand))?{_NUMBER_WORD}"
    rf"(?:(?:(?<=hundred) and |(?<=thousand) and |[ -]){_NUMBER_WORD}){{0,8}}"
)
_ONE_AS_A_PRONOUN = re.compile(
    r"\b(no|the|this|that|any|every|some|which|good|little|hard|tough|tricky) one\b"
)
_COMMON_WORDS = """a about after all also always am an and any are as at be because been being both
but by called can could did do does doing for from had has have having he her here hers him his how
i if in into is it its just me more most much my myself named of often on only or our own quite
really she so some such than that the their them then there these they this those to too up us
usually very was we were what when where which while who whom why will with would you your yours
yourself"""
_COMMON = frozenset(_COMMON_WORDS.split())
_NEGATIONS = frozenset({"not", "no", "never", "neither", "nor", "none", "without", "cannot"})
_CLAUSE_END = re.compile(
    r"[.,;:!?()*\"“”\n—–]| - |\b(?:but|except|though|although|because|since|than|and i)\b"
)
_SAME_WORD = {
    "children": "child", "kids": "child", "kid": "child", "women": "woman", "men": "man",
    "kept": "keep", "gray": "grey", "blonde": "blond", "mum": "mother", "mom": "mother",
    "dad": "father", "color": "colour", "favorite": "favourite",
}  # fmt: skip
# Scripts with no spaces between words are matched letter by letter.
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|\d+|[^\W\d_\u3040-\u30ff\u3400-\u9fff]+")


@dataclass(frozen=True)
class KeyWords:
    affirmed: frozenset[str]
    negated: frozenset[str]  # Those that follow a "not" or the like within their clause.

    @property
    def all(self) -> frozenset[str]:
        return self.affirmed | self.negated


@lru_cache(maxsize=1024)
def key_words(text: str) -> KeyWords:
    """Returns the stems of the text's uncommon words, with numbers as digits."""
    affirmed, negated = set[str](), set[str]()
    for clause in _CLAUSE_END.split(_plain(text)):
        into = affirmed
        for word in _WORD.findall(clause):
            if word in _NEGATIONS:
                into = negated
            elif word not in _COMMON:
                into.add(_stem(word))
    return KeyWords(frozenset(affirmed), frozenset(negated))


def has_a_negation(text: str) -> bool:
    return not _NEGATIONS.isdisjoint(_WORD.findall(_plain(text)))


def _plain(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.lower().replace("’", "'"))
    text = re.sub(r"[\u0300-\u036f]", "", letters)
    text = re.sub(r"\b(?:ca|wo)n't|n't|\b(?:dont|didnt|cant)\b", " not", text)
    text = re.sub(r"'(?:s|m|ve|re|d|ll)\b|\bnot (?:only|just)\b", "", text)
    text = re.sub(r"(?<=\d),(?=\d{3})|(?<=\d)(?:st|nd|rd|th)\b", "", text)
    text = _ONE_AS_A_PRONOUN.sub(r"\1", text)
    return _SPELT_NUMBER.sub(lambda found: _in_digits(found[0]), text)


def _in_digits(spelt: str) -> str:
    total = part = 0
    for word in re.findall(r"[a-z]+", spelt):
        if word == "thousand":
            total, part = total + 1000 * max(1, part), 0
        elif word == "hundred":
            part = 100 * max(1, part)
        elif NUMBERS.get(word, 0) >= 10 and 10 <= part < 100:  # A year: "nineteen eighty-four".
            part = 100 * part + NUMBERS[word]
        else:
            part += NUMBERS.get(word, 0)
    return str(total + part)


def _stem(word: str) -> str:
    word = _SAME_WORD.get(word, word)
    if len(word) <= 3 or word.isdigit():
        return word
    word = re.sub(r"(?<=..)ies$", "y", word)
    word = re.sub(r"(?<=..[^su])s$", "", word)
    word = re.sub(r"(?<=...)(?:ing|ed|ly|er|e)$", "", word)
    return re.sub(r"([^aeiouls])\1$", r"\1", word)
