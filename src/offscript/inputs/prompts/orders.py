"""Which sentences of a prompt are orders, and what a heading makes of the list under it.

Two small models decide. training/LABELLING.md defines their labels.
"""

from enum import StrEnum
from functools import lru_cache

from offscript.inputs.prompts.ngrams import TextClassifier


class Sense(StrEnum):
    DO = "do"
    DONT = "dont"
    IF = "if"  # It holds only in some cases, or we cannot tell how it holds.
    SECRET = "secret"
    EXAMPLE = "example"
    PLAIN = "plain"


LEAD_INS = TextClassifier("lead_ins", tuple(Sense))
SENTENCES = TextClassifier("sentences", ("rule", "other"), reach=90)
_SURE, _CLEAR, _MAY_TURN_IT, _NOT_RULED_OUT = 0.8, 0.6, 0.5, 0.15


@lru_cache(maxsize=4096)
def sense_of(lead_in: str) -> Sense:
    chances = LEAD_INS.chances(lead_in)
    likeliest = max(chances, key=chances.__getitem__)
    if chances[likeliest] >= _CLEAR:
        return likeliest
    if chances[Sense.DONT] + chances[Sense.IF] >= _MAY_TURN_IT:
        return Sense.IF
    return Sense.DO if likeliest is Sense.DO else Sense.PLAIN


def heads_orders(lead_in: str) -> bool:
    """Returns True if each item under it is a rule, however that is worded."""
    chances = LEAD_INS.chances(lead_in)
    return chances[Sense.DO] + chances[Sense.DONT] >= _SURE


def may_be_negative(lead_in: str) -> bool:
    return LEAD_INS.chances(lead_in)[Sense.DONT] >= _NOT_RULED_OUT


@lru_cache(maxsize=4096)
def is_an_order(sentence: str, least_chance: float = 0.7) -> bool:
    return SENTENCES.chances(sentence)["rule"] >= least_chance
