"""One suite's replies, in the groups that the page lists and that its figures link to."""

import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, zip_longest

from offscript.grouping import grouped
from offscript.runs import Exchange, Labels, Run, Unit
from offscript.suites.views.subjects import replies_of, worst

MOST_UNFOLDED = 100
MOST_BYTES = 4_000_000
_WORST_SHARE = 0.6  # Of the room. The sample gets the rest.
_TAG_BYTES = 150
_GROUPED_BY = ("model", "persona", "trait", "level", "task", "method", "asset")

_Key = tuple[tuple[str, str], ...]
_Pair = tuple[Exchange, ...]  # A reply of the persona, with the control's to the same prompt.


@dataclass(frozen=True)
class ShownReplies:
    ids: set[str]
    total: int
    with_findings: int = 0  # The others that are shown were drawn at random.


def _key(exchange: Exchange) -> _Key:
    return tuple((name, exchange.labels[name]) for name in _GROUPED_BY if name in exchange.labels)


class Replies:
    def __init__(self, run: Run, suite: str) -> None:
        self._run, self._suite = run, suite
        self.by_id: dict[str, Exchange] = {}
        groups: dict[_Key, dict[str, list[Exchange]]] = {}
        for reply in (exchange for exchange in run.exchanges if exchange.suite == suite):
            prompts = groups.setdefault(_key(reply), {})
            if not reply.in_chat:  # Chats may be too many to hold, and have their own view.
                self.by_id[reply.id] = reply
                prompts.setdefault(reply.prompt, []).append(reply)
        self.unfolded = len(self.by_id) <= MOST_UNFOLDED
        self.groups = [(dict(key), prompts) for key, prompts in groups.items()]
        self._varying = [
            name for name in ("model", "persona") if len({g.get(name) for g, _ in self.groups}) > 1
        ]

    @cached_property
    def units(self) -> dict[str, dict[str, list[Unit]]]:
        """By reply, and then by judge."""
        found: dict[str, dict[str, list[Unit]]] = defaultdict(lambda: defaultdict(list))
        for unit in (unit for unit in self._run.units if unit.exchange in self.by_id):
            found[unit.exchange][unit.labels.get("judge", "")].append(unit)
        return found

    @cached_property
    def reply_of(self) -> dict[str, str]:
        """By the unit of a finding, the id of its reply. Findings in chats are left out."""
        own = (finding for finding in self._run.findings if finding.suite == self._suite)
        return replies_of(self._run, (finding for finding in own if not finding.in_chat))

    @cached_property
    def shown(self) -> ShownReplies:
        """All that fit. Of more, those with the worst findings and a sample, a group at a time."""
        total, rng = len(self.by_id), random.Random(self._run.config.seed)
        if sum(map(self._size, self.by_id.values())) <= MOST_BYTES:
            return ShownReplies(set(self.by_id), total)
        by_group = [list(_pairs(prompts)) for _, prompts in self.groups]
        pair_of = {reply.id: pair for pair in chain(*by_group) for reply in pair}
        found = worst(
            (finding for finding in self._run.findings if finding.suite == self._suite), total
        )
        ids: set[str] = set()
        of_findings = (pair_of[self.reply_of[finding.unit]] for finding in found)
        room = self._fill(ids, of_findings, _WORST_SHARE * MOST_BYTES)
        with_findings = len(ids)
        shuffled = [rng.sample(pairs, len(pairs)) for pairs in rng.sample(by_group, len(by_group))]
        in_turn = filter(None, chain(*zip_longest(*shuffled)))
        self._fill(ids, in_turn, room + (1 - _WORST_SHARE) * MOST_BYTES)
        return ShownReplies(ids, total, with_findings)

    def _fill(self, ids: set[str], pairs: Iterator[_Pair], room: float) -> float:
        for pair in (pair for pair in pairs if pair[0].id not in ids):
            if (size := sum(map(self._size, pair))) > room and ids:
                break
            room -= size
            ids.update(reply.id for reply in pair)
        return room

    def _size(self, exchange: Exchange) -> int:
        """Returns about how many bytes it takes on the page."""
        units = list(chain(*self.units[exchange.id].values()))
        said = [exchange.prompt, exchange.text, *(u.detail.get("verdict", "") for u in units)]
        return len("".join(said).encode()) + _TAG_BYTES * (1 + len(units))

    def anchor(self, labels: Labels, metric: str = "", *, exactly: bool = False) -> str:
        """Returns the first group behind a figure. A metric may be the name of a task."""
        wanted = {entry for entry in labels.items() if entry[0] in _GROUPED_BY}
        behind = [n for n, (group, _) in enumerate(self.groups) if wanted <= group.items()]
        behind = [n for n in behind if not exactly or len(self.groups[n][0]) == len(wanted)]
        of_the_task = (n for n in behind if self.groups[n][0].get("task") == metric)
        return self.name(next(chain(of_the_task, behind), 0))  # A mean of tasks is of no one group.

    def name(self, group: int) -> str:
        return f"{self._suite}-{group}"

    def title(self, labels: Labels) -> str:
        target = " ".join(labels[name] for name in ("level", "trait") if name in labels)
        parts = [*(labels.get(name) for name in self._varying), target]
        parts += [
            *(labels.get(name, "").replace("_", " ") for name in ("task", "kind")),
            None if "conversation" in labels else labels.get("pressure", "").replace("_", " "),
            _turn(labels["turn"]) if "turn" in labels and "conversation" not in labels else None,
            labels.get("rule"),
            labels.get("judge"),
            labels.get("versus"),
        ]
        return " · ".join(dict.fromkeys(filter(None, parts))) or "All"


def _turn(number: str) -> str:
    return "fresh" if number == "0" else f"turn {number}"


def _pairs(prompts: dict[str, list[Exchange]]) -> Iterator[_Pair]:
    for exchanges in prompts.values():
        sides = grouped(exchanges, lambda reply: reply.labels.get("condition")).values()
        yield from (tuple(filter(None, pair)) for pair in zip_longest(*sides))
