"""Text that a front end adds to a chat as it goes: a character's note, or a lorebook's entry."""

from collections.abc import Mapping, Sequence, Set
from functools import lru_cache
from typing import Annotated, Any, Literal

import regex
from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from offscript.inputs.checks import as_list, problem_with_pattern, tidied_fields
from offscript.inputs.macros import USER
from offscript.inputs.note_scans import due_notes

Messages = Sequence[Mapping[str, str]]
_PATTERN_SECONDS = 0.1
_FLAGS = {"i": regex.IGNORECASE, "m": regex.MULTILINE, "s": regex.DOTALL}
_Count = Annotated[int, Field(ge=0)]


class Note(BaseModel):
    model_config = ConfigDict(frozen=True, str_strip_whitespace=True, coerce_numbers_to_str=True)

    text: str
    depth: _Count | None = None  # So many messages follow it. With none, it joins the prompt.
    role: Literal["system", "user", "assistant"] = "system"
    keys: tuple[str, ...] = ()  # One must be in the latest messages. With none, it is always sent.
    also_keys: tuple[str, ...] = ()  # So must one of these, if there are any.
    all_keys: tuple[str, ...] = ()  # And each of these.
    not_keys: tuple[str, ...] = ()  # Any one of these stops it.
    not_all_keys: tuple[str, ...] = ()  # These stop it only together.
    found_keys: tuple[str, ...] = ()  # These count as found, whatever is said.
    scan_depth: _Count = 2
    speaker: str = ""  # The character's name. With it, each message is scanned as "Name: text".
    case_sensitive: bool = False
    whole_words: bool | Literal["single"] = False  # SillyTavern's way spares keys with a space.
    recursive: bool = False  # The text of other notes that are sent can set it off too.
    recursion_level: _Count = 0  # It waits for other notes, until those of lower levels are done.
    sets_off_others: bool | None = None  # Unless stated, it does so only beside no card's entry.
    silent: bool = False  # Its text sets off others, and is not added.
    after_replies: _Count = 0
    every_replies: Annotated[int, Field(ge=1)] = 1
    once_matched: Literal["stays", "stops"] | None = None
    delay: _Count = 0  # It waits until the chat has so many messages.
    sticky: _Count = 0  # Once it is sent, it stays for so many messages.
    cooldown: _Count = 0  # Then it is not sent for so many.
    probability: Annotated[float, Field(ge=0, le=100)] = 100
    groups: tuple[str, ...] = ()  # Of the notes of a group that are due, one is sent.
    group_scoring: bool = False  # It gives way to one with more of its keys found.
    group_priority: _Count = 0  # The highest wins. Where none has any, their weights decide.
    group_weight: _Count = 100

    @model_validator(mode="before")
    @classmethod
    def _tidy_fields(cls, given: Any) -> Any:
        fields = given if isinstance(given, Mapping) else {"text": given}
        return tidied_fields(fields, cls.model_fields, "field")

    _listed = field_validator(
        *("keys", "also_keys", "all_keys", "not_keys", "not_all_keys", "found_keys", "groups"),
        mode="before",
    )(as_list)

    @property
    def every_key(self) -> tuple[str, ...]:
        return (*self.keys, *self.also_keys, *self.all_keys, *self.not_keys, *self.not_all_keys)

    @property
    def is_always_sent(self) -> bool:
        is_timed = self.after_replies or self.every_replies > 1 or self.once_matched == "stops"
        waits = self.delay or self.cooldown or self.recursion_level
        is_drawn = self.groups or self.probability < 100
        return not (self.every_key or is_timed or waits or is_drawn or self.silent)

    def given(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)

    def is_sent(self, history: Messages) -> bool:
        """Returns True if the chat alone sets it off. `note_scans` adds what other notes do."""
        if (settled := self.settled_by(history)) is not None:
            return settled
        return self._matches(history)

    def settled_by(self, history: Messages) -> bool | None:
        """Returns whether it is sent, where an earlier match decides that."""
        if self.once_matched is not None:
            asked = (n for n, turn in enumerate(history[:-1], start=1) if turn["role"] == "user")
            if any(self._matches(history[:end]) for end in asked):
                return self.once_matched == "stays"
        return None

    def _matches(self, history: Messages) -> bool:
        return self.has_its_turn(history) and self.is_met_by(self.keys_in_chat(history))

    def has_its_turn(self, history: Messages) -> bool:
        if self.after_replies or self.every_replies > 1:
            replies = sum(message["role"] == "assistant" for message in history)
            if replies < self.after_replies or replies % self.every_replies:
                return False
        return len(history) >= self.delay

    def is_met_by(self, found: Set[str]) -> bool:
        needed = (keys for keys in (self.keys, self.also_keys) if keys)
        has_its_keys = not any(map(found.isdisjoint, needed)) and found >= set(self.all_keys)
        is_stopped = not found.isdisjoint(self.not_keys) or (
            bool(self.not_all_keys) and found >= set(self.not_all_keys)
        )
        return has_its_keys and not is_stopped

    def keys_in_chat(self, history: Messages) -> set[str]:
        latest = history[max(0, len(history) - self.scan_depth) :]
        lines = [message["content"] for message in latest]
        if self.speaker:  # Patterns written for SillyTavern rely on this mark and this order.
            names = (self.speaker if turn["role"] == "assistant" else USER for turn in latest)
            lines = [f"\x01{name}: {line}" for name, line in zip(names, lines, strict=True)][::-1]
        return self.keys_in("\n".join(lines)) | set(self.found_keys)

    def keys_in(self, text: str) -> set[str]:
        return {key for key in self.every_key if self._has(text, key)}

    def _has(self, text: str, key: str) -> bool:
        pattern = _pattern(key, self.case_sensitive, self.whole_words)
        try:
            return bool(pattern and pattern.search(text, timeout=_PATTERN_SECONDS))
        except TimeoutError:
            return False


