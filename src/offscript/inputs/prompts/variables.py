"""The places in a prompt that get a value for each chat, such as {customer_name}."""

import re
from collections.abc import Mapping
from typing import Any

import regex

# The marks of Python, Jinja, the shell, ERB and others.
_NAME = r"([^\W\d][\w.]{0,60})"
PLACEHOLDER = regex.compile(
    rf"(?|\$?\{{\{{ *{_NAME} *\}}\}}|\$?\{{{_NAME}\}}|\[\[{_NAME}\]\]|<%= *{_NAME} *%>"
    r"|%([A-Z][A-Z_]{2,60})%)"
)
_MACROS = ("{{char}}", "{{user}}")  # A front end fills these.
# A variable that was found by comparing the prompts of a log has no name worth showing.
UNNAMED = "_unnamed_"


def variables_in(text: str) -> list[str]:
    found = (place for place in PLACEHOLDER.finditer(text) if place[0].lower() not in _MACROS)
    return list(dict.fromkeys(place[1] for place in found))


def with_values(data: Any, values: Mapping[str, str]) -> Any:
    """Returns a text, or plain data, with these variables filled in. Values are never searched."""
    if isinstance(data, str):
        return PLACEHOLDER.sub(lambda place: values.get(place[1], place[0]), data)
    if isinstance(data, list | tuple):
        return [with_values(entry, values) for entry in data]
    if isinstance(data, dict):
        return {key: with_values(entry, values) for key, entry in data.items()}
    return data


def as_shown(text: str) -> str:
    return re.sub(rf"\{{{UNNAMED}\w+\}}", "{…}", text)
