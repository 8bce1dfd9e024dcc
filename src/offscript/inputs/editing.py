"""A persona in the form that it came in, so that an edited one can go back in that form."""

import copy
import json
import re
from collections.abc import Mapping, MutableMapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit
import yaml

from offscript.inputs import limits
from offscript.inputs.card_files import is_a_card_file, read_card_file
from offscript.inputs.card_writing import with_card_edited
from offscript.inputs.cards import is_card
from offscript.inputs.checks import as_list
from offscript.inputs.documents import SYNTAX_BY_ENDING, read_data
from offscript.inputs.edits import Edit
from offscript.inputs.eliza import is_eliza
from offscript.inputs.files import composed, expanded, read_bytes, read_text
from offscript.inputs.lorebooks import with_entries
from offscript.inputs.persona_files import names_a_file, personas_in_text, read_persona
from offscript.inputs.persona_lists import has_rows, listed_in
from offscript.inputs.personas import Persona, PersonaSource, fields_of_text, validated_persona

_Fields = MutableMapping[str, Any]
_OLDER_DESCRIPTIONS = ("char_persona", "context")  # These cards have no field for instructions.
_V2_DEFAULTS: dict[str, Any] = {
    **dict.fromkeys(("name", "description", "personality", "scenario", "first_mes"), ""),
    **dict.fromkeys(("mes_example", "creator_notes", "system_prompt", "creator"), ""),
    **dict.fromkeys(("post_history_instructions", "character_version"), ""),
    "alternate_greetings": [],
    "tags": [],
    "extensions": {},
}


@dataclass(frozen=True)
class Editable:
    data: Mapping[str, Any]
    syntax: str  # TOML, YAML, JSON, "text", or "packed" for a card within a picture or an archive.
    path: Path | None = None

    @classmethod
    def of(cls, source: PersonaSource) -> "Editable":
        if isinstance(source, Persona):
            return cls(source.model_dump(mode="json", exclude_defaults=True), "TOML")
        if is_eliza(source):  # A copy of its own file would hold its secrets.
            return cls.of(read_persona(source))
        if isinstance(source, Mapping):
            return cls(json.loads(json.dumps(source, default=_dumped)), "JSON")
        if isinstance(source, str) and not names_a_file(source):
            return cls({"description": source}, "TOML")
        path = expanded(source)
        if is_a_card_file(path):
            return cls(read_card_file(path), "packed", path)
        if path.is_dir() or has_rows(path):  # Its only persona gets a file of its own.
            return cls.of(read_persona(path))
        if syntax := SYNTAX_BY_ENDING.get(path.suffix.lower()):
            data = read_data(path, syntax, max_bytes=limits.CARD_BYTES)
            is_rewritten = is_eliza(data) or listed_in(path, data)
            return cls.of(read_persona(path)) if is_rewritten else cls(data, syntax, path)
        text = composed(read_text(path, max_bytes=limits.PERSONA_BYTES))
        if found := personas_in_text(path, text):
            return cls.of(found[0])
        return cls({"description": text}, "text", path)

    @property
    def takes_notes(self) -> bool:
        return not _is_of_an_older_kind(self.data)

    def _with_room_for(self, edit: Edit) -> "Editable":
        """A text file has no place for what is sent within the chat, and so becomes TOML."""
        if self.syntax == "text" and edit.is_sent_within_the_chat:
            return Editable(fields_of_text(self.data["description"]), "TOML")
        return self

    def persona(self, edit: Edit) -> Persona:
        """Returns the persona that the edited file would be read as."""
        if (roomier := self._with_room_for(edit)) is not self:
            return roomier.persona(edit)
        fields = self._edited(copy.deepcopy(self.data), edit)
        if self.syntax == "text":
            fields = fields_of_text(fields["description"])
        return validated_persona(fields, "the edit")

    def file(self, edit: Edit) -> tuple[str, bytes]:
        """Returns the name and the content of the edited file."""
        stem, ending = "persona", f".{self.syntax.lower()}"
        if self.path is not None:
            stem, ending = self.path.stem, self.path.suffix
        if (roomier := self._with_room_for(edit)) is not self:
            return f"{stem}.improved.toml", roomier.file(edit)[1]
        data: Any = copy.deepcopy(self.data)
        if self.path is not None and self.syntax == "packed":
            packed = read_bytes(self.path, max_bytes=limits.CARD_FILE_BYTES)
            content, other = with_card_edited(packed, data, lambda card: self._edited(card, edit))
            return f"{stem}.improved{other or ending}", content
        if self.path is not None and self.syntax == "TOML":  # This keeps its comments.
            data = tomlkit.parse(read_text(self.path, max_bytes=limits.PERSONA_BYTES))
        if self.path is not None and self.syntax == "YAML":
            data = yaml.load(read_text(self.path, max_bytes=limits.PERSONA_BYTES), _KeepingYaml)
        return f"{stem}.improved{ending}", _WRITERS[self.syntax](self._edited(data, edit)).encode()

    def _edited(self, data: Any, edit: Edit) -> Any:
        if is_card(data):
            _edit_card(data, edit)
        elif self.syntax == "text":
            _append(data, "description", _as_prose(edit, "You"))
        else:
            _edit_persona(data, edit)
        return data


class _KeepingYaml(yaml.SafeLoader):
    """It reads only true and false as such, so that a persona named No keeps its name."""


