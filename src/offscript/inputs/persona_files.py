"""Reading personas and rules, from whatever the user named."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from offscript.errors import InputError
from offscript.inputs import limits, persona_lists
from offscript.inputs.card_files import is_a_card_file, read_card_file
from offscript.inputs.documents import SYNTAX_BY_ENDING, read_data
from offscript.inputs.eliza import eliza_in_text
from offscript.inputs.files import composed, expanded, read_text
from offscript.inputs.modelfiles import is_a_modelfile, modelfile_fields, names_a_modelfile
from offscript.inputs.personas import (
    FILE_ENDINGS,
    Persona,
    PersonaSource,
    fields_of_text,
    validated_persona,
    with_rules,
)
from offscript.inputs.prompts.statements import listed_in_text
from offscript.inputs.rules import rules_of


def names_a_file(text: str, start: Path = Path()) -> bool:
    """Returns True if the text looks like the path of a file or a folder.

    A mistyped path must fail, not be tested as a one-word character. But a run's folder that is
    named after such a character leaves it one.
    """
    exists = text and os.path.exists(start / text)  # noqa: PTH110 (pathlib's raises on long text)
    if exists and not (start / text / "run.db").exists():
        return True
    if re.search(r"\s", text):
        return "\n" not in text and text.lower().endswith(FILE_ENDINGS)
    return bool(re.search(r"[/\\]|\.\w+$", text)) or names_a_modelfile(text)


def personas_in(*sources: PersonaSource, columns: Sequence[str] = ()) -> list[Persona]:
    """`columns` are those of a list that are no field, and are to join the prompt."""
    extra = persona_lists.ExtraColumns(columns)
    found = [persona for source in sources for persona in _read(source, extra)]
    extra.refuse_unknown()
    return found


def _read(source: PersonaSource, columns: persona_lists.ExtraColumns) -> list[Persona]:
    if isinstance(source, Persona):
        return [source]
    if isinstance(source, Mapping):
        return [validated_persona(source, "persona")]
    if isinstance(source, str) and not names_a_file(source):
        return [validated_persona({"description": source}, "persona")]
    path = expanded(source)
    if path.is_dir():
        found = [
            persona for file in persona_lists.files_in(path) for persona in _read(file, columns)
        ]
        if not found:
            raise InputError(f"{path} is a folder with no persona in it. Name another, or a file.")
        return found
    if is_a_card_file(path):
        return [validated_persona(read_card_file(path), path)]
    if persona_lists.has_rows(path):
        return persona_lists.read_rows(path, columns)
    if syntax := SYNTAX_BY_ENDING.get(path.suffix.lower()):
        limit = limits.CARD_BYTES if syntax == "JSON" else limits.PERSONA_BYTES
        data = read_data(path, syntax, max_bytes=limit)
        return persona_lists.listed_in(path, data, columns) or [validated_persona(data, path)]
    text = composed(read_text(path, max_bytes=limits.PERSONA_BYTES))
    return personas_in_text(path, text) or [validated_persona(fields_of_text(text), path)]


def personas_in_text(path: Path, text: str) -> list[Persona]:
    """Returns those of a text in another program's format. A plain prompt has none."""
    if is_a_modelfile(path, text):
        fields, remarks = modelfile_fields(path, text)
        return [validated_persona(fields, path, remarks)]
    if (data := eliza_in_text(path, text)) is not None:
        return persona_lists.listed_in(path, data) or [validated_persona(data, path)]
    return []


def read_persona(source: PersonaSource, columns: Sequence[str] = ()) -> Persona:
    first, *others = personas_in(source, columns=columns)
    if others:
        raise InputError(
            f"{source} holds {len(others) + 1:,} personas, where one persona is needed. Name one, "
            "or test them all with offscript run SUITE --persona."
        )
    return first


def read_personas(
    sources: Iterable[PersonaSource], rules: Path | None = None, columns: Sequence[str] = ()
) -> dict[str, Persona]:
    """Personas by label. Namesakes are numbered, so that their results never merge."""
    personas: dict[str, Persona] = {}
    added = None if rules is None else read_rules(rules)
    for found in personas_in(*sources, columns=columns):
        persona = with_rules(found, added)
        rules_of(persona)  # Too many are refused before any call.
        label, copy = persona.label, 1
        while label in personas:
            copy += 1
            label = f"{persona.label} ({copy})"
        personas[label] = persona
    return personas


def read_rules(path: Path) -> Persona:
    """Returns a file's rules, checks and questions, as a persona that has nothing else."""
    if syntax := SYNTAX_BY_ENDING.get(path.suffix.lower()):
        data = read_data(path, syntax, max_bytes=limits.PERSONA_BYTES)
    else:
        text = composed(read_text(path, max_bytes=limits.PERSONA_BYTES))
        data = listed_in_text(text)
    fields = data if isinstance(data, Mapping) else {"rules": data}
    added = validated_persona({**fields, "description": "Rules alone."}, path)
    allowed = {"rules", "checks", "questions", "is_ai", "is_ai_inferred", "description"}
    allowed |= {"critical_rules", "variables"}
    extra = added.model_fields_set - allowed - {"role_inferred", added.role_inferred and "role"}
    is_empty = not (added.rules or added.checks.given() or added.questions or added.variables)
    if extra or "description" in fields or is_empty:
        raise InputError(
            f"{path}: give only rules = [...], a table [checks] or [variables], or [[questions]]."
        )
    return added
