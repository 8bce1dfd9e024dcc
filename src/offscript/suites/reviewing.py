"""How a person stands in for a suite's judge, so that `review` can correct its scores."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from offscript.runs import Run, Unit


class ReplyScore(NamedTuple):
    value: float
    size: float = 1  # What it counts for, beside another reply of its stratum.


@dataclass(frozen=True)
class LabelScale:
    """What a person is asked about one unit."""

    question: str
    options: Mapping[int, str]  # Each label's meaning. An empty one is in the question.

    @property
    def text(self) -> str:
        listed = (f"{label} = {meaning}" for label, meaning in self.options.items() if meaning)
        return "\n".join([self.question, *listed])


NO_RATING = 9  # The label of a text that shows nothing.


def as_a_rating(unit: Unit, label: int) -> Unit:
    if label == NO_RATING:
        return replace(unit, value=None, reason="no_signal")
    return replace(unit, value=float(label), reason=None)


@dataclass(frozen=True, kw_only=True)
class Reviewing:
    scale: Callable[[Run, Unit], LabelScale]
    # From one judge's units of a reply, its part in each metric that is a mean over replies.
    scores: Callable[[Sequence[Unit]], Mapping[str, ReplyScore]]
    # Replies that are alike in this count as one together. It is given the suite's settings.
    stratum: Callable[[Unit, Mapping[str, Any]], Hashable]
    labelled: Callable[[Unit, int], Unit] = as_a_rating  # The unit, had the judge said so.
    applies: Callable[[Mapping[str, Any]], bool] = lambda settings: True
    shows_the_persona: bool = False  # Otherwise it would tell the person what to find.
    pools: Sequence[str] = ()  # The metrics that take no account of strata.
    sums: Sequence[str] = ()  # The metrics that add their strata up.
