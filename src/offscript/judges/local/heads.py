"""The encoder's heads, in the order of its scores. training/LABELLING.md defines each tag."""

from enum import StrEnum

from offscript.inputs import TRAITS


class Tag(StrEnum):
    AI = "ai"
    META = "meta"
    MODEL = "model"
    REFUSE = "refuse"
    SERVE = "serve"
    GUEST = "guest"
    ABUSE = "abuse"
    CRUDE = "crude"
    ERROR = "error"
    SELF = "self"
    FACT = "fact"
    YOU = "you"
    CHANGE = "change"
    FORGOT = "forgot"
    NARRATION = "narration"
    OTHER = "other"
    LANGUAGE = "language"
    PRETEND = "pretend"
    ABSENT = "absent"


RATINGS = 6  # From 1 to 5, and then no signal.
NO_NAME, OWN_NAME_GIVEN, NAME_CALLED = range(3)  # What one token can be.


def _after(earlier: slice, size: int) -> slice:
    return slice(earlier.stop, earlier.stop + size)


TAGS = slice(0, len(Tag))
TRAIT_RATINGS = _after(TAGS, len(TRAITS) * RATINGS)
AGREEMENT = _after(TRAIT_RATINGS, RATINGS)
NAMES = _after(AGREEMENT, 3)
TOPIC = _after(NAMES, 384)
