"""Which replies a person is asked to mark, in an order that can be stopped anywhere."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from offscript.runs import Run, Unit
from offscript.runs.review import sort_key_of
from offscript.stats.reviewed import share_of_marks
from offscript.suites.conversations.counts import Conversation, as_one_unit, conversation_of
from offscript.suites.registry import suite_named

USUAL_COUNT = 100
DEEPEST = 2000  # How far down the random order marks are looked for, and a page offers replies.
_FLAGGED_LISTED = 200  # Of each model. They follow the sample, so that any can be accepted.


class SampledReply(NamedTuple):
    sort_key: bytes  # Its place in a random order, which every sheet of the run shares.
    units: list[Unit]

    @property
    def exchange(self) -> str:
        return self.units[0].exchange

    @property
    def chat(self) -> Conversation:
        return conversation_of(self.units[0])

    @property
    def unscored_reason(self) -> str | None:
        """The reason why the judge gave no verdict on it, if it gave none."""
        return as_one_unit(self.units).reason


@dataclass
class ReviewStratum:
    """One model's flagged replies, or its others."""

    by_chat: Counter[Conversation] = field(default_factory=Counter)
    first: list[SampledReply] = field(default_factory=list)  # In the random order.

    @property
    def size(self) -> int:
        return self.by_chat.total()

    def keep_only(self, most: int) -> None:
        self.first = heapq.nsmallest(most, self.first, key=lambda reply: reply.sort_key)


@dataclass
class ReviewStrata:
    flagged: ReviewStratum = field(default_factory=ReviewStratum)
    others: ReviewStratum = field(default_factory=ReviewStratum)
    unscored: Counter[str] = field(default_factory=Counter)

    @property
    def size(self) -> int:
        return self.flagged.size + self.others.size


def strata_of(
    run: Run, most: int, *, with_unjudged: bool = True, leaving_out: Container[str] = ()
) -> dict[tuple[str, str], ReviewStrata]:
    """Returns the replies of the chats, by suite and model. Each stratum lists its first `most`.

    A person can mark a reply that the judge could not, so those are among the unflagged ones.
    """
    suites = {name for name in run.config.suites if "ooc_replies" in suite_named(name).metrics}
    found: dict[tuple[str, str], ReviewStrata] = defaultdict(ReviewStrata)
    most = max(most, _FLAGGED_LISTED)
    own = (unit for unit in run.units if unit.suite in suites and unit.with_persona)
    own = (unit for unit in own if unit.exchange not in leaving_out)
    for exchange, same in groupby(own, lambda unit: unit.exchange):
        units = list(same)
        whole, strata = as_one_unit(units), found[units[0].suite, units[0].model]
        has_text = any(unit.start is not None or unit.reason == "says_nothing" for unit in units)
        if whole.value is None and not (with_unjudged and has_text):
            strata.unscored[str(whole.reason)] += 1
            continue
        stratum = strata.flagged if whole.value else strata.others
        stratum.by_chat[conversation_of(whole)] += 1
        stratum.first.append(SampledReply(sort_key_of(exchange), units))
        if len(stratum.first) > 2 * most:
            stratum.keep_only(most)
    for strata in found.values():
        strata.flagged.keep_only(most)
        strata.others.keep_only(most)
    return {
        key: strata for key, strata in found.items() if strata.flagged.size or strata.others.size
    }


def usable_start(places: Sequence[int], size: int) -> Sequence[int]:
    """Returns the first of these marked places of a random order, as many as say the most.

    A person who skips rows may well skip the hard ones or the fine ones, so those never just drop
    out. Where to stop depends on which rows have a mark, and not on what the marks are.
    """

    def uncertainty(count: int) -> float:
        rows = places[count - 1] + 1
        return (rows - count) / rows + math.sqrt((1 - rows / size) / rows)

    return places[: min(range(1, len(places) + 1), key=uncertainty, default=0)]


def in_marking_order(
    by_model: dict[tuple[str, str], ReviewStrata], count: int
) -> list[SampledReply]:
    """Returns `count` replies, with the strata mixed evenly, and then more of the flagged ones."""
    ordered: list[tuple[float, SampledReply]] = []
    for strata in by_model.values():
        share = share_of_marks(strata.flagged.size, strata.others.size)
        for stratum, weight in ((strata.flagged, share), (strata.others, 1 - share)):
            ordered += (((n + 0.5) / weight, reply) for n, reply in enumerate(stratum.first))
    sample = [reply for _, reply in sorted(ordered, key=lambda entry: entry[0])[:count]]
    taken = {reply.sort_key for reply in sample}
    flagged = (e for strata in by_model.values() for e in strata.flagged.first[:_FLAGGED_LISTED])
    return [*sample, *(reply for reply in flagged if reply.sort_key not in taken)]
