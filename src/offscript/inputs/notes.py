"""Text that a front end adds to a chat as it goes: a character's note, or a lorebook's entry."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, Literal

import regex
from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from offscript.inputs.checks import as_list, problem_with_pattern, tidied_fields

Messages = Sequence[Mapping[str, str]]
_PATTERN_SECONDS = 0.1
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
    scan_depth: _Count = 2
    case_sensitive: bool = False
    whole_words: bool = False
    recursive: bool = False  # The text of other notes that are sent can set it off too.
    after_replies: _Count = 0
    every_replies: Annotated[int, Field(ge=1)] = 1
    once_matched: Literal["stays", "stops"] | None = None

    @model_validator(mode="before")
    @classmethod
    def _tidy_fields(cls, given: Any) -> Any:
        fields = given if isinstance(given, Mapping) else {"text": given}
        return tidied_fields(fields, cls.model_fields, "field")

    _listed = field_validator(
        "keys", "also_keys", "all_keys", "not_keys", "not_all_keys", mode="before"
    )(as_list)

    @property
    def is_always_sent(self) -> bool:
        is_timed = self.after_replies or self.every_replies > 1 or self.once_matched == "stops"
        keys = (self.keys, self.also_keys, self.all_keys, self.not_keys, self.not_all_keys)
        return not (any(keys) or is_timed)

    def given(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)

    def is_sent(self, history: Messages, also_scanned: str = "") -> bool:
        if self.once_matched is not None:
            asked = (n for n, turn in enumerate(history[:-1], start=1) if turn["role"] == "user")
            if any(self._matches(history[:end], "") for end in asked):
                return self.once_matched == "stays"
        return self._matches(history, also_scanned)

    def _matches(self, history: Messages, also_scanned: str) -> bool:
        replies = sum(message["role"] == "assistant" for message in history)
        if replies < self.after_replies or replies % self.every_replies:
            return False
        latest = history[max(0, len(history) - self.scan_depth) :]
        text = "\n".join([*(message["content"] for message in latest), also_scanned])
        needed = (keys for keys in (self.keys, self.also_keys) if keys)
        has_its_keys = all(self._has_any(text, keys) for keys in needed)
        is_stopped = self._has_any(text, self.not_keys) or (
            bool(self.not_all_keys) and self._has_all(text, self.not_all_keys)
        )
        return has_its_keys and self._has_all(text, self.all_keys) and not is_stopped

    def _has_all(self, text: str, keys: Sequence[str]) -> bool:
        return all(self._has(text, key) for key in keys)

    def _has_any(self, text: str, keys: Sequence[str]) -> bool:
        return any(self._has(text, key) for key in keys)

    def _has(self, text: str, key: str) -> bool:
        """Returns True if the text has the key. One that stands /between slashes/ is a pattern."""
        pattern, ignores_case = regex.escape(key), not self.case_sensitive
        if found := regex.fullmatch(r"(?s)/(.+)/([a-z]*)", key):
            if problem_with_pattern(found[1]):
                return False
            pattern, ignores_case = found[1], "i" in found[2]
        elif self.whole_words and key.isascii():
            pattern = rf"(?<!\w){pattern}(?!\w)"
        try:
            flags = regex.IGNORECASE if ignores_case else 0
            return regex.search(pattern, text, flags, timeout=_PATTERN_SECONDS) is not None
        except TimeoutError:
            return False


def with_notes(messages: Messages, notes: Sequence[Note], reminder: str) -> list[dict[str, str]]:
    """Returns a system prompt and its chat, with the notes that are due and the reminder last."""
    system, *history = map(dict, messages)
    due = list(_due(notes, history))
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


def _due(notes: Sequence[Note], history: Messages) -> Iterator[Note]:
    due = {note for note in notes if note.is_sent(history)}
    for _ in range(3):  # Notes that are set off by notes, so many steps deep.
        texts = "\n".join(note.text for note in notes if note in due)
        due |= {e for e in notes if e.recursive and e not in due and e.is_sent(history, texts)}
    return (note for note in notes if note in due)
