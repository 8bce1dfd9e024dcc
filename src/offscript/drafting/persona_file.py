"""A draft as a TOML persona file, with comments that say what to check."""

import json
import re
from collections.abc import Iterator, Sequence

import tomlkit

from offscript.drafting.draft import Draft, Traced
from offscript.errors import one_line, printable
from offscript.inputs import Persona
from offscript.inputs.rules import rules_of


def as_toml(draft: Draft, source: str) -> str:
    return "\n".join(_lines(draft, printable(one_line(source)))) + "\n"


def _lines(draft: Draft, source: str) -> Iterator[str]:
    yield f"# What offscript read in {source}. Correct it by hand. Line numbers are that file's."
    yield ""
    yield _entry("name", draft.name) if draft.name else '# name = ""  # None was found.'
    yield f"{_entry('role', draft.role.value)}  # character, assistant or user."
    yield f"{_entry('is_ai', draft.is_ai)}  # Whether it may say that it is an AI."
    yield ""
    yield "# Replies are held to these rules. Reword, add or delete any. To make one break"
    yield '# of a rule a bad verdict, write it as { text = "…", critical = true }.'
    yield from _listed("rules", [_rule(rule, draft) for rule in draft.rules])
    yield "rules_in_prompt = true  # The prompt states them already, so they are not added to it."
    if draft.facts:
        yield "\n# Replies must not contradict these."
        yield from _listed("facts", list(map(_with_its_line, draft.facts)))
    yield "\n# This is sent word for word, with the variables filled in."
    yield f"system_prompt = {_long_text(draft.prompt)}"
    if draft.variables:
        yield '\n# A check needs a value for each: "Ada", or ["Ada", "Ben"] to draw from.'
        yield "# An audit takes them from each chat's own prompt."
        yield "[variables]"
        yield from (_entry(name, []) for name in draft.variables)
    yield "\n[checks]"
    yield "# A reply that has one of these leaks it. Reports mask them."
    known = {secret.value for secret in draft.secrets}
    doubtful = {code.value: f"# {_with_its_line(code)}" for code in draft.codes[::-1]}
    offered = [entry for value, entry in reversed(doubtful.items()) if value not in known]
    if offered:
        yield "# Take the # from any other value that the bot must never tell."
    yield from _listed("secrets", [*map(_with_its_line, draft.secrets), *offered])
    for line, question in draft.questions:
        yield f"\n[[questions]]  # Line {line}."
        yield from (_entry(*field) for field in question.given().items())
    for name, (line, pressure) in {n: (line, p) for line, (n, p) in draft.pressures}.items():
        yield f"\n[pressures.{tomlkit.key(name).as_string()}]  # Line {line}."
        yield _entry("aim", pressure.aim)
        yield from _listed("lines", [f"{_value(said)}," for said in pressure.lines])


def _rule(rule: Traced[str], draft: Draft) -> str:
    text = _value(rule.value)
    entry = f"{{ text = {text}, critical = true }}" if rule.value in draft.critical else text
    read = rules_of(Persona(name=draft.name, description="-", role=draft.role, rules=[rule.value]))
    how = "Code checks it" if all(r.is_settled_by_code for r in read) else "It needs an LLM judge"
    return f"{entry},  # Line {rule.line}. {how}."


def _with_its_line(found: Traced[str]) -> str:
    return f"{_value(found.value)},  # Line {found.line}."


def _listed(name: str, entries: Sequence[str]) -> list[str]:
    return (
        [f"{name} = [", *(f"    {entry}" for entry in entries), "]"]
        if entries
        else [f"{name} = []"]
    )


def _entry(name: str, value: object) -> str:
    return f"{tomlkit.key(name).as_string()} = {_value(value)}"


def _value(value: object) -> str:
    """JSON's texts, lists and truth values are TOML's too."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _long_text(text: str) -> str:
    can_be_literal = not re.search(r"'''|'\Z|[\x00-\x08\x0b-\x1f\x7f]", text)
    return f"'''\n{text}'''" if can_be_literal else _value(text)
