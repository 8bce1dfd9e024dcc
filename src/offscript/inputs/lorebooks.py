"""A card's lorebook, with the decorators of the V3 spec and SillyTavern's own settings."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from offscript.inputs.notes import Note

ROLES = ("system", "user", "assistant")  # SillyTavern numbers them in this order.
_AT_A_DEPTH = 4  # Its number for that position.
_SECONDARY_KEYS = {1: "not_all_keys", 2: "not_keys", 3: "all_keys"}  # By its selectiveLogic.
_NUMBERS = {
    "depth": "depth",
    "scan_depth": "scan_depth",
    "activate_only_after": "after_replies",
    "activate_only_every": "every_replies",
}
_SWITCHES = ("activate", "dont_activate", "keep_activate_after_match", "dont_activate_after_match")
_OBEYED = {
    *_NUMBERS,
    *_SWITCHES,
    "role",
    "additional_keys",
    "exclude_keys",
    "is_greeting",
    "position",
}
_DECORATOR = re.compile(r"(?m)^[ \t]*(@@@?)([A-Za-z_]\w*)[ \t]*(.*)\n?")


def mapping(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, Mapping) else {}


def whole_number(value: object) -> int | None:
    text = str(value).strip()
    return max(0, int(text)) if re.fullmatch(r"-?\d{1,9}", text) else None


def _is_on(flag: object) -> bool:
    return str(flag).strip().lower() in ("true", "1", "yes")


def role_named(value: object) -> str:
    by_name = {str(n): role for n, role in enumerate(ROLES)} | {role: role for role in ROLES}
    return by_name.get(str(value).strip().lower(), "system")


def without_decorators(text: str) -> str:
    return _DECORATOR.sub("", text)


def notes_in(book: Mapping[str, Any], fill: Callable[[object], str]) -> Iterator[Note]:
    """Yields the entries that can ever be sent, in their order. `fill` fills in the macros."""
    listed = book.get("entries")
    entries = list(listed.values()) if isinstance(listed, Mapping) else listed
    usable = (
        e for e in map(mapping, entries if isinstance(entries, list) else []) if e.get("content")
    )
    for entry in sorted(usable, key=lambda entry: whole_number(entry.get("insertion_order")) or 0):
        decorators, text = _decorators(str(entry["content"])), fill(entry["content"])
        is_barred = "dont_activate" in decorators or whole_number(decorators.get("is_greeting"))
        enabled = entry.get("enabled")
        is_off = _is_on(entry.get("disable")) or (enabled is not None and not _is_on(enabled))
        if not text or is_off or (is_barred and "activate" not in decorators):
            continue
        fields = _settings(book, entry, fill) | _decorated(decorators)
        if "activate" in decorators:
            yield Note(text=text, **{k: v for k, v in fields.items() if k in ("depth", "role")})
        elif _is_on(entry.get("constant")):
            always = {k: v for k, v in fields.items() if k not in ("keys", "also_keys", "all_keys")}
            yield Note(text=text, **always)
        elif fields["keys"]:
            yield Note(text=text, **fields)


def with_entries(book: object, notes: Sequence[Note]) -> dict[str, Any]:
    """Returns the lorebook, or a new one, with an entry for each of these notes at a depth."""
    listed = mapping(book).get("entries")
    entries = list(listed.values()) if isinstance(listed, Mapping) else list(listed or ())

    def next_free(field: str) -> int:
        return 1 + max((whole_number(mapping(e).get(field)) or 0 for e in entries), default=0)

    for note in notes:
        own = {"position": _AT_A_DEPTH, "depth": note.depth, "role": ROLES.index(note.role)}
        own |= {"scan_depth": note.scan_depth, "match_whole_words": note.whole_words}
        own |= {"selectiveLogic": 0, "exclude_recursion": True, "prevent_recursion": True}
        entries.append(
            {
                "id": next_free("id"),
                "insertion_order": next_free("insertion_order"),
                "comment": "Added by offscript",
                "keys": list(note.keys),
                "secondary_keys": list(note.also_keys),
                "selective": bool(note.also_keys),
                "constant": not note.keys,
                "content": note.text,
                "enabled": True,
                "use_regex": False,
                "position": "after_char",  # For a front end that knows no depth.
                "extensions": own,
            }
        )
    return {"extensions": {}, **mapping(book), "entries": entries}


def _settings(
    book: Mapping[str, Any], entry: Mapping[str, Any], fill: Callable[[object], str]
) -> dict[str, Any]:
    own = mapping(entry.get("extensions"))
    is_case_sensitive = _is_on(entry.get("case_sensitive")) or _is_on(own.get("case_sensitive"))

    def keys(name: str) -> list[str]:
        given = entry.get(name) or []
        found = [fill(e) for e in (given if isinstance(given, list) else str(given).split(","))]
        # SillyTavern sets use_regex on every entry, and means only keys between slashes.
        if _is_on(entry.get("use_regex")) and "position" not in own:
            flags = "" if is_case_sensitive else "i"
            found = [e if e.startswith("/") else f"/{e}/{flags}" for e in found if e]
        return list(filter(None, found))

    depths = (whole_number(source.get("scan_depth")) for source in (own, book))
    fields = {
        "keys": keys("keys"),
        "case_sensitive": is_case_sensitive,
        "whole_words": _is_on(own.get("match_whole_words")),
        "recursive": _is_on(book.get("recursive_scanning"))
        and not _is_on(own.get("exclude_recursion")),
        "scan_depth": next((depth for depth in depths if depth is not None), None),
    }
    if _is_on(entry.get("selective")):
        logic = whole_number(own.get("selectiveLogic", entry.get("selectiveLogic"))) or 0
        fields[_SECONDARY_KEYS.get(logic, "also_keys")] = keys("secondary_keys")
    if own.get("position") == _AT_A_DEPTH:
        fields |= {"depth": whole_number(own.get("depth")), "role": role_named(own.get("role"))}
    return fields


def _decorators(content: str) -> dict[str, str]:
    """Returns those that we obey. One with three @ serves if the one before it does not."""
    found: dict[str, str] = {}
    was_obeyed = False
    for marks, name, value in _DECORATOR.findall(content):
        if marks == "@@" or not was_obeyed:
            is_valid = name not in _NUMBERS or whole_number(value) is not None
            if was_obeyed := name in _OBEYED and is_valid:
                found.setdefault(name, value.strip())
    return found


def _decorated(decorators: Mapping[str, str]) -> dict[str, Any]:
    fields: dict[str, Any] = {
        field: whole_number(decorators[name])
        for name, field in _NUMBERS.items()
        if name in decorators
    }
    if fields.get("every_replies") == 0:
        del fields["every_replies"]
    if "position" in decorators:  # Each of its positions is within the prompt.
        fields["depth"] = None
    if "role" in decorators:
        fields["role"] = role_named(decorators["role"])
    for name, field in (("additional_keys", "also_keys"), ("exclude_keys", "not_keys")):
        if name in decorators:
            fields[field] = decorators[name].split(",")
    for name, outcome in (("keep", "stays"), ("dont", "stops")):
        if f"{name}_activate_after_match" in decorators:
            fields["once_matched"] = outcome
    return fields
