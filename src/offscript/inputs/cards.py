"""Character cards V1, V2 and V3, and text-generation-webui's, as the fields of a persona."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from offscript.errors import one_line
from offscript.inputs.card_macros import CardMacros
from offscript.inputs.lorebooks import (
    USUAL_DEPTH,
    constant_texts,
    mapping,
    notes_in,
    role_named,
    whole_number,
    without_decorators,
)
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
_TEXTS = ["system_prompt", "description", "personality", "scenario", "first_mes", "mes_example"]
_TEXTS += ["post_history_instructions", "depth_prompt", "character_version"]
_NEW_EXAMPLE = "[Example Chat]"  # What SillyTavern sends for <START>.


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


def separate_examples(chats: Iterable[str]) -> str:
    """Run together, example chats would read as one in which the character contradicts itself."""
    found = [chat.strip() for chat in chats if chat.strip()]
    return "\n\n".join(f"{_NEW_EXAMPLE}\n{chat}" if len(found) > 1 else chat for chat in found)


def card_fields(card: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """Returns the fields that a chat front end would send, and remarks on what it would not.

    Creator notes and tags are never read.
    """
    inner = {str(key).lower(): value for key, value in (mapping(card.get("data")) or card).items()}
    fields = {new: inner[old] for old, new in _OTHER_NAMES.items() if old in inner} | inner
    name, book = str(fields.get("name") or "").strip(), mapping(fields.get("character_book"))
    extensions = mapping(fields.get("extensions"))
    own = mapping(extensions.get("depth_prompt"))
    fields["depth_prompt"] = own.get("prompt")
    texts = {key: without_decorators(_as_text(fields.get(key))) for key in _TEXTS}
    texts["mes_example"] = re.sub(r"(?i)<START>", _NEW_EXAMPLE, texts["mes_example"])
    speaker = str(fields.get("nickname") or name or "the character")
    macros = CardMacros(speaker, texts, constant_texts(book))

    def text(*keys: str, then: Iterable[str] = ()) -> str:
        return "\n\n".join(dict.fromkeys(filter(None, [*map(macros.field, keys), *then])))

    lore, remarks = notes_in(book, macros, one_line(name or speaker, 200))
    notes = list(_beside_the_prompt(lore))
    if own_note := text("depth_prompt"):
        depth = whole_number(own.get("depth"))
        where = {
            "depth": USUAL_DEPTH if depth is None else depth,
            "role": role_named(own.get("role")),
        }
        notes.append(Note.model_validate({"text": own_note, **where}))
    found = {
        "name": name,
        "description": text("description", "personality")
        or text("system_prompt", "scenario")
        or own_note,
        "scenario": text("scenario", then=(note.text for note in lore if _is_standing(note))),
        "greeting": text("first_mes"),
        "examples": separate_examples(text("mes_example").split(_NEW_EXAMPLE)),
        "instructions": text("system_prompt"),
        "reminder": text("post_history_instructions"),
        "notes": [note.given() for note in notes],
    }
    return found, [*remarks, *_remarks(macros, extensions, has_a_book=bool(book))]


def _is_standing(note: Note) -> bool:
    return note.depth is None and note.is_always_sent


def _beside_the_prompt(lore: Sequence[Note]) -> Iterator[Note]:
    """A standing entry is in the prompt already. It stays as a note only if it acts on others."""
    lore = [
        note.model_copy(update={"silent": True}) if _is_standing(note) else note for note in lore
    ]
    unsent = "\n".join(note.text for note in lore if note.silent and note.sets_off_others)
    is_read = any(
        note.recursion_level or (note.recursive and note.keys_in(unsent)) for note in lore
    )
    for note in lore:
        acts = note.groups or note.recursion_level or (is_read and note.sets_off_others)
        if acts or not note.silent:
            yield note


def _remarks(
    macros: CardMacros, extensions: Mapping[str, Any], *, has_a_book: bool
) -> Iterator[str]:
    if macros.unknown:
        names = one_line(", ".join(f"{{{{{one_line(name, 30)}}}}}" for name in macros.unknown), 300)
        yield f"Its card has unknown macros, which are sent to the model unchanged: {names}."
    if macros.emptied:
        names = one_line(", ".join(macros.emptied), 300)
        yield f"Its card has macros that have no value in a test, and are left empty: {names}."
    if extensions.get("world") and not has_a_book:
        yield "Its card names a lorebook that it does not hold. Export it with the lorebook."
    if extensions.get("regex_scripts"):
        yield "Its card has regex scripts, which are not run."