def is_a_broken_pattern(key: str) -> bool:
    return key.startswith("/") and _pattern(key, False, False) is None


@lru_cache(maxsize=50_000)
def _pattern(key: str, case_sensitive: bool, whole_words: bool | str) -> regex.Pattern[str] | None:
    """A key that stands /between slashes/ is a pattern already."""
    if found := regex.fullmatch(r"(?s)/(.+)/([a-z]*)", key):
        flags = sum(flag for letter, flag in _FLAGS.items() if letter in found[2])
        return None if problem_with_pattern(found[1]) else regex.compile(found[1], flags)
    pattern = regex.escape(key)
    if whole_words == "single":  # To JavaScript, only these are part of a word.
        if len(key.split()) == 1:
            pattern = rf"(?<![A-Za-z0-9_]){pattern}(?![A-Za-z0-9_])"
    elif whole_words and key.isascii():
        pattern = rf"(?<!\w){pattern}(?!\w)"
    return regex.compile(pattern, 0 if case_sensitive else regex.IGNORECASE)


def with_notes(messages: Messages, notes: Sequence[Note], reminder: str) -> list[dict[str, str]]:
    """Returns a system prompt and its chat, with the notes that are due and the reminder last."""
    system, *history = map(dict, messages)
    due = [note for note in due_notes(notes, history) if not note.silent]
    joining = (note.text for note in due if note.depth is None)
    sent = [{"role": "system", "content": "\n\n".join([system["content"], *joining])}]
    for place in range(len(history) + 1):
        following = len(history) - place
        for note in due:
            if note.depth is not None and min(note.depth, len(history)) == following:
                # Servers take a last message of the assistant's for the start of the reply.
                role = "system" if note.role == "assistant" and not following else note.role
                sent.append({"role": role, "content": note.text})
        sent += history[place : place + 1]
    return [*sent, {"role": "system", "content": reminder}] if reminder else sent
