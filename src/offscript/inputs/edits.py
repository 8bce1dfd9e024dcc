"""An edit to a persona. It leaves every statement in place, so no fact can be lost."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from offscript.inputs.notes import Note


@dataclass(frozen=True, kw_only=True)
class Edit:
    names: tuple[str, ...]  # What it does, in words. A combined edit has several.
    facts: tuple[str, ...] = ()  # In the first person.
    examples: tuple[tuple[str, str], ...] = ()  # What the user says, and the character's reply.
    instructions: tuple[str, ...] = ()
    last_rules: tuple[str, ...] = ()  # Each goes to the end of the prompt.
    reminders: tuple[str, ...] = ()  # They are sent after the chat.
    notes: tuple[Note, ...] = ()
    left_out: tuple[str, ...] = ()  # Fields of the persona that only show its manner.
    temperatures: tuple[float, ...] = ()  # The last is used. No file has a place for it.

    @property
    def added(self) -> list[str]:
        spoken = (line for example in self.examples for line in example)
        orders = (*self.instructions, *self.last_rules, *self.reminders)
        return [*self.facts, *spoken, *orders, *(note.text for note in self.notes)]

    @property
    def is_sent_within_the_chat(self) -> bool:
        return bool(self.reminders or self.notes)

    @classmethod
    def combined(cls, edits: Iterable[Self]) -> Self:
        parts = list(map(vars, edits))
        return cls(
            **{
                name: tuple(dict.fromkeys(entry for part in parts for entry in part[name]))
                for name in parts[0]
            }
        )
