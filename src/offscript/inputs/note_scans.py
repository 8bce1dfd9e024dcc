"""Which notes are due in a chat, where they set each other off, linger or compete.

It follows the steps of SillyTavern's World Info.
"""

from __future__ import annotations

import hashlib
import random
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from offscript.inputs.notes import Messages, Note

_MOST_REMEMBERED = 10_000


class _Timer(NamedTuple):
    """The lengths of the chat at which a note stops being sticky, and may be sent again."""

    sticks_until: int
    rests_until: int


_Timers = Mapping[int, _Timer]  # By the note's place in the list, as are all numbers of notes here.


def due_notes(notes: Sequence[Note], history: Messages) -> list[Note]:
    timers: _Timers = {}
    if any(note.sticky or note.cooldown for note in notes):
        timers = _timers(notes, history)
    return [notes[number] for number in sorted(_Scan(notes, history, timers).run())]


@lru_cache(maxsize=16)
def _remembered(notes: tuple[Note, ...]) -> dict[bytes, _Timers]:
    """Timers by the chat that led to them, or each reply would scan for all earlier ones again."""
    return {}


def _timers(notes: Sequence[Note], history: Messages) -> _Timers:
    """A front end keeps these as it goes. We get only the chat, and so replay its earlier turns."""
    known, chat = _remembered(tuple(notes)), hashlib.sha256()
    if len(known) > _MOST_REMEMBERED:
        known.clear()
    timers: _Timers = {}
    for length, message in enumerate(history[:-1], start=1):
        chat.update(ascii((message["role"], message["content"])).encode())
        if message["role"] == "user":
            if (later := known.get(chat.digest())) is None:
                later = known[chat.digest()] = _after_a_reply(notes, history[:length], timers)
            timers = later
    return _at(len(history), notes, timers)


def _at(length: int, notes: Sequence[Note], timers: _Timers) -> dict[int, _Timer]:
    """Returns the timers that still run. A cooldown begins anew when its note stops sticking."""
    running = {}
    for number, timer in timers.items():
        if 0 < timer.sticks_until <= length:
            timer = _Timer(0, length + notes[number].cooldown)
        if max(timer) > length:
            running[number] = timer
    return running


def _after_a_reply(notes: Sequence[Note], history: Messages, earlier: _Timers) -> _Timers:
    length = len(history)
    timers = _at(length, notes, earlier)
    for number in _Scan(notes, history, timers).run():
        if (note := notes[number]).sticky or note.cooldown:
            timers.setdefault(
                number, _Timer(note.sticky and length + note.sticky, length + note.cooldown)
            )
    return timers


class _Scan:
    def __init__(self, notes: Sequence[Note], history: Messages, timers: _Timers) -> None:
        self._notes = notes
        self._sticking = {number for number, timer in timers.items() if timer.sticks_until}
        self._forced = set(self._sticking)
        self._waiting: dict[int, set[str]] = {}  # Each with its keys that have been found.
        for number, note in enumerate(notes):
            if settled := note.settled_by(history):
                self._forced.add(number)
            is_free = settled is None and number not in timers and note.has_its_turn(history)
            if is_free or number in self._forced:
                self._waiting[number] = note.keys_in_chat(history)
        self._sent: list[int] = []
        # Only the user's words seed a draw, so two models that are asked alike get the same notes.
        asked = [message["content"] for message in history if message["role"] == "user"]
        self._seed = hashlib.sha256(ascii(asked).encode()).hexdigest()

    def run(self) -> list[int]:
        levels = sorted({note.recursion_level for note in self._notes} - {0}) or [1]
        # SillyTavern scans the text of lorebook entries, and not that of a character's note.
        scanned = (True,) if any(note.speaker for note in self._notes) else (True, None)
        level = 0
        while True:
            new = [self._notes[number] for number in self._step(level)]
            texts = [note.text for note in new if note.sets_off_others in scanned]
            if not texts and len(levels) == 1:
                return self._sent
            levels = levels if texts else levels[1:]
            level, text = levels[0], "\n".join(texts)
            for number, found in self._waiting.items():
                if self._notes[number].recursive:
                    found |= self._notes[number].keys_in(text)

    def _step(self, level: int) -> list[int]:
        """Sends what is due now. Level 0 is the chat alone, before any note's text."""
        due = [number for number in self._waiting if self._is_due(number, level)]
        for group in dict.fromkeys(name for n in due for name in self._notes[n].groups):
            losers = set(self._losers(group, [n for n in due if group in self._notes[n].groups]))
            due = [number for number in due if number not in losers]
        for number in due:
            del self._waiting[number]
        new = [number for number in due if number in self._sticking or self._is_drawn(number)]
        self._sent += new
        return new

    def _is_due(self, number: int, level: int) -> bool:
        note = self._notes[number]
        is_in_reach = note.recursion_level <= level and (note.recursive or not level)
        return number in self._forced or (is_in_reach and note.is_met_by(self._waiting[number]))

    def _is_drawn(self, number: int) -> bool:
        note = self._notes[number]
        return note.probability == 100 or self._random(note.text).random() * 100 < note.probability

    def _random(self, subject: str) -> random.Random:
        return random.Random(f"{self._seed}/{subject!a}")

    def _losers(self, group: str, rivals: list[int]) -> Iterator[int]:
        winners = self._sticking.intersection(rivals)
        is_taken = any(group in self._notes[number].groups for number in self._sent)
        if rivals and not (winners or is_taken):
            winners = {self._winner(group, rivals)}
        return (number for number in rivals if number not in winners)

    def _winner(self, group: str, rivals: list[int]) -> int:
        notes, best = self._notes, max(map(self._score, rivals))
        rivals = [n for n in rivals if not notes[n].group_scoring or self._score(n) == best]
        first = max(rivals, key=lambda number: notes[number].group_priority)
        weights = [notes[number].group_weight for number in rivals]
        if notes[first].group_priority or not any(weights):
            return first
        return self._random(group).choices(rivals, weights)[0]

    def _score(self, number: int) -> int:
        note = self._notes[number]
        return sum(
            key in self._waiting[number] for key in note.keys + note.also_keys + note.all_keys
        )
