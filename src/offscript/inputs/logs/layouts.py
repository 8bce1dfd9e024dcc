"""Reading any log, by the fields that the user names."""

import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from typing import Any

from offscript.errors import InputError, one_line
from offscript.inputs.logs.calls import LISTS, list_in
from offscript.inputs.logs.chat import UnreadableRecord
from offscript.inputs.logs.fields import (
    CONVERSATION,
    OTHER_COLUMNS,
    Fields,
    bare,
    named,
    says_whose_or_when,
    unpacked,
)
from offscript.inputs.logs.formats import is_known
from offscript.inputs.logs.messages import ROLE_FIELDS, TEXT_FIELDS, speaker_of
from offscript.inputs.logs.speakers import Speakers

_DEPTH = 6
_OF_TOOLS = ("name", "toolname", "toolcallid", "toolcalls", "functioncall")


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Each field is a name, or a path such as payload.text. `bot` is a role or a speaker."""

    text_field: str | None = None
    role_field: str | None = None
    chat_field: str | None = None
    time_field: str | None = None
    bot: tuple[str, ...] = ()

    @property
    def paths(self) -> dict[str, str]:
        """The fields that were named, by their flags."""
        given = ((field.name, getattr(self, field.name)) for field in fields(self))
        return {f"--{k.replace('_', '-')}": v for k, v in given if v and isinstance(v, str)}

    @property
    def flags(self) -> str:
        pairs = [*self.paths.items(), *(("--bot", name) for name in self.bot)]
        return " ".join(
            f"{flag}{'=' if value.startswith('-') else ' '}{shlex.quote(one_line(value))}"
            for flag, value in pairs
        )

    @property
    def names_messages(self) -> bool:
        return bool(self.text_field or self.role_field)


def value_at(record: Mapping[str, Any], path: str) -> Any:
    """Returns the field of that name, or else what the path leads to."""
    found = Fields(record)
    if bare(path) in found:
        return found[bare(path)]
    if OTHER_COLUMNS in record and (cell := value_at(record[OTHER_COLUMNS], path)) is not None:
        return cell
    *steps, last = map(bare, path.split("."))
    return found.under(*steps).get(last)


def lists_in(
    record: object, around: Mapping[str, Any], depth: int = _DEPTH
) -> Iterator[tuple[dict[str, Any], list[Any]]]:
    """Yields each list of mappings within a record, with the other fields that stand around it."""
    if isinstance(record, list) and any(isinstance(entry, Mapping) for entry in record):
        yield dict(around), record
    if isinstance(record, Mapping):
        values = {name: unpacked(value) for name, value in record.items()}
        around = {**around, **{k: v for k, v in values.items() if not isinstance(v, list)}}
        record = list(values.values())
    for inner in record if isinstance(record, list) and depth else ():
        yield from lists_in(inner, around, depth - 1)


class Rewriter:
    """Turns records into messages under the usual names."""

    def __init__(self, layout: Layout, speakers: Speakers) -> None:
        self._layout, self._speakers = layout, speakers
        self._found: set[str] = set()
        self._seen: dict[str, None] = {}
        self._chats = 0

    def records_in(self, record: object) -> list[object]:
        layout = self._layout
        if not (layout.paths or layout.bot) or not isinstance(record, list | dict):
            return [record]
        if layout.names_messages:
            return self._named_records(record)
        whole = {"messages": record} if isinstance(record, list) else record
        if not is_known(whole):
            whole = self._with_role(whole)
            if turns := list_in(Fields(whole)):
                rest = {k: v for k, v in whole.items() if bare(str(k)) not in LISTS}
                return self._as_records(rest, [self._with_role(turn) for turn in turns])
        return [self._with_ids(whole)]

    def _named_records(self, record: list[Any] | dict[str, Any]) -> list[object]:
        if self._is_a_message(record):
            return [self._with_ids(self._message(record))]
        found = [
            rewritten
            for around, turns in lists_in(record, {})
            if any(map(self._is_a_message, turns))
            for rewritten in self._as_records(around, list(map(self._message, turns)))
        ]
        if not found:
            self._note_fields(record)
            raise UnreadableRecord(
                f"it has no message with {' and '.join(self._own_paths)} "
                f"(its fields: {Fields(record).seen})"
            )
        return found

    def _as_records(self, around: dict[str, Any], turns: list[Any]) -> list[object]:
        """Returns one whole chat, unless its messages have chats or times of their own."""
        paths = list(filter(None, (self._layout.chat_field, self._layout.time_field)))
        messages = [turn for turn in turns if isinstance(turn, Mapping)]
        has_own = any(value_at(turn, path) is not None for turn in messages for path in paths)
        chat = self._with_ids(around)
        if not has_own or len(messages) < len(turns):
            return [{**chat, "messages": turns}]
        self._chats += 1
        conversation = Fields(chat).matching(CONVERSATION) or self._chats
        return [
            self._with_ids(
                {"conversation_id": Fields(turn).matching(CONVERSATION) or conversation, **turn}
                | {OTHER_COLUMNS: {**around, **turn.get(OTHER_COLUMNS, {})}}
            )
            for turn in messages
        ]

    @property
    def _own_paths(self) -> list[str]:
        return list(filter(None, (self._layout.text_field, self._layout.role_field)))

    def _is_a_message(self, turn: object) -> bool:
        paths = self._own_paths
        found = [p for p in paths if isinstance(turn, Mapping) and value_at(turn, p) is not None]
        self._found.update(found)
        if not self._layout.role_field:  # A tool's call has a role, and may have no text.
            return bool(found)
        return self._layout.role_field in found

    def _message(self, turn: Any) -> Any:
        if not isinstance(turn, Mapping):
            return turn
        self._note_fields(turn)
        self._is_a_message(turn)
        text_field, role_field = self._layout.text_field, self._layout.role_field
        used = {bare(path) for path in self._own_paths}
        rest = {k: v for k, v in turn.items() if bare(str(k)) not in used}
        # What stays beside the text must not make it look like another format.
        kept = {
            name: value
            for name, value in rest.items()
            if (says_whose_or_when(name) and "type" not in bare(name)) or bare(name) in _OF_TOOLS
        }
        role = value_at(turn, role_field) if role_field else Fields(turn).first(*ROLE_FIELDS)
        text = value_at(turn, text_field) if text_field else Fields(turn).first(*TEXT_FIELDS)
        message = kept | {"role": role, OTHER_COLUMNS: rest}
        if text is None and not Fields(turn).keys() & {"toolcalls", "functioncall"}:
            return self._with_role(rest | message)  # It is counted, with the fields that it has.
        return self._with_role(message | {"content": text})

    def _with_role(self, turn: Any) -> Any:
        if not (speaker := speaker_of(Fields(turn))):
            return turn
        role, name = self._speakers.role_of(speaker)
        return _with(turn, {"role": role} | ({"name": name} if name else {}))

    def _with_ids(self, record: dict[str, Any]) -> dict[str, Any]:
        self._note_fields(record)
        paths = {"conversation_id": self._layout.chat_field, "timestamp": self._layout.time_field}
        for name, path in paths.items():
            if path and (value := value_at(record, path)) not in (None, ""):
                self._found.add(path)
                record = _with(record, {name: value})
        return record

    def _note_fields(self, record: object) -> None:
        if not self._seen and isinstance(record, Mapping):
            own = record.get(OTHER_COLUMNS, {})
            self._seen = dict.fromkeys(str(k) for k in (*record, *own) if k != OTHER_COLUMNS)

    def check(self) -> None:
        """Raises if a field that was named is nowhere."""
        for flag, path in self._layout.paths.items():
            if path not in self._found:
                raise InputError(
                    f"{flag} {path}: these logs have no such field. Their fields: "
                    f"{named(self._seen)}."
                )


def _with(record: Mapping[str, Any], ours: dict[str, Any]) -> dict[str, Any]:
    """Returns the record with our fields first, in place of its own of the same names."""
    taken = set(map(bare, ours))
    return ours | {name: value for name, value in record.items() if bare(str(name)) not in taken}
