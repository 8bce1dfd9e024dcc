"""A card's lorebook, with the decorators of the V3 spec and SillyTavern's own settings."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from offscript.inputs.card_macros import CardMacros
from offscript.inputs.notes import Note, is_a_broken_pattern

ROLES = ("system", "user", "assistant")  # SillyTavern numbers them in this order.
USUAL_DEPTH = 4  # Also that of its author's note.
_AUTHORS_NOTE, _AT_A_DEPTH, _OUTLET = (2, 3), 4, 7  # Its numbers for those positions.
_OURS = "offscript"  # It marks an entry that we wrote, which is read back as it was tested.
_ALSO_SCANNED = {
    "match_character_description": "description",
    "match_character_personality": "personality",
    "match_character_depth_prompt": "depth_prompt",
    "match_scenario": "scenario",
}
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


def _entries(book: Mapping[str, Any]) -> list[Any]:
    listed = book.get("entries")
    entries = list(listed.values()) if isinstance(listed, Mapping) else listed
    return entries if isinstance(entries, list) else []


def _is_off(entry: Mapping[str, Any]) -> bool:
    enabled = entry.get("enabled")
    return _is_on(entry.get("disable")) or (enabled is not None and not _is_on(enabled))


def constant_texts(book: Mapping[str, Any]) -> list[str]:
    entries = (e for e in map(mapping, _entries(book)) if not _is_off(e))
    return [str(entry.get("content")) for entry in entries if _is_on(entry.get("constant"))]


def notes_in(
    book: Mapping[str, Any], macros: CardMacros, speaker: str
) -> tuple[list[Note], list[str]]:
    """Returns the entries that can ever be due, in their order, and remarks on the others."""
    notes, unsent = [], Counter[str]()
    for entry in sorted(map(mapping, _entries(book)), key=_order):
        if _is_off(entry) or entry.get("content") == "":
            continue
        if not isinstance(content := entry.get("content"), str | int | float):
            unsent["have no text"] += 1
            continue
        if not (text := macros.aside(without_decorators(str(content)))):
            continue
        decorators = _decorators(str(content))
        fields = _placed(entry) | _chances(entry)
        if "activate" in decorators:
            fields |= {k: v for k, v in _decorated(decorators).items() if k in ("depth", "role")}
        elif _is_on(entry.get("constant")):
            fields |= {k: v for k, v in _decorated(decorators).items() if k != "also_keys"}
        else:
            fields |= _keyed(book, entry, macros, speaker) | _decorated(decorators)
        fields |= _recursion(book, entry, is_keyed="keys" in fields)
        if reason := _why_unsent(entry, decorators, fields):
            unsent[reason] += 1
            continue
        note = Note(text=text, **fields)
        unsent["go to an outlet, which only a front end's own prompt can show"] += note.silent
        notes.append(_with_found_keys(note, entry, macros))
    remarks = [
        f"Lorebook entries that are never sent, as they {reason}: {count:,}."
        for reason, count in (+unsent).items()
    ]
    if broken := sum(is_a_broken_pattern(key) for note in notes for key in note.every_key):
        remarks.append(f"Lorebook keys that match nothing, as they are no valid pattern: {broken}.")
    return notes, remarks


def _order(entry: Mapping[str, Any]) -> int:
    return whole_number(entry.get("insertion_order")) or 0


def _why_unsent(
    entry: Mapping[str, Any], decorators: Mapping[str, str], fields: Mapping[str, Any]
) -> str | None:
    triggers = mapping(entry.get("extensions")).get("triggers")
    if isinstance(triggers, list) and triggers and "normal" not in triggers:
        return "are not for an ordinary reply"
    is_barred = "dont_activate" in decorators or whole_number(decorators.get("is_greeting"))
    if is_barred and "activate" not in decorators:
        return "have a decorator that bars them"
    if fields.get("recursion_level") and not fields["recursive"]:
        return "wait for recursion, which is off for them"
    return "have no keys" if fields.get("keys") == [] else None


def with_entries(book: object, notes: Sequence[Note]) -> dict[str, Any]:
    """Returns the lorebook, or a new one, with an entry for each of these notes at a depth."""
    entries = list(_entries(mapping(book)))

    def next_free(field: str) -> int:
        return 1 + max((whole_number(mapping(e).get(field)) or 0 for e in entries), default=0)

    for note in notes:
        own: dict[str, Any] = {"position": _AT_A_DEPTH, "depth": note.depth}
        own |= {"role": ROLES.index(note.role)}
        own |= {"scan_depth": note.scan_depth, "match_whole_words": note.whole_words}
        own |= {"selectiveLogic": 0, "exclude_recursion": True, "prevent_recursion": True}
        own |= {_OURS: True}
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


def _placed(entry: Mapping[str, Any]) -> dict[str, Any]:
    own = mapping(entry.get("extensions"))
    position = whole_number(own.get("position"))
    if position == _AT_A_DEPTH:
        depth = whole_number(own.get("depth"))
        return {
            "depth": USUAL_DEPTH if depth is None else depth,
            "role": role_named(own.get("role")),
        }
    return {"depth": USUAL_DEPTH} if position in _AUTHORS_NOTE else {"silent": position == _OUTLET}


def _chances(entry: Mapping[str, Any]) -> dict[str, Any]:
    """Returns what decides, beside its keys, whether an entry is sent."""
    own = mapping(entry.get("extensions"))
    fields: dict[str, Any] = {
        name: whole_number(own.get(name)) or 0 for name in ("delay", "sticky", "cooldown")
    }
    share = re.fullmatch(r"\d{1,9}(?:\.\d+)?", str(own.get("probability")).strip())
    if share and (own.get("useProbability") is None or _is_on(own["useProbability"])):
        fields["probability"] = min(100, float(share[0]))
    if groups := [name for name in str(own.get("group") or "").split(",") if name.strip()]:
        weight = whole_number(own.get("group_weight"))
        fields |= {
            "groups": groups,
            "group_scoring": _is_on(own.get("use_group_scoring")),
            "group_priority": _order(entry) + 1 if _is_on(own.get("group_override")) else 0,
            "group_weight": 100 if weight is None else weight,
        }
    return fields


def _recursion(
    book: Mapping[str, Any], entry: Mapping[str, Any], *, is_keyed: bool
) -> dict[str, Any]:
    own = mapping(entry.get("extensions"))
    if own.get(_OURS):
        return {}
    waits = own.get("delay_until_recursion")
    level = whole_number(waits) or int(_is_on(waits))
    scans = book.get("recursive_scanning") is None or _is_on(book["recursive_scanning"])
    is_excluded = _is_on(own.get("exclude_recursion"))
    return {
        "recursive": scans and (is_keyed or bool(level)) and not is_excluded,
        "recursion_level": level,
        "sets_off_others": not _is_on(own.get("prevent_recursion")),
    }


def _keyed(
    book: Mapping[str, Any], entry: Mapping[str, Any], macros: CardMacros, speaker: str
) -> dict[str, Any]:
    """Where the card is silent, the settings are those of a fresh SillyTavern."""
    own = mapping(entry.get("extensions"))
    is_case_sensitive = _is_on(entry.get("case_sensitive")) or _is_on(own.get("case_sensitive"))

    def keys(name: str) -> list[str]:
        given = entry.get(name) or []
        listed = given if isinstance(given, list) else str(given).split(",")
        found = [macros.aside(str(key)) for key in listed if isinstance(key, str | int | float)]
        # SillyTavern sets use_regex on every entry, and means only keys between slashes.
        if _is_on(entry.get("use_regex")) and "position" not in own:
            flags = "" if is_case_sensitive else "i"
            found = [e if e.startswith("/") else f"/{e}/{flags}" for e in found if e]
        return list(filter(None, found))

    depths = (whole_number(source.get("scan_depth")) for source in (own, book))
    is_whole = own.get("match_whole_words") is None or _is_on(own["match_whole_words"])
    fields = {
        "keys": keys("keys"),
        "case_sensitive": is_case_sensitive,
        "whole_words": is_whole and (bool(own.get(_OURS)) or "single"),
        "speaker": "" if own.get(_OURS) else speaker,
        "scan_depth": next((depth for depth in depths if depth is not None), None),
    }
    if _is_on(entry.get("selective")):
        logic = whole_number(own.get("selectiveLogic", entry.get("selectiveLogic"))) or 0
        fields[_SECONDARY_KEYS.get(logic, "also_keys")] = keys("secondary_keys")
    return fields


def _with_found_keys(note: Note, entry: Mapping[str, Any], macros: CardMacros) -> Note:
    """An entry may also scan the card's own fields, which are the same in every chat."""
    own = mapping(entry.get("extensions"))
    texts = (macros.field(field) for flag, field in _ALSO_SCANNED.items() if _is_on(own.get(flag)))
    found = {key for text in texts for key in note.keys_in(text)}
    return note.model_copy(update={"found_keys": tuple(sorted(found))}) if found else note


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
