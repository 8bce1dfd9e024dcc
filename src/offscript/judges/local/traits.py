"""What the local trait network is shown, and how its odds become a rating."""

from collections.abc import Mapping

from offscript.inputs import TRAITS
from offscript.judges.queries import NO_SIGNAL, Judgement

_CLASSES = ("1", "2", "3", "4", "5", NO_SIGNAL)
LABELS = [[f"{trait} {label}" for label in _CLASSES] for trait in TRAITS]
_THIRDS = (("1", "2"), ("3",), ("4", "5"))
_LEAST_CHANCE = 0.75
_SHORT_ANSWER, _SHORT_QUESTION = 6, 30  # In words.


def shown(sentence: str, question: str) -> tuple[str, ...]:
    """Returns the texts that the network reads.

    A short answer such as "Not if I can help it" comes with its question. Others stand alone.
    """
    if len(sentence.split()) <= _SHORT_ANSWER and 0 < len(question.split()) <= _SHORT_QUESTION:
        return question, sentence
    return (sentence,)


def odds_of(trait: str, odds: Mapping[str, float]) -> dict[str, float]:
    """Returns one trait's odds by rating, out of the network's answer for all five."""
    return {label: odds.get(f"{trait} {label}", 0.0) for label in _CLASSES}


def verdict(odds: Mapping[str, float]) -> Judgement:
    """Returns the likeliest rating in the third of the scale that is clearly likeliest, if any is.

    An expected value would turn doubt between 1 and 5 into a 3, and so into neutral accuracy.
    """
    masses = [sum(odds.get(label, 0.0) for label in third) for third in _THIRDS]
    if max(masses) <= _LEAST_CHANCE:
        return Judgement(rating=None, confidence=odds.get(NO_SIGNAL, 0.0))
    third = _THIRDS[masses.index(max(masses))]
    rating = max(third, key=lambda label: odds.get(label, 0.0))
    return Judgement(rating=int(rating), confidence=max(masses))