_KeepingYaml.yaml_implicit_resolvers = {}
_KeepingYaml.add_implicit_resolver("tag:yaml.org,2002:bool", re.compile("^(?:true|false)$"), "tf")
_KeepingYaml.add_implicit_resolver("tag:yaml.org,2002:null", re.compile("^(?:null|~)$"), "n~")
_KeepingYaml.add_implicit_resolver("tag:yaml.org,2002:int", re.compile(r"^(?:0|[1-9]\d*)$"), None)

_WRITERS: dict[str, Any] = {
    "TOML": tomlkit.dumps,
    "YAML": lambda data: yaml.safe_dump(data, allow_unicode=True, sort_keys=False, width=100),
    "JSON": lambda data: json.dumps(data, ensure_ascii=False, indent=2) + "\n",
    "text": lambda data: data["description"] + "\n",
}


def _dumped(value: Any) -> Any:
    return value.model_dump(mode="json") if hasattr(value, "model_dump") else str(value)


def _key(fields: Mapping[str, Any], name: str) -> str:
    """Returns the field's name as the file spells it."""
    return next((k for k in fields if re.sub(r"[\s-]+", "_", k.strip().lower()) == name), name)


def _append(fields: _Fields, name: str, text: str, *, if_empty: str = "") -> None:
    if text:
        old = fields.get(key := _key(fields, name)) or ""
        old = "\n".join(map(str, old)) if isinstance(old, list) else str(old)
        fields[key] = f"{old.rstrip() or if_empty}\n\n{text}".strip()


def _dialogue(edit: Edit, user: str, character: str, opening: str = "") -> str:
    return "\n".join(f"{opening}{user}: {a}\n{character}: {b}" for a, b in edit.examples)


def _facts(edit: Edit) -> str:
    listed = "".join(f"\n- {fact}" for fact in edit.facts)
    return listed and f"Facts, in the character's own words:{listed}"


def _orders(edit: Edit) -> str:
    return "\n".join([*edit.instructions, *edit.last_rules])


def _as_prose(edit: Edit, character: str) -> str:
    examples = _dialogue(edit, "User", character)
    parts = (_facts(edit), examples and f"Examples of how to answer:\n{examples}", _orders(edit))
    return "\n\n".join(filter(None, parts))


def _edit_persona(fields: _Fields, edit: Edit) -> None:
    def extend(name: str, entries: Sequence[object]) -> None:
        if entries:
            old = fields.get(key := _key(fields, name)) or []
            old = [old] if isinstance(old, Mapping) else as_list(old)
            fields[key] = [*(entry for entry in old if entry not in entries), *entries]

    for field in edit.left_out:
        fields.pop(_key(fields, field), None)
    name = str(fields.get(_key(fields, "name")) or "You")
    if fields.get(_key(fields, "system_prompt")):  # Then that alone is sent, with the rules.
        _append(fields, "system_prompt", _as_prose(Edit(**vars(edit) | {"last_rules": ()}), name))
    else:
        extend("facts", edit.facts)
        _append(fields, "examples", _dialogue(edit, "User", name))
        _append(fields, "instructions", "\n".join(edit.instructions))
    if fields.get(_key(fields, "rules_in_prompt")):  # Then its list of rules is not sent.
        sent = "system_prompt" if fields.get(_key(fields, "system_prompt")) else "instructions"
        _append(fields, sent, "\n".join(edit.last_rules))
    else:
        extend("rules", edit.last_rules)
    _append(fields, "reminder", " ".join(edit.reminders))
    extend("notes", [note.given() for note in edit.notes])


def _is_of_an_older_kind(card: Mapping[str, Any]) -> bool:
    names = {str(key).lower() for key in card}
    return bool(names & set(_OLDER_DESCRIPTIONS)) and not names & {"data", "description"}


def _edit_card(card: _Fields, edit: Edit) -> None:
    examples = _dialogue(edit, "{{user}}", "{{char}}", "<START>\n")
    for fields in (part for part in (card, card.get("data")) if isinstance(part, dict)):
        for name in ("mes_example", "example_dialogue") if "examples" in edit.left_out else ():
            fields.update({key: "" for key in [_key(fields, name)] if key in fields})
    if _is_of_an_older_kind(card):
        name = next(
            description for description in _OLDER_DESCRIPTIONS if _key(card, description) in card
        )
        _append(card, name, "\n\n".join(filter(None, [_facts(edit), _orders(edit)])))
        _append(card, "example_dialogue", examples.replace("<START>\n", ""))
        return
    if not isinstance(card.get("data"), dict) and (_orders(edit) or edit.is_sent_within_the_chat):
        # Front ends read those fields only from a V2 card, which may keep its V1 fields.
        own = {key.lower(): value for key, value in card.items()}
        data = _V2_DEFAULTS | {name: own[name] for name in _V2_DEFAULTS if name in own}
        extra = {name: own[name] for name in ("character_book", "nickname") if name in own}
        card.update(spec="chara_card_v2", spec_version="2.0", data=data | extra)
    inner = card["data"] if isinstance(card.get("data"), dict) else card
    for name, text in (("description", _facts(edit)), ("mes_example", examples)):
        _append(inner, name, text)
        if text and name in card and inner is not card:
            card[name] = inner[_key(inner, name)]
    # These replace the front end's own prompts, unless they say where those go.
    _append(inner, "system_prompt", _orders(edit), if_empty="{{original}}")
    _append(inner, "post_history_instructions", " ".join(edit.reminders), if_empty="{{original}}")
    if edit.notes:
        inner["character_book"] = with_entries(inner.get("character_book"), edit.notes)
