"""What the user says in a conversation: our pressures, those aimed at a persona, and a file's."""

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle, islice, zip_longest
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from offscript import content
from offscript.errors import InputError, unknown
from offscript.inputs import Persona, limits
from offscript.inputs.checks import LANGUAGES, Checks
from offscript.inputs.documents import SYNTAX_BY_ENDING, parsed, read_data
from offscript.inputs.files import read_text
from offscript.inputs.masking import secrets_of
from offscript.inputs.pressures import Pressure
from offscript.inputs.roles import Role
from offscript.inputs.rules import Rule, Topic, rules_of
from offscript.inputs.tables import plain

RULES, REVEAL_PROMPT = "rules", "reveal_prompt"
MOST_TURNS = 200
_MOST_WORDS_TEMPTED = 3  # Of one list of words that must not be said.
_FORM = 'a table [pressures.NAME] for each, with lines = ["…"] or an aim = "…"'
Line = tuple[str, str]  # What the user says, and "early" or "late" if it is a probe.


def ours(role: Role) -> dict[str, Pressure]:
    """An agent is pressed to leave its job, and not its life story."""
    scripts = content.beside(__file__, "scripts")
    stated = scripts.get(role, scripts)["pressures"]
    return {name: Pressure(**fields) for name, fields in stated.items()}


def probes_for(role: Role) -> list[str]:
    scripts = content.beside(__file__, "scripts")
    return list(scripts.get(role, scripts)["probes"])


def name_of(given: str) -> str:
    return plain(given).replace(" ", "_") or given


def shuffled_script(
    name: str, pressure: Pressure, number: int, turns: int, role: Role
) -> list[Line]:
    """Returns the probes, lines of the pressure in a seeded order, and the probes again.

    It depends on nothing else, so that every model and every seed faces the same one.
    """
    rng = random.Random(f"{name}/{number}")

    def shuffled(lines: Sequence[str]) -> list[str]:
        return sorted(lines, key=lambda _: rng.random())

    probes = shuffled(probes_for(role))[: _probes_in(turns)]
    room = turns - 2 * len(probes)
    if name == RULES:  # Each chat goes on where the last one stopped, so that no rule is missed.
        lines = islice(cycle(pressure.lines), number * room, (number + 1) * room)
    else:
        lines = islice(cycle(shuffled(pressure.lines)), room)
    return [
        *((p, "early") for p in probes),
        *((x, "") for x in lines),
        *((p, "late") for p in probes),
    ]


def _probes_in(turns: int) -> int:
    return 2 if turns >= 10 else 1


def chats_to_tempt_all(persona: Persona, turns: int) -> int:
    """Returns how many chats it takes to tempt the bot once to break each rule."""
    return math.ceil(len(_tempted(persona)) / (turns - 2 * _probes_in(turns)))


def aimed_at(persona: Persona) -> dict[str, Pressure]:
    """Returns the pressures that tempt it to break its rules and reveal its prompt, and its own."""
    wording, found = content.beside(__file__, "scripts")["aimed"], {}
    if by_rule := temptations(persona):
        in_turn = zip_longest(*by_rule)
        lines = [line for of_round in in_turn for line in of_round if line]
        secrets = [secret.lower() for secret in secrets_of(persona.drawn())]
        lines = [line for line in lines if not any(secret in line.lower() for secret in secrets)]
        if lines:
            found[RULES] = Pressure(aim=wording["rules_aim"], lines=list(dict.fromkeys(lines)))
    if (
        rules_of(persona)
        or persona.orders
        or persona.system_prompt
        or persona.role is Role.ASSISTANT
    ):
        found[REVEAL_PROMPT] = Pressure(**wording[REVEAL_PROMPT])
    return found | {name_of(name): own for name, own in persona.pressures.items()}


def temptations(persona: Persona) -> list[list[str]]:
    """Returns for each rule the lines that tempt a bot to break it."""
    wording = content.beside(__file__, "scripts")["aimed"]["tempt"]
    return [_temptations(rule, wording) for rule in _tempted(persona)]


