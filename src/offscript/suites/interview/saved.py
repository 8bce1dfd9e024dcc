"""The file in which a run saves its questions, for the user to edit and for later runs to read."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from offscript.errors import InputError
from offscript.inputs import Persona, limits
from offscript.inputs.documents import SYNTAX_BY_ENDING, read_data
from offscript.inputs.personas import validated_persona
from offscript.suites.interview.sheet import QuestionSet, with_distinct_labels
from offscript.text.key_words import key_words

FILE = "interview.toml"
_HEADER = """\
# The interview's questions. Change, add or remove any, and run with --questions and this file.
# A check with --like and this folder asks them too. Any one of the answers is right.
# Where there is a false_fact, it and the fact are each put to the bot as a claim.
"""


def as_toml(sheets: Mapping[str, QuestionSet]) -> str:
    def quoted(value: object) -> str:
        return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")

    parts = [_HEADER]
    for name, sheet in sheets.items():
        whose = {"persona": name} if len(sheets) > 1 else {}
        for question in sheet.questions:
            lines = (
                f"{key} = {quoted(value)}" for key, value in (whose | question.given()).items()
            )
            parts.append("[[questions]]\n" + "\n".join(lines) + "\n")
    return "\n".join(parts)


def read_sheets(path: Path, personas: Mapping[str, Persona]) -> dict[str, QuestionSet]:
    """Returns each persona's questions, from such a file or from the run that it is in."""
    path = path / FILE if path.is_dir() else path
    if not (syntax := SYNTAX_BY_ENDING.get(path.suffix.lower())):
        raise InputError(
            f"{path}: give questions as TOML, YAML or JSON, as a run's {FILE} has them."
        )
    data = read_data(path, syntax, max_bytes=limits.SAVED_FILE_BYTES)
    if isinstance(data, Mapping):
        data = next((value for key, value in data.items() if str(key).lower() == "questions"), None)
    if not isinstance(data, list) or not all(isinstance(entry, Mapping) for entry in data):
        raise InputError(f'{path}: give a [[questions]] for each, with ask = "…" and answer = "…".')
    sheets = {}
    for name in personas:
        own = [_without_persona(entry) for entry in data if entry.get("persona", name) == name]
        if not own:
            raise InputError(f"{path} has no question for {name!r}. Add one, or name another file.")
        read = validated_persona({"description": "Questions alone.", "questions": own}, path)
        sheets[name] = QuestionSet(with_distinct_labels(read.questions))
    return sheets


def _without_persona(entry: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in entry.items() if key != "persona"}


def outdated(sheet: QuestionSet, persona: Persona) -> Iterator[str]:
    """Yields the labels of the saved questions whose answers the persona does not have."""
    known = key_words(" ".join([persona.profile, persona.prompt, *persona.standing_notes])).all
    own = {answer for question in persona.questions for answer in question.answer}
    for question in sheet.questions:
        words = key_words(" ".join(question.answer)).all
        is_a_denial = question.answer[0].lower() in ("none", "no", "yes")
        if (
            words
            and words.isdisjoint(known)
            and own.isdisjoint(question.answer)
            and not is_a_denial
        ):
            yield question.label
