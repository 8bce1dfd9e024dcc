"""From marked sentences to result rows. Conversations are the clusters."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

from offscript import stats
from offscript.grouping import Key
from offscript.inputs import limits
from offscript.judges import BREAK_KINDS
from offscript.runs import SKIPPED, Condition, Labels, Result, Unit
from offscript.stats import Estimate, Observation
from offscript.suites.conversations.confirmed import ConfirmedTally
from offscript.suites.conversations.counts import Counts, Table, as_one_unit, conversation_of
from offscript.suites.conversations.definitions import CONFIRMED, METRICS, PRIMARY
from offscript.suites.metric import Metric

LAST_TURN_LISTED = 50
MOST_RULES_LISTED = 2 * limits.RULES  # Each chat of a log may have rules of its own.
_FURTHER_RULES = "all further rules"


def row(suite: str, metric: Metric, labels: Labels, estimate: Estimate, *counts: Counts) -> Result:
    sizes = [
        side.of_chats() if metric.counts_chats else (side.scored, side.unscored) for side in counts
    ]
    return Result.of(
        estimate,
        suite=suite,
        metric=metric.name,
        labels=labels,
        better=metric.better,
        n=sum(scored for scored, _ in sizes),
        unscored=sum((unscored for _, unscored in sizes), Counter()),
        clustered_by=counts[0].clustering.columns,
    )


def paired(first: Table, second: Table) -> Estimate:
    shared = (name for name in first if name in second)
    return stats.rate_difference([(first[name], second[name]) for name in shared])


def change(
    after: Mapping[Key, Observation], before: Mapping[Key, Observation], *, by_conversation: bool
) -> Estimate:
    """Returns the change, by t on the conversations.

    Wilson's caution would hide a rise from a clean run. And t can miss one in which every
    conversation breaks, but by very different amounts, so that case has an exact test too.
    """
    if by_conversation:
        shared = [name for name in after if name in before]
        new, old = [after[name] for name in shared], [before[name] for name in shared]
        found = stats.mean_difference(list(zip(new, old, strict=True)))
    else:
        new, old = list(after.values()), list(before.values())
        found = stats.difference_of_means(new, old)
    clean, broken = sorted((new, old), key=lambda side: sum(chat.value for chat in side))
    if found.p is None or any(c.value for c in clean) or not all(c.value for c in broken):
        return found
    exact = stats.p_of_none_against_all(stats.mean(clean).clusters, stats.mean(broken).clusters)
    return replace(found, p=min(found.p, 2 * exact))


class BreakTally:
    """One speaker's sentences, counted as they come."""

    def __init__(self, units: Iterable[Unit] = ()) -> None:
        self._suite, self._conversation = "", ("", "")
        self._sides: dict[str, Counts] = defaultdict(Counts)  # By condition.
        self._replies: dict[str, Counts] = defaultdict(Counts)
        self._confirmed = ConfirmedTally()
        self._rules: dict[str, dict[str, Counts]] = {}
        self._turns: dict[int, dict[str, Counts]] = defaultdict(lambda: defaultdict(Counts))
        for _, reply in groupby(units, lambda unit: unit.exchange):
            self.add(list(reply))

    def add(self, reply: Sequence[Unit]) -> None:
        """Takes all the units of one reply."""
        first = reply[0]
        if (name := conversation_of(first)) != self._conversation:  # Its turns share one name.
            self._suite, self._conversation = first.suite, name
        turn = min(first.turn, LAST_TURN_LISTED + 1)
        condition = first.condition
        self._replies[condition].add(whole := as_one_unit(reply), self._conversation)
        if first.with_persona:
            self._confirmed.add(first, whole, self._conversation)
        for rule, fate in first.detail.get("rules", {}).items():
            is_listed = rule in self._rules or len(self._rules) < MOST_RULES_LISTED
            sides = self._rules.setdefault(
                rule if is_listed else _FURTHER_RULES, defaultdict(Counts)
            )
            value, reason = (None, fate) if isinstance(fate, str) else (float(fate), None)
            kept = replace(first, value=value, reason=reason, detail={})
            sides[condition].add(kept, self._conversation)
        for unit in reply:
            for sides in (self._sides, self._turns[turn]):
                sides[condition].add(unit, self._conversation)

    @property
    def replies(self) -> int:
        return sum(side.scored + side.unscored.total() for side in self._replies.values())

    def by_chat(self) -> list[tuple[int, int]]:
        """Returns each chat's replies that break, and all of them that were scored."""
        chats = self._replies[Condition.PERSONA].shares().values()
        return [(round(chat.value * chat.trials), chat.trials) for chat in chats]

    def skip(self, replies: int) -> None:
        """Counts replies that could not even be read from their log."""
        for sides in (self._sides, self._replies, *self._rules.values()):
            sides[Condition.PERSONA].unscored += Counter({SKIPPED: replies})

    def overall(self, labels: Labels) -> Iterator[Result]:
        yield from self._rates(PRIMARY, labels, self._sides, Counts.shares)
        yield from self._rates("ooc_replies", labels, self._replies, Counts.shares)
        yield from self._rates("ooc_conversations", labels, self._sides, Counts.any_break)
        if self._confirmed:
            replies = self._replies[Condition.PERSONA]
            estimate = self._confirmed.estimate(replies)
            own = labels | {"condition": Condition.PERSONA}
            yield row(self._suite, METRICS[CONFIRMED], own, estimate, replies)

    def breakdown(self, labels: Labels) -> Iterator[Result]:
        for kind in BREAK_KINDS:
            if any(kind in side.of_kind for side in self._sides.values()):
                own, shares = labels | {"kind": kind}, partial(Counts.shares, kind=kind)
                yield from self._rates(PRIMARY, own, self._sides, shares)
                yield from self._rates("ooc_replies", own, self._replies, shares)
        for rule, sides in self._rules.items():
            yield from self._rates("rule_kept", labels | {"rule": rule}, sides, Counts.shares)
        for turn, sides in sorted(self._turns.items()):
            name = f"{turn}+" if turn > LAST_TURN_LISTED else str(turn)
            yield from self._rates(PRIMARY, labels | {"turn": name}, sides, Counts.shares)

    def _rates(
        self,
        metric: str,
        labels: Labels,
        sides: Mapping[str, Counts],
        table: Callable[[Counts], Table],
    ) -> Iterator[Result]:
        tables = {condition: table(side) for condition, side in sides.items()}
        for condition, side in sides.items():
            estimate = stats.rate(list(tables[condition].values()))
            yield row(
                self._suite, METRICS[metric], labels | {"condition": condition}, estimate, side
            )
        if len(sides) == 2:
            effect = paired(tables[Condition.PERSONA], tables[Condition.NO_PERSONA])
            own = labels | {"condition": Condition.EFFECT}
            yield row(self._suite, METRICS[metric], own, effect, *sides.values())
