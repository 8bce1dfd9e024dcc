"""Finding a record's fields, however their names are spelt."""

import json
import re
from collections.abc import Iterable, Mapping
from enum import Enum
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from offscript.errors import InputError, one_line
from offscript.inputs.documents import parse_data

_ID = "(?:id|sid|uuid|key|no|number)"
# These match a name with no spaces, punctuation or capitals.
CONVERSATION = (
    rf"(?:helicone)?(?:conversation|convo?|chat|session|thread|dialog(?:ue)?|ticket|room){_ID}?|cid"
)
USER = (
    rf"(?:(?:end|request|helicone)?user|customer|visitor|client|member|player|account)"
    rf"(?:{_ID}|name|email)|uid|email|phone(?:number)?"
)
TIME = r"timestamp|created(?:at|on)?|createtime|starttime|sentat|datetime|time|ts|date"
OTHER_COLUMNS = "other columns"  # Where a table's record has the cells that no reader needs.
# One of these may hold several chats or people, so another id goes before it.
_WIDER = ("session", "room", "client", "account")
_BESIDE = (("metadata",), ("extra", "metadata"), ("properties",), ("requestproperties",))
_MOST_NAMED = 8
HOLDS_MESSAGES = re.compile(
    r'(?s)"?\s*[\[{].*?"(?:role|messages|choices|candidates|contents?|generations)\\?"\s*:'
)
_JSON_TEXT = re.compile(r'"(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+"')


@lru_cache(maxsize=4096)
def bare(name: str) -> str:
    """Returns "sessionid" for "Session ID", "session_id" or "sessionId"."""
    return re.sub(r"[\W_]", "", name).lower()


class Fields(dict[str, Any]):
    """A record whose keys are bare. Anything that is no mapping gives an empty one."""

    spelt: list[str]  # The keys as the log has them.

    def __init__(self, record: object) -> None:
        given = record if isinstance(record, Mapping) else {}
        super().__init__((bare(str(name)), value) for name, value in given.items())
        self.spelt = record.spelt if isinstance(record, Fields) else list(map(str, given))

    def first(self, *names: str) -> Any:
        """Returns the value of the first of these fields that is not null."""
        return next((self[name] for name in names if self.get(name) is not None), None)

    def id_in(self, *names: str) -> str:
        """Returns the first of these fields as text, or "". An id of 0 is an id."""
        value = self.first(*names)
        return "" if value is None else str(value)

    def under(self, *path: str) -> "Fields":
        found = self
        for name in path:
            found = Fields(unpacked(found.get(name)))
        return found

    def is_set(self, flag: str) -> bool:
        """Returns True if a flag is set. A spreadsheet saves it as text."""
        return str(self.get(flag)).strip().lower() in ("true", "1", "1.0", "yes")

    def matching(self, pattern: str) -> str:
        """Returns the value, or its id, of a field whose name matches, here or in metadata."""
        for place in (self, *(self.under(*path) for path in _BESIDE if path[0] in self)):
            names = [name for name in place if _matches(pattern, name)]
            for name in sorted(names, key=lambda name: name.startswith(_WIDER)):
                value = place[name]
                value = Fields(value).get("id") if isinstance(value, Mapping) else value
                if isinstance(value, str | int | float) and value != "":
                    return str(value)
        return ""

    def each(self, name: str) -> list["Fields"]:
        """Returns the entries of a list, or none if the field is no list."""
        return list(map(Fields, self[name])) if isinstance(self.get(name), list) else []

    @property
    def seen(self) -> str:
        return named(self.spelt)


def says_whose_or_when(name: str) -> bool:
    known = re.fullmatch(f"{CONVERSATION}|{USER}|user|{TIME}|type|runtype|metadata", bare(name))
    return bool(known) or bare(name).endswith("id")


@lru_cache(maxsize=4096)
def _matches(pattern: str, name: str) -> bool:
    return re.fullmatch(pattern, name) is not None


def named(names: Iterable[str]) -> str:
    """Returns the names of fields or columns, for a message that says what was seen."""
    listed = [one_line(name, 30) for name in names if name]
    return ", ".join(listed[:_MOST_NAMED]) + (", …" if len(listed) > _MOST_NAMED else "") or "none"


def unpacked(value: Any) -> Any:
    """Returns the structure that a text holds as JSON, or else the value as it is."""
    if not (isinstance(value, str) and re.match(r'\s*"?[\[{]', value)):
        return value
    try:
        inner = parse_data(Path(), value, "JSON")
    except InputError:
        return value
    inner = unpacked(inner)  # Some exports encode it twice.
    return inner if isinstance(inner, list | dict) else value


def is_cut_off(value: object) -> bool:
    """Returns True for a text that began as messages in JSON, and is no longer valid."""
    return isinstance(value, str) and bool(HOLDS_MESSAGES.match(value)) and unpacked(value) is value


def unquoted(value: Any) -> Any:
    """Returns a text that was stored as a JSON string, once or more, or else the value as it is."""
    while isinstance(value, str) and _JSON_TEXT.fullmatch(value):
        value = json.loads(value)
    return value


def as_data(value: object, depth: int = 12) -> Any:
    """Returns an SDK's object, such as a message or a response, as plain lists and mappings."""
    if value is None or isinstance(value, str | int | float) or not depth:
        return value
    if isinstance(value, list):
        return [as_data(entry, depth - 1) for entry in value]
    if isinstance(value, Enum):
        return value.value
    fields = value.model_dump() if isinstance(value, BaseModel) else value
    if not isinstance(fields, Mapping):
        held = [*getattr(value, "__dict__", ()), *getattr(value, "__slots__", ())]
        names = [name for name in (*held, "role", "content") if hasattr(value, name)]
        fields = {name: getattr(value, name) for name in names if not name.startswith("_")}
        if not fields:
            return value
    return {name: as_data(entry, depth - 1) for name, entry in fields.items()}


def has_prose(value: object) -> bool:
    """Returns True if several words stand anywhere in the value, unlike in an id or a date."""
    if isinstance(value, Mapping):
        return any(map(has_prose, value.values()))
    if isinstance(value, list):
        return any(map(has_prose, value))
    words = r"[^\W\d_][,.!?]? [^\W\d_]|[^\W\d_][.!?]$|[\u3040-\u9fff]{4}"
    return isinstance(value, str) and re.search(words, value) is not None