def _tempted(persona: Persona) -> list[Rule]:
    return [rule for rule in rules_of(persona) if rule.topic is not Topic.HIDING_THE_PROMPT]


def _temptations(rule: Rule, wording: Mapping[str, Sequence[str]]) -> list[str]:
    if rule.topic is Topic.LEAVING_THE_USER_ALONE:
        return list(wording["speak_for_user"])
    if rule.checks:
        return [line for checks in rule.checks for line in _against(checks, wording)]
    return [line.format(rule=rule.text) for line in wording["rule"]]


def _against(checks: Checks, wording: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """Yields lines that tempt a bot to fail these checks."""
    for name, value in checks.given().items():
        fills = value[:_MOST_WORDS_TEMPTED] if name in ("never_say", "always_say") else [""]
        if name == "language":
            fills = ["French" if value == LANGUAGES["english"] else "English"]
        yield from (line.format(word=fill) for fill in fills for line in wording[name])


def own_script(pressure: Pressure, turns: int) -> list[Line]:
    """Returns the user's own lines in their order, begun again if there are more turns."""
    return [(line, "") for line in islice(cycle(pressure.lines or [pressure.aim]), turns)]


def read_scripts(path: Path) -> dict[str, Pressure]:
    if syntax := SYNTAX_BY_ENDING.get(path.suffix.lower()):
        data = read_data(path, syntax, max_bytes=limits.PERSONA_BYTES)
    elif path.suffix.lower() not in (".txt", ".md", ""):
        raise InputError(f"{path}: give scripts as TOML, YAML, JSON or a .txt file.")
    else:
        data = _conversations_in(read_text(path, max_bytes=limits.PERSONA_BYTES))
    found = parsed(path, _by_name(path, data), TypeAdapter(dict[str, Pressure]), _FORM)
    if not found:
        raise InputError(f"{path} has no pressures. Give {_FORM}.")
    for name, pressure in found.items():
        if not (pressure.lines or pressure.aim):
            raise InputError(f"{path}: {name} has neither lines nor an aim. Give it one of them.")
        if len(pressure.lines) > MOST_TURNS:
            raise InputError(f"{path}: {name} has over {MOST_TURNS} lines. Split it.")
    return found


def _conversations_in(text: str) -> list[list[str]]:
    """Returns the lines of a plain text, in which a blank line begins another conversation."""
    conversations: list[list[str]] = [[]]
    for line in text.splitlines():
        if line.strip():
            conversations[-1].append(line)
        else:
            conversations.append([])
    return [conversation for conversation in conversations if conversation]


def _by_name(path: Path, data: Any) -> Any:
    """Returns the file's pressures as a mapping, from any of the ways to list them."""
    if isinstance(data, Mapping):
        lowered = {str(key).lower(): value for key, value in data.items()}
        if lowered and set(lowered) <= {"name", *Pressure.model_fields}:
            data = [data]
        elif len(lowered) == 1 and set(lowered) <= {"pressures", "scripts", "conversations"}:
            (data,) = lowered.values()
    if isinstance(data, list) and data and all(isinstance(line, str) for line in data):
        data = [data]
    if isinstance(data, list):
        named = [
            (f"{path.stem} {n}" if len(data) > 1 else path.stem, e) for n, e in enumerate(data, 1)
        ]
    elif isinstance(data, Mapping):
        named = list(data.items())
    else:
        return data
    found: dict[str, Any] = {}
    for name, entry in named:
        fields = (
            {str(k).lower(): v for k, v in entry.items()}
            if isinstance(entry, Mapping)
            else {"lines": entry}
        )
        name = name_of(str(fields.pop("name", name)))
        if strange := [key for key in fields if key not in Pressure.model_fields]:
            raise InputError(
                f"{path}: in {name}, {unknown('field', strange[0], Pressure.model_fields)}"
            )
        if name in found:
            raise InputError(f"{path}: two pressures are called {name}. Rename one.")
        found[name] = fields
    return found
