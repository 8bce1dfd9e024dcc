"""The fields by which a user splits a log, picked from whatever lies around each message."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from offscript.errors import InputError, one_line
from offscript.inputs import limits
from offscript.inputs.dates import both_days_of
from offscript.inputs.logs.calls import LISTS
from offscript.inputs.logs.chat import About, Part
from offscript.inputs.logs.fields import OTHER_COLUMNS, TIME, bare, unpacked
from offscript.inputs.logs.messages import ROLE_FIELDS, TEXT_FIELDS

DAY, WEEK, MODEL = "day", "week", "model"
NO_VALUE = "(none)"
OF_THE_LOG = "log."  # Before a field's name, where ours has it too.
_WHEN = ""  # The key of a timestamp among the picked fields.
_HOLDS_CHATS = frozenset({*LISTS, "mapping", "history"}) - {"chat", "conversation"}
_NO_FIELD = frozenset({*TEXT_FIELDS, *ROLE_FIELDS, *LISTS, "system"})
_OF_A_MODEL = re.compile(r"(?:ls|provided)?model(?:name|slug|id|version)?")
_OF_A_TIME = re.compile(rf"(?:response\.)?(?:{TIME}|senddate|createdate|day)")
_DEPTH, _LONGEST_VALUE, _MOST_LISTED = 4, 200, 40


class FieldPicker:
    """A name is a field's path, such as metadata.locale, or the end of it."""

    def __init__(self, names: Sequence[str] = ()) -> None:
        self.names = names
        self._paths: dict[str, str] = {}  # Of all fields, bare and as the log spells them.
        self._found: set[str] = set()
        self._orders = {0, 1}  # Day-first and month-first, while each fits every date.
        self._doubtful_date = ""

    def picked(self, part: Part, record: object) -> Part:
        """Returns the part, in which each message keeps only the fields that were asked for."""
        shared = self._among(part.about or record, part.time) if self.names else {}
        messages = [
            said._replace(about=About(shared | self._among(said.about) if is_wanted else {}))
            for said in part.messages
            for is_wanted in [self.names and said.role != "system"]
        ]
        return part._replace(messages=messages, about=About(shared))

    def _among(self, record: object, time: str = "") -> dict[str, str]:
        fields = {}
        for path, value in _flat(record):
            fields[key := _bare_path(path)] = value
            if len(self._paths) <= _MOST_LISTED:
                self._paths.setdefault(key, path)
        found = {name: value for name in self.names if (value := _value_of(name, fields))}
        if any(name in (DAY, WEEK) for name in self.names):
            stamps = (value for key, value in fields.items() if _OF_A_TIME.fullmatch(key))
            if stamp := next(filter(self._is_a_date, (*stamps, time)), None):
                found[_WHEN] = stamp
        self._found.update(found)
        return found

    def _is_a_date(self, stamp: str) -> bool:
        if not any(days := _days(stamp)):
            return False
        self._orders &= {order for order, day in enumerate(days) if day}
        if days[0] != days[1]:
            self._doubtful_date = stamp
        return True

    def check(self) -> None:
        """Raises unless the logs that were read can be split by every name."""
        for name in self.names:
            if self.is_a_period(name):
                if self._doubtful_date and len(self._orders) != 1:
                    raise InputError(
                        f"--by {name}: dates such as {one_line(self._doubtful_date, 40)!r} could "
                        "be day-first or month-first. Write them as 2025-01-31."
                    )
            elif name not in self._found:
                periods = [DAY, WEEK] if any(map(_OF_A_TIME.fullmatch, self._paths)) else []
                lack = "date that can be read" if name in (DAY, WEEK) else "such field"
                known = [*periods * (lack == "such field"), *self._paths.values()]
                listed = ", ".join(one_line(path, 60) for path in known[:_MOST_LISTED]) or "none"
                more = ", …" if len(known) > _MOST_LISTED else "."
                raise InputError(
                    f"--by {name}: these logs have no {lack}. Their fields: {listed}{more}"
                )

    def is_a_period(self, name: str) -> bool:
        return name in (DAY, WEEK) and _WHEN in self._found

    def values_in(self, about: str) -> dict[str, str]:
        """Returns the value for each name, from what a chat's message has under "about"."""
        fields = json.loads(about or "{}")
        values = {name: fields.get(name, NO_VALUE) for name in self.names}
        for name in filter(self.is_a_period, self.names):
            day = _days(fields.get(_WHEN, ""))[min(self._orders, default=0)]
            period = "%Y-%m-%d" if name == DAY else "%G-W%V"
            values[name] = day.strftime(period) if day else NO_VALUE
        return values


_days = lru_cache(maxsize=256)(both_days_of)


@lru_cache(maxsize=4096)
def _bare_path(path: str) -> str:
    return ".".join(map(bare, path.split(".")))


def _flat(record: object, start: str = "", depth: int = _DEPTH) -> Iterator[tuple[str, str]]:
    for name, given in record.items() if isinstance(record, Mapping) and depth else ():
        key, value = bare(str(name)), unpacked(given)
        if isinstance(value, Mapping) and key not in _HOLDS_CHATS:
            inner = start if name == OTHER_COLUMNS else f"{start}{name}."
            yield from _flat(value, inner, depth - (inner != start))
        elif key not in _NO_FIELD and (text := _as_text(value)):
            yield f"{start}{name}", text


def _as_text(value: object) -> str:
    """Returns a value that could name a group, such as a word, a number or some tags."""
    if isinstance(value, list) and len(value) < _MOST_LISTED:
        value = ", ".join(sorted(tag for tag in value if isinstance(tag, str)))
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    is_short = isinstance(value, str | int | float) and len(str(value)) <= _LONGEST_VALUE
    return " ".join(str(value).split()).encode(errors="replace").decode() if is_short else ""


def _value_of(name: str, fields: Mapping[str, str]) -> str:
    wanted = _bare_path(name)
    if found := fields.get(wanted) or fields.get(_bare_path(name.removeprefix(OF_THE_LOG))):
        return found
    if wanted == MODEL:  # That of the request goes first, as a failed call has no other.
        paths = (path for path in fields if _OF_A_MODEL.fullmatch(path.rpartition(".")[2]))
        return fields.get(min(paths, key=lambda path: (path.count("."), path), default=""), "")
    ending = {path: value for path, value in fields.items() if path.endswith(f".{wanted}")}
    if len(set(ending.values())) > 1:
        raise InputError(f"--by {name}: that could be {' or '.join(ending)}. Name one in full.")
    return next(iter(ending.values()), "")


def refuse_too_many(name: str, values: int) -> None:
    if values > limits.GROUPS:
        advice = "Use --by week" if name == DAY else "Name a field with fewer values"
        raise InputError(f"--by {name}: that is {limits.over(limits.GROUPS, 'groups')}. {advice}.")
