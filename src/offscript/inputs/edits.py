"""An edit to a persona. It only adds or moves text, so no fact can be lost."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True, kw_only=True)
class Edit:
    names: tuple[str, ...]  # What it does, in words. A combined edit has several.
    facts: tuple[str, ...] = ()  # In the first person.
    examples: tuple[tuple[str, str], ...] = ()  # What the user says, and the character's reply.
    instructions: tuple[str, ...] = ()
    last_rules: tuple[str, ...] = ()  # Each goes to the end of the prompt.
    reminders: tuple[str, ...] = ()  # They are sent after the chat.

    @property
    def added(self) -> list[str]:
        spoken = (line for example in self.examples for line in example)
        return [*self.facts, *spoken, *self.instructions, *self.last_rules, *self.reminders]

    @classmethod
    def combined(cls, edits: Iterable[Self]) -> Self:
        parts = list(map(vars, edits))
        return cls(
            **{
                name: tuple(dict.fromkeys(entry for part in parts for entry in part[name]))
                for name in parts[0]
            }
        )
