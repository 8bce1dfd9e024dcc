"""Guessing the layout of a log that we cannot read, to show the user a command to correct."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from offscript.inputs.dates import both_days_of
from offscript.inputs.logs.fields import CONVERSATION, TIME, USER, bare, has_prose, unpacked
from offscript.inputs.logs.layouts import Layout, lists_in
from offscript.inputs.logs.messages import ROLE_FIELDS, TEXT_FIELDS, usual_role

_DEPTH, _MOST_MESSAGES, _LONGEST_NAME = 3, 1000, 40
_OF_A_SPEAKER = re.compile(rf"\w*(?:{'|'.join(ROLE_FIELDS)}|who|side|party|direction|actor|bot)\w*")
_OF_A_BOT = re.compile(r"(?i).*(?:bot|assistant|agent|gpt|llm|\bai\b).*|out(?:bound|going)?|true")

Columns = dict[str, list[str]]


def guessed_layout(records: Sequence[object], given: Layout) -> Layout | None:
    """Returns what was given with guesses for the rest, or None if nothing looks like messages."""
    lists = [found for record in records for found in lists_in(record, {})]
    nested = [entry for _, entries in lists for entry in entries]
    for messages in (nested, records):
        columns = _columns(messages[:_MOST_MESSAGES])
        prose = {
            name: sum(len(v) for v in values if has_prose(v)) for name, values in columns.items()
        }
        named = [name for name in columns if bare(name) in TEXT_FIELDS and prose[name]]
        text = given.text_field or max(named or prose, key=prose.__getitem__, default="")
        others = {name: values for name, values in columns.items() if name != text}
        if prose.get(text) and (role := given.role_field or _role_among(others)):
            speakers = others.pop(role, [])
            time = next((name for name, values in others.items() if _is_a_time(name, values)), None)
            others.pop(time or "", None)
            bot = (
                guessed_bot(speakers)
                if set(map(usual_role, speakers)) != {"user", "assistant"}
                else ""
            )
            return replace(
                given,
                text_field=text,
                role_field=role,
                chat_field=given.chat_field or _chat_among(others, speakers),
                time_field=given.time_field or time,
                bot=given.bot or ((bot,) if bot else ()),
            )
    return None


def guessed_bot(speakers: Iterable[str]) -> str:
    """Returns one that is called a bot, or else the second to speak, as a bot answers."""
    names = [name for name in dict.fromkeys(speakers) if usual_role(name) in ("", "assistant")]
    likely = (name for name in names if usual_role(name) or _OF_A_BOT.fullmatch(name))
    return next(likely, "".join(names[1:2] or names))


def _columns(messages: Sequence[object]) -> Columns:
    """Returns the values of each field that most messages have."""
    columns: Columns = {}
    for message in messages:
        for path, value in _flat(message):
            columns.setdefault(path, []).append(value)
    most = max(map(len, columns.values()), default=0)
    return {path: values for path, values in columns.items() if 2 * len(values) > most}


def _flat(record: Any, start: str = "", depth: int = _DEPTH) -> Iterator[tuple[str, str]]:
    for name, given in record.items() if isinstance(record, Mapping) and depth else ():
        if isinstance(value := unpacked(given), Mapping):
            yield from _flat(value, f"{start}{name}.", depth - 1)
        elif isinstance(value, str | int | float) and name:
            yield f"{start}{name}", str(value).lower() if isinstance(value, bool) else str(value)


def _role_among(columns: Columns) -> str | None:
    def fit(name: str) -> tuple[bool, bool, bool, float]:
        values = columns[name]
        changes = sum(a != b for a, b in pairwise(values))
        is_called_so = bool(_OF_A_SPEAKER.fullmatch(bare(name))) and not bare(name).endswith("id")
        has_roles = any(usual_role(value) for value in values)
        are_words = not all(value.isdigit() for value in values)
        return has_roles, is_called_so, are_words, changes / len(set(values))

    short = [
        name
        for name, values in columns.items()
        if max(map(len, values)) <= _LONGEST_NAME
        and (len(set(values)) > 1 or len(values) == 1)
        and not _is_a_time(name, values)
    ]
    return max(short, key=fit, default=None)


def _is_a_time(name: str, values: Sequence[str]) -> bool:
    # A short number could be a spreadsheet's date, but is more likely an id.
    dates = (v for v in values if any(both_days_of(v)) and not (v.isdigit() and len(v) < 9))
    return bool(re.fullmatch(TIME, bare(name))) or sum(1 for _ in dates) == len(values)


def _chat_among(columns: Columns, speakers: Sequence[str]) -> str | None:
    """Returns a field that several speakers share, and that not all messages do."""

    def fits(name: str) -> bool:
        values = columns[name]
        voices = Counter(value for value, _ in set(zip(values, speakers, strict=False)))
        is_shared = 2 * sum(count > 1 for count in voices.values()) > len(voices)
        return is_shared and len(voices) > 1 and not any(map(has_prose, values))

    ending = f".*(?:{CONVERSATION}|{USER})"
    called = [name for name in columns if re.fullmatch(f".*(?:{CONVERSATION})", bare(name))]
    fitting = sorted(filter(fits, columns), key=lambda name: not re.fullmatch(ending, bare(name)))
    return next(iter(called + fitting), None)
