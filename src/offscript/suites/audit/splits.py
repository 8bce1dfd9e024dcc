"""A log's rates by the values of its fields, the groups that stand out, and what changed when."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations, pairwise
from typing import Any

from offscript.inputs.logs.picking import MODEL, NO_VALUE, OF_THE_LOG
from offscript.runs import SPEAKER, Labels, Result, Unit
from offscript.runs.records import BY
from offscript.stats import holm
from offscript.stats.groups import Cell, association, p_of_standing_out
from offscript.suites.conversations.rates import BreakTally

# Where a few chats hold most breaks, the test is too sure. This keeps false alarms under 5%.
STRICT_LEVEL = 0.01
_TOGETHER = 0.4  # Cramér's V from which two fields are said to move together.
_OURS = {*SPEAKER, BY, "condition", "conversation", "chat", "turn", "kind", "rule", "pressure"}
_OURS |= {"probe", "trait", "level", "task", "versus", "respondent", "case"}


def label_of_units(field: str) -> str:
    return OF_THE_LOG + field if field in _OURS else field


def label_of_rows(field: str) -> str:
    return field if field == MODEL else label_of_units(field)


def labels_of_group(speaker: Labels, field: str, value: str) -> Labels:
    return speaker | {label_of_rows(field): value} | ({BY: MODEL} if field == MODEL else {})


class SplitTally:
    """One speaker's replies, counted for each value of each field."""

    def __init__(self, fields: Sequence[str]) -> None:
        self._groups = {field: defaultdict[str, BreakTally](BreakTally) for field in fields}

    def add(self, reply: Sequence[Unit]) -> None:
        for field, groups in self._groups.items():
            groups[reply[0].labels[label_of_units(field)]].add(reply)

    def skip(self, replies: int) -> None:
        """Nothing says to which group an unreadable line belongs, so each takes its share."""
        for groups in self._groups.values():
            total = max(1, sum(group.replies for group in groups.values()))
            for group in groups.values():
                group.skip(-(-replies * group.replies // total))

    def rows(self, speaker: Labels) -> Iterator[Result]:
        for field, groups in self._groups.items():
            for value in sorted(groups, key=lambda value: (value == NO_VALUE, value)):
                yield from groups[value].overall(labels_of_group(speaker, field, value))

    def standing_out(self) -> list[dict[str, Any]]:
        """Returns the groups that break more often than the rest, the surest first."""
        tested: list[dict[str, Any]] = []
        for field, groups in self._groups.items():
            cells = {value: own for value, group in groups.items() if (own := group.by_chat())}
            if len(cells) > 1:
                tested += _against_the_rest(field, cells)
        adjusted = holm([group["p"] for group in tested])
        found = [
            group | {"p": p} for group, p in zip(tested, adjusted, strict=True) if p < STRICT_LEVEL
        ]
        return sorted(found, key=lambda group: group["p"])


def _against_the_rest(field: str, cells: Mapping[str, list[Cell]]) -> Iterator[dict[str, Any]]:
    totals = [tuple(map(sum, zip(*own, strict=True))) for own in cells.values()]
    breaks, replies = map(sum, zip(*totals, strict=True))
    for value, (k, n), p in zip(cells, totals, p_of_standing_out([*cells.values()]), strict=True):
        rates = {"rate": k / n, "others": (breaks - k) / (replies - n)}
        yield {"field": field, "value": value, **rates, "p": p}


class Overlaps:
    """In how many chats each value of one field meets each value of another."""

    def __init__(self, fields: Sequence[str], periods: Sequence[str]) -> None:
        self._periods = periods
        pairs = combinations(sorted(fields, key=lambda field: field not in periods), 2)
        self._tables = {
            pair: Counter[tuple[str, str]]() for pair in pairs if pair[1] not in periods
        }

    def add(self, replies_of_a_chat: Iterable[Mapping[str, str]]) -> None:
        replies = list(replies_of_a_chat) if self._tables else []
        for (first, second), table in self._tables.items():
            table.update({(values[first], values[second]) for values in replies})

    def together(self) -> list[list[str]]:
        tables = self._tables.items()
        return [[*pair] for pair, table in tables if association(table) >= _TOGETHER]

    def changes(self) -> Iterator[dict[str, str]]:
        """Yields each period in which another value leads, for the fields that move with time."""
        for period, field in (pair for pair in self.together() if pair[0] in self._periods):
            counts = sorted(self._tables[period, field].items(), key=lambda entry: entry[1])
            leading = {when: value for (when, value), _ in counts if when != NO_VALUE}
            for (_, old), (when, new) in pairwise(sorted(leading.items())):
                if new != old:
                    yield {"by": period, "when": when, "field": field, "before": old, "after": new}
