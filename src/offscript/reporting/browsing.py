"""All of a run's findings and chats, a page at a time. A report holds only so many."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from typing import Any, TypeVar

from offscript.assessment import Assessment
from offscript.errors import InputError
from offscript.reporting.findings import ListedFinding, Lister, chat_name, kind_name
from offscript.reporting.html import environment, section, suite_basics
from offscript.runs import Exchange, Finding, Unit
from offscript.suites.conversations.links import rule_anchor

FINDINGS_A_PAGE, CHATS_A_PAGE = 50, 20
T = TypeVar("T")
_Key = tuple[str, ...]


@dataclass(frozen=True)
class Paging:
    total: int
    size: int
    number: int

    @property
    def count(self) -> int:
        return max(1, math.ceil(self.total / self.size))

    @property
    def skipped(self) -> int:
        return (self.number - 1) * self.size


@dataclass
class _Chat:
    """Where a chat's records lie, as there may be too many chats to hold them."""

    name: str
    exchanges: list[slice] = field(default_factory=list)
    units: list[slice] = field(default_factory=list)
    breaks: int = 0


class Browser:
    def __init__(self, assessment: Assessment, name: str) -> None:
        self._assessment, self._run, self._name = assessment, assessment.run, name

    def findings(self, query: Mapping[str, str]) -> str:
        of_doubts = query.get("table") == "doubts"
        entries = self._doubts if of_doubts else self._findings
        if only := query.get("only"):
            if not of_doubts and any(entry.id == only for entry in self._doubts):
                return self.findings({**query, "table": "doubts"})
            entries = [entry for entry in entries if entry.id == only]
        choices = {
            "kind": {entry.finding.kind: kind_name(entry.finding.kind) for entry in entries},
            "rule": {rule_anchor(rule): rule for entry in entries for rule in entry.rules},
        }
        matching = [entry for entry in entries if _matches(entry, query)]
        shown, paging = _page(matching, query, FINDINGS_A_PAGE)
        return self._render(
            "doubts" if of_doubts else "findings",
            query,
            paging,
            choices=choices,
            chats=[],
            entries=[(entry, of_doubts) for entry in shown],
            prompts=self._lister.add_replies(shown, self._replies.values()),
        )

    def chats(self, query: Mapping[str, str]) -> str:
        keys = [
            key
            for key, chat in self._chats.items()
            if query.get("search", "").casefold() in chat.name.casefold()
        ]
        if "reply" in query:
            if (reply := self._replies.get(query["reply"])) is None or not reply.in_chat:
                raise InputError("this run has no such chat. Follow a link from its findings.")
            keys = [_chat_of(reply)]
        shown, paging = _page(keys, query, CHATS_A_PAGE)
        run, chats = self._run, [self._chats[key] for key in shown]
        units = [unit for chat in chats for part in chat.units for unit in run.units[part]]
        ids = {unit.id for unit in units}
        some = replace(
            run,
            exchanges=[
                one for chat in chats for part in chat.exchanges for one in run.exchanges[part]
            ],
            units=units,
            findings=[finding for finding in run.findings if finding.unit in ids],
            doubts=[doubt for doubt in run.doubts if doubt.unit in ids],
        )
        lister = Lister(some, {}, ids)
        found, doubts = lister.findings(self._assessment.faults, None), lister.doubts(None)
        return self._render(
            "chats",
            query,
            paging,
            choices={},
            chats=[
                section(self._assessment, suite, some, ["replies"])["parts"]["replies"]
                for suite in self._assessment.suites
                if any(key[0] == suite.name for key in shown)
            ],
            entries=[
                (e, listing is doubts) for listing in (found, doubts) for e in listing.entries
            ],
            prompts=lister.add_replies([*found.entries, *doubts.entries], some.exchanges),
        )

    def _render(self, things: str, query: Mapping[str, str], paging: Paging, **given: Any) -> str:
        page = environment().get_template("browse.html")
        shared = {"run": self._run, "name": self._name, "suites": self._suites}
        return page.render(things=things, query=dict(query), paging=paging, **shared, **given)

    @cached_property
    def _suites(self) -> dict[str, dict[str, Any]]:
        return {suite.name: suite_basics(suite, self._run) for suite in self._assessment.suites}

    @cached_property
    def _lister(self) -> Lister:
        own = (suite["replies"].reply_of.items() for suite in self._suites.values())
        return Lister(self._run, {unit: reply for pairs in own for unit, reply in pairs})

    @cached_property
    def _findings(self) -> list[ListedFinding]:
        return self._lister.findings(self._assessment.faults, None).entries

    @cached_property
    def _doubts(self) -> list[ListedFinding]:
        return self._lister.doubts(None).entries

    @cached_property
    def _replies(self) -> dict[str, Exchange]:
        """Those that have a finding or a doubt."""
        wanted = {self._lister.reply_of(e.finding) for e in (*self._findings, *self._doubts)}
        return {reply.id: reply for reply in self._run.exchanges if reply.id in wanted}

    @cached_property
    def _chats(self) -> dict[_Key, _Chat]:
        """Those with the most breaks come first."""
        chats: dict[_Key, _Chat] = {}
        for key, part, replies in _stretches(self._run.exchanges):
            name = replies[0].labels.get("chat", key[-1])
            chats.setdefault(key, _Chat(name)).exchanges.append(part)
        for key, part, units in _stretches(self._run.units):
            chats[key].units.append(part)
            chats[key].breaks += sum(bool(unit.value) for unit in units if unit.with_persona)
        return dict(sorted(chats.items(), key=lambda entry: -entry[1].breaks))


_Record = TypeVar("_Record", Exchange, Unit)


def _chat_of(record: Exchange | Unit | Finding) -> _Key:
    """The new replies to a case belong together, whichever model gave them."""
    if not record.in_chat:
        return ()
    if case := record.labels.get("case"):
        return record.suite, record.persona_name, case
    return record.suite, record.persona_name, record.model, record.conversation


def _stretches(records: Iterable[_Record]) -> Iterator[tuple[_Key, slice, list[_Record]]]:
    start = 0
    for key, same in groupby(records, _chat_of):
        stretch = list(same)
        if key:
            yield key, slice(start, start + len(stretch)), stretch
        start += len(stretch)


def _matches(entry: ListedFinding, query: Mapping[str, str]) -> bool:
    finding = entry.finding
    text = f"{finding.text or ''} {finding.message} {chat_name(finding) if finding.in_chat else ''}"
    return (
        query.get("kind", "") in ("", finding.kind)
        and query.get("rule", "") in ("", *map(rule_anchor, entry.rules))
        and query.get("search", "").strip().casefold() in text.casefold()
    )


def _page(things: Sequence[T], query: Mapping[str, str], size: int) -> tuple[Sequence[T], Paging]:
    number = query.get("page", "1")
    paging = Paging(len(things), size, int(number) if number.isdecimal() and len(number) < 9 else 0)
    if not 1 <= paging.number <= paging.count:
        raise InputError(f"page must be a number from 1 to {paging.count:,}.")
    return things[paging.skipped : paging.skipped + size], paging
