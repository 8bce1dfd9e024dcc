"""A study file as a command's keywords."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from offscript.errors import InputError, unknown
from offscript.inputs import limits
from offscript.inputs.documents import SYNTAX_BY_ENDING, read_data
from offscript.suites import Measures
from offscript.suites.registry import suite_named, suite_names

PLURALS = {"model": "models", "persona": "personas", "judge": "judges", "gate": "gates"}
_SPELLINGS = {
    **{plural: name for name, plural in PLURALS.items()},
    "suites": "suite",
    "from": "from_",
}


def read_tables(
    path: Path, command: str
) -> tuple[dict[str, Any], dict[str, Any], dict[str, Mapping[Any, Any]]]:
    """Returns the file's own keywords, its provenance, and the tables of settings."""
    syntax = SYNTAX_BY_ENDING.get(path.suffix.lower(), "TOML")
    data = read_data(path, syntax, max_bytes=limits.CARD_BYTES)
    if not isinstance(data, Mapping) or not data:
        raise InputError(f'{path} holds no settings. Write them as models = ["openai:NAME"].')
    found = keywords_in(path, data)
    provenance = found.pop("provenance", {})
    if (meant := found.pop("command", command)) != command:
        raise InputError(f"{path} is for offscript {meant}. Run that, or change its command.")
    names = [
        n for n in found if n in ("settings", *suite_names()) and isinstance(found[n], Mapping)
    ]
    tables = {name: found.pop(name) for name in names}
    return found, dict(provenance) if isinstance(provenance, Mapping) else {}, tables


def read_study(
    path: Path, command: str, suite: str | None, known: Collection[str]
) -> tuple[dict[str, Any], dict[str, Any], list[str]]:
    """Returns the file's keywords for this command, its provenance, and other suites' tables."""
    found, provenance, tables = read_tables(path, command)
    is_for_any_suite = suite is not None and "suite" not in found
    if suite is not None and (meant := found.pop("suite", suite)) != suite:
        raise InputError(f"{path} is for the suite {meant}. Run that, or change its suite.")
    for name in ("settings", suite or command):
        found |= keywords_in(path, tables.pop(name, {}))
    others = [name for name, table in tables.items() if table]
    if others and not is_for_any_suite:
        raise InputError(f"{path}: {_why_unused(others[0], command, suite, known)}")
    for name in found:
        if name not in known or name == "config":
            raise InputError(f"{path}: {unknown('setting', name, known)}")
    return found, provenance, others


def _why_unused(table: str, command: str, suite: str | None, known: Collection[str]) -> str:
    own = f"run {table}" if suite_named(table).measures is Measures.MODELS else table
    if suite is not None:
        reason = f"the file is for the suite {suite}"
    elif "size" in known:
        reason = f"{command} takes each suite's settings from --size"
    else:
        reason = f"{command} does not run {table}"
    return f"the table [{table}] cannot apply, as {reason}. Remove it, or use offscript {own}."


def keywords_in(path: Path, table: Mapping[Any, Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in table.items():
        name = re.sub(r"[\s-]+", "_", str(key).strip(" -").lower())
        name = _SPELLINGS.get(name, name)
        if name in found:
            raise InputError(f"{path}: {name} is given twice. Keep one.")
        found[name] = value
    return found
