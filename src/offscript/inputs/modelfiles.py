"""Ollama's Modelfile, as the fields of a persona."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from offscript.errors import InputError, one_line
from offscript.inputs.descriptions import introduced_name
from offscript.inputs.macros import USER
from offscript.inputs.personas import fields_of_text

_NAMED = re.compile(r"(?i)(?:.*[._-])?modelfile(?:[._-].*)?")
_WORDS = "from|system|message|parameter|template|license|adapter|draft|renderer|parser|requires"
_SKIPPED = re.compile(r"(?:\s++|#.*+)*+")
_INSTRUCTION = re.compile(rf"(?i)({_WORDS})[ \t]++")
_FROM = re.compile(r"(?im)^[ \t]*+from[ \t]++(?:\S++|.*\.(?:gguf|bin)\"?)[ \t]*+(?:#.*)?$")
_OTHER = re.compile(rf"(?im)^[ \t]*+(?!from)(?:{_WORDS})[ \t]")
_ROLE = re.compile(r"(?i)(system|user|assistant)[ \t]++")
_PARAMETER = re.compile(r"\w++[ \t]++")
# There are no escapes. Quotes end a value only where they also end a line.
_VALUE = re.compile(
    r'(?m)"""((?s:.*?))"""[ \t]*+(?:#.*)?$|"(?!"")((?s:.*?))"[ \t]*+$|(?!")(.*)',
)
_BEFORE_THE_CHAT = 10_000  # A depth that no chat reaches.


def names_a_modelfile(name: str) -> bool:
    return _NAMED.fullmatch(name) is not None


def is_a_modelfile(path: Path, text: str) -> bool:
    """Ollama takes a file of any name, so one that begins as a Modelfile does is one too."""
    first = _INSTRUCTION.match(text, _past_comments(text, 0))
    has_its_form = first and _FROM.search(text) and (first[1] == "FROM" or _OTHER.search(text))
    return names_a_modelfile(path.name) or bool(has_its_form)


def modelfile_fields(path: Path, text: str) -> tuple[dict[str, Any], list[str]]:
    """Returns the persona's fields, and remarks on what is not used."""
    found = list(_instructions(path, text))
    systems = [value for word, _, value in found if word == "SYSTEM"]
    said = [(role, value) for word, role, value in found if word == "MESSAGE" and value]
    further = (value for role, value in said if role == "system")
    if not (system := "\n\n".join(filter(None, [*systems[-1:], *further]))):
        raise InputError(
            f'{path} is a Modelfile with no SYSTEM text, so it has no persona. Add SYSTEM """…""", '
            "with the text that it inherits if its base model has one."
        )
    name, turns = introduced_name(system), [turn for turn in said if turn[0] != "system"]
    labels = {"user": USER, "assistant": name or "You"}
    fields = fields_of_text(system) | {"name": name}
    fields["examples"] = "\n".join(f"{labels[role]}: {value}" for role, value in turns)
    if "system_prompt" in fields:  # That is sent word for word, so the examples follow as turns.
        fields["notes"] = [
            {"text": value, "role": role, "depth": _BEFORE_THE_CHAT} for role, value in turns
        ]
    remarks = []
    if unused := dict.fromkeys(word for word, _, _ in found if word not in ("SYSTEM", "MESSAGE")):
        remarks.append(
            f"Of its Modelfile, these are not used: {', '.join(unused)}. "
            "Options such as --model and --temperature choose the model and its settings."
        )
    if len(systems) > 1:
        remarks.append(f"Only the last of its {len(systems)} SYSTEM texts is used, as in Ollama.")
    return fields, remarks


def _past_comments(text: str, at: int) -> int:
    skipped = _SKIPPED.match(text, at)
    return skipped.end() if skipped else at


def _instructions(path: Path, text: str) -> Iterator[tuple[str, str, str]]:
    """Yields each instruction's word, its role or parameter if it has one, and its value."""

    def refused(problem: str) -> InputError:
        line = text.count("\n", 0, start) + 1
        return InputError(f"{path}, line {line}: {problem}")

    at = 0
    while (start := _past_comments(text, at)) < len(text):
        if not (instruction := _INSTRUCTION.match(text, start)):
            shown = one_line(text[start : start + 100].split()[0], 40)
            raise refused(
                f"{shown!r} does not begin an instruction of a Modelfile. Put a text of several "
                'lines between """ and """, with the first on the line of its instruction.'
            )
        word, at, subject = instruction[1].upper(), instruction.end(), ""
        if word == "MESSAGE":
            if not (role := _ROLE.match(text, at)):
                raise refused("write MESSAGE, then system, user or assistant, then the text.")
            subject, at = role[1].lower(), role.end()
        elif word == "PARAMETER" and (parameter := _PARAMETER.match(text, at)):
            subject, at = parameter[0].strip(), parameter.end()
        if not (value := _VALUE.match(text, at)):
            raise refused(f"the quotes after {word} are not closed. End its last line with them.")
        at = value.end()
        yield word, subject, (value[1] or value[2] or value[3] or "").strip()
