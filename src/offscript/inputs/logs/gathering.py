"""Holding back the calls and spans that others belong with, as they may come in any order."""

import json
from collections.abc import Callable, Iterator

from offscript.inputs.logs.chat import Part, Shape
from offscript.inputs.logs.ordering import in_time_order
from offscript.inputs.logs.scratch import ScratchDatabase
from offscript.inputs.logs.traces import calls_in
from offscript.phrases import counted


class Gatherer:
    """Gives a file's calls, once it knows each one's trace and the call that it continues."""

    def __init__(self, note: Callable[[str], None]) -> None:
        self._note = note
        self._sql = ScratchDatabase(
            """
            CREATE TABLE parts (trace TEXT, is_a_span INTEGER, place TEXT, part TEXT);
            CREATE INDEX parts_by_trace ON parts (trace);
            CREATE INDEX spans_by_trace ON parts (trace, is_a_span);
            """
        )
        self._previous: dict[str, str] = {}  # By the id of a response.
        self._starts: dict[str, tuple[str, int]] = {}  # Its chain's first response, and its place.
        self._count = 0
        self._unseen = 0

    def takes(self, place: str, part: Part) -> bool:
        is_a_span = part.shape not in (Shape.TURNS, Shape.CHAT, Shape.CALL)
        has_an_id = part.record or part.response or part.previous
        if not (is_a_span or (part.shape is Shape.CALL and has_an_id)):
            return False
        self._count += 1
        # Events that name no trace can be put together only by their order.
        trace = part.record or (None if part.shape is Shape.EVENT else self._count)
        row = json.dumps(trace), is_a_span, json.dumps(place), json.dumps(part)
        self._sql.write("INSERT INTO parts VALUES (?, ?, ?, ?)", *row)
        if part.previous:
            self._starts.setdefault(part.previous, (part.previous, 0))
            self._previous[part.response] = part.previous
        return True

    def __iter__(self) -> Iterator[tuple[str, Part]]:
        self._starts = {k: v for k, v in self._starts.items() if k not in self._previous}
        query = """
            SELECT trace, place, part, rowid = (SELECT min(rowid) FROM parts WHERE trace = p.trace),
                EXISTS (SELECT 1 FROM parts WHERE trace = p.trace AND is_a_span)
            FROM parts AS p ORDER BY rowid
        """
        for trace, place, part, is_first, has_spans in self._sql.read(query):
            if not has_spans:
                yield json.loads(place), self._chained(Part.from_json(part))
            elif is_first:
                yield from ((json.loads(place), call) for call in self._calls_of(trace))

    def notes(self, file: str) -> Iterator[str]:
        if self._unseen:
            yield (
                f"In {file}, {counted(self._unseen, 'model call')} had another prompt than the one "
                "that gave its trace's answer, as a router or a guardrail has. Those were not "
                "judged."
            )

    def _calls_of(self, trace: str) -> list[Part]:
        rows = self._sql.read("SELECT part FROM parts WHERE trace = ? ORDER BY rowid", (trace,))
        spans = in_time_order([Part.from_json(text) for (text,) in rows], self._note)
        calls, unseen = calls_in(spans)
        self._unseen += unseen
        return list(map(self._chained, calls))

    def _chained(self, call: Part) -> Part:
        """Returns the call with its chain's first response for a conversation, if it has none."""
        if not (call.previous or call.response in self._starts):
            return call
        path, response = dict[str, None](), call.previous or call.response
        while response not in self._starts and response not in path:
            path[response] = None
            response = self._previous[response]
        first, place = self._starts.setdefault(response, (response, 0))
        for later, name in enumerate(reversed(path), start=place + 1):
            self._starts.setdefault(name, (first, later))
        place += len(path) + bool(call.previous)
        return call._replace(conversation=call.conversation or first, time=call.time or str(place))
