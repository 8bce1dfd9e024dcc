"""Character cards V1, V2 and V3, and text-generation-webui's, as the fields of a persona."""

from collections.abc import Mapping
from typing import Any

from offscript.inputs.lorebooks import (
    mapping,
    notes_in,
    role_named,
    whole_number,
    without_decorators,
)
from offscript.inputs.macros import filled
from offscript.inputs.notes import Note

_ONLY_IN_CARDS = {"spec", "first_mes", "mes_example", "char_name", "char_persona", "personality"}
_ONLY_IN_CARDS |= {"context", "example_dialogue"}
_OTHER_NAMES = {
    "char_name": "name",
    "char_persona": "description",
    "context": "description",
    "world_scenario": "scenario",
    "char_greeting": "first_mes",
    "greeting": "first_mes",
    "example_dialogue": "mes_example",
}
_USUAL_DEPTH = 4


def is_card(data: object) -> bool:
    if not isinstance(data, Mapping) or "traits" in data:
        return False
    names = {str(key).lower() for key in data} & _ONLY_IN_CARDS
    # Beside a description, a context is a slip in a persona file of ours.
    return bool(names - {"context"} if "description" in data else names)


def _as_text(value: object) -> str:
    """Returns a field as text. Some editors save a list of lines, and a key may be a number."""
    if isinstance(value, list):
        return "\n".join(map(_as_text, value))
    is_plain = isinstance(value, str | int | float) and not isinstance(value, bool)
    return str(value) if is_plain else ""


def persona_fields(card: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the fields that a chat front end would send.

    Creator notes and tags are never read.
    """
    inner = {str(key).lower(): value for key, value in (mapping(card.get("data")) or card).items()}
    fields = {new: inner[old] for old, new in _OTHER_NAMES.items() if old in inner} | inner
    name = str(fields.get("name") or "").strip()

    def text(*values: object) -> str:
        speaker = str(fields.get("nickname") or name or "the character")
        parts = (filled(without_decorators(_as_text(value)), speaker) for value in values)
        return "\n\n".join(dict.fromkeys(filter(None, parts)))

    notes = list(notes_in(mapping(fields.get("character_book")), text))
    standing = [note for note in notes if note.depth is None and note.is_always_sent]
    own = mapping(mapping(fields.get("extensions")).get("depth_prompt"))
    if own_note := text(own.get("prompt")):
        depth = whole_number(own.get("depth"))
        where = {
            "depth": _USUAL_DEPTH if depth is None else depth,
            "role": role_named(own.get("role")),
        }
        notes.append(Note.model_validate({"text": own_note, **where}))
    description = text(fields.get("description"), fields.get("personality"))
    return {
        "name": name,
        "description": description
        or text(fields.get("system_prompt"), fields.get("scenario"))
        or own_note,
        "scenario": text(fields.get("scenario"), *(note.text for note in standing)),
        "greeting": text(fields.get("first_mes")),
        "examples": text(fields.get("mes_example")),
        "instructions": text(fields.get("system_prompt")),
        "reminder": text(fields.get("post_history_instructions")),
        "notes": [e.given() for e in notes if e.depth is not None or not e.is_always_sent],
    }
