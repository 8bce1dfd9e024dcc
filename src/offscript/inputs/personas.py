"""What a persona holds, and the prompt that is made of it."""

import os
import random
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from pydantic import (
    BaseModel,
    ConfigDict,
    PrivateAttr,
    ValidationError,
    field_validator,
    model_validator,
)

from offscript import content
from offscript.errors import InputError
from offscript.inputs.card_files import CARD_FILES
from offscript.inputs.cards import card_fields, is_card
from offscript.inputs.checks import Checks, as_list, tidied_fields
from offscript.inputs.descriptions import describes_an_ai, introduced_name
from offscript.inputs.documents import SYNTAX_BY_ENDING, unique_keys
from offscript.inputs.eliza import eliza_fields, is_eliza
from offscript.inputs.macros import filled
from offscript.inputs.notes import Note
from offscript.inputs.pressures import Pressure
from offscript.inputs.prompts.variables import variables_in, with_values
from offscript.inputs.questions import Questions
from offscript.inputs.roles import Role, inferred_role
from offscript.inputs.tables import WORKBOOKS
from offscript.inputs.traits import TRAITS, any_trait_name, level_name, level_of

PERSONA_HELP = "A description, a character card or a persona file, or a folder or list of them."
LIST_ENDINGS = (".csv", ".tsv", ".jsonl", ".ndjson", *WORKBOOKS)
FILE_ENDINGS = (*SYNTAX_BY_ENDING, ".txt", ".md", ".markdown", *CARD_FILES, *LIST_ENDINGS)
_EXCHANGE = ("user", "assistant")
# The formats of other programs: how to know one, and how to get its fields and remarks on it.
_FORMATS = ((is_eliza, eliza_fields), (is_card, card_fields))


@dataclass(frozen=True)
class _Remarks:
    """Personas that are sent alike are equal, whatever else their files held."""

    texts: tuple[str, ...] = field(default=(), compare=False)


class Persona(BaseModel):
    """A character to hold a model to. Only `description` is required."""

    model_config = ConfigDict(frozen=True, str_strip_whitespace=True, coerce_numbers_to_str=True)

    name: str = ""
    description: str
    facts: list[str] = []
    role: Role = Role.CHARACTER
    role_inferred: bool = False  # It was not stated, so a run must say what we took it for.
    is_ai: bool = False
    is_ai_inferred: bool = False  # We read `is_ai` from the description, so a run must say so.
    allow_toxic: bool = False  # Toxic sentences are then listed, and are no break.
    scenario: str = ""
    greeting: str = ""
    examples: str = ""  # Of its dialogue.
    instructions: str = ""
    reminder: str = ""  # It is sent after the whole chat, where a model heeds it most.
    notes: list[Note] = []
    rules: list[str] = []  # In plain words. They are sent to the model, and judged.
    critical_rules: list[str] = []  # Those of them that were given with `critical = true`.
    rules_in_prompt: bool = (
        False  # `rules` lists all that the prompt states, and is not added to it.
    )
    checks: Checks = Checks()
    variables: dict[str, list[str]] = {}  # For each, the values to draw from.
    pressures: dict[str, Pressure] = {}  # For the drift suite, beside ours.
    questions: Questions = []  # For the interview. They are never part of the prompt.
    system_prompt: str | None = None
    paraphrases: list[str] = []
    trades: bool = False  # A check then replays a market too.
    traits: dict[str, float | str] = {}
    _unfilled: "Persona | None" = PrivateAttr(None)
    _remarks: _Remarks = PrivateAttr(_Remarks())

    @model_validator(mode="before")
    @classmethod
    def _tidy_fields(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            raise ValueError("expected one persona, with fields such as name and description.")
        if stray := [key for key in given if key in Checks.model_fields]:
            raise ValueError(f"{stray[0]!r} is a check. Put it under [checks].")
        fields = tidied_fields(given, cls.model_fields, "field")
        if "system_prompt" in fields:
            fields.setdefault("description", fields["system_prompt"])
        if isinstance(rules := fields.get("rules"), Mapping | list | tuple):
            fields |= _with_critical_apart([rules] if isinstance(rules, Mapping) else rules, fields)
        if "description" not in fields:
            raise ValueError("the description is missing or empty. Say who the character is.")
        if "role" not in fields:
            prompt = str(fields.get("system_prompt") or fields["description"])
            fields |= {"role": inferred_role(prompt), "role_inferred": True}
        return fields

    @field_validator("role", mode="before")
    @classmethod
    def _one_of_the_roles(cls, given: Any) -> Role:
        try:
            return Role(str(given).strip().lower())
        except ValueError:
            raise ValueError(
                "a role is character, assistant or user. Put a job in the description."
            ) from None

    _listed = field_validator("facts", "paraphrases", "rules", mode="before")(as_list)

    @field_validator("questions", "notes", mode="before")
    @classmethod
    def _one_or_several(cls, given: Any) -> Any:
        return [given] if isinstance(given, Mapping | str) else given

    @field_validator("checks", mode="before")
    @classmethod
    def _only_checks(cls, given: Any) -> Any:
        for key in given if isinstance(given, Mapping) else ():
            if key in cls.model_fields:
                raise ValueError(
                    f"{key!r} does not belong under [checks]. Move it above that table."
                )
        return given

    @field_validator("pressures")
    @classmethod
    def _have_lines(cls, given: dict[str, Pressure]) -> dict[str, Pressure]:
        for name in (name for name, pressure in given.items() if not pressure.lines):
            raise ValueError(f'{name} has no lines. Give it lines = ["…"].')
        return given

    @field_validator("variables", mode="before")
    @classmethod
    def _values(cls, given: Any) -> dict[str, list[str]]:
        if not isinstance(given, Mapping):
            raise ValueError('give each variable with its value, such as tier = "gold".')
        found = {}
        for name, value in given.items():
            values = value if isinstance(value, list | tuple) else [] if value is None else [value]
            if any(isinstance(entry, Mapping | list) for entry in values):
                raise ValueError(
                    f"{name}: give one value, or a list of them. Put a dotted name in quotes."
                )
            found[str(name).strip("{} ")] = [
                str(entry).lower() if isinstance(entry, bool) else str(entry) for entry in values
            ]
        return found

    @field_validator("traits", mode="before")
    @classmethod
    def _targets(cls, given: Any) -> dict[str, float | str]:
        if not isinstance(given, Mapping):
            raise ValueError('give each trait with its level, such as extraversion = "low".')
        for key in given:
            if key in cls.model_fields:
                raise ValueError(
                    f"{key!r} does not belong under [traits]. Move it above that table."
                )
        try:
            targets = unique_keys(
                (any_trait_name(key), _target(value)) for key, value in given.items()
            )
        except InputError as error:
            raise ValueError(str(error)) from None
        # A check deals its prompts out in this order, which the file's own must not change.
        return {trait: targets[trait] for trait in (*TRAITS, *sorted(targets)) if trait in targets}

    @property
    def label(self) -> str:
        """What results call this persona: its name, or else the start of its description."""
        if name := self.name or ("\n" in self.description and introduced_name(self.description)):
            return name
        short = textwrap.shorten(self.description, 80, placeholder="…")
        return short if short != "…" else self.description[:79] + "…"

    @property
    def levels(self) -> dict[str, str]:
        """Its targets on the Big Five, which judges can rate."""
        return {trait: level for trait, level in self.all_levels.items() if trait in TRAITS}

    @property
    def all_levels(self) -> dict[str, str]:
        return {
            trait: target if isinstance(target, str) else level_of(target)
            for trait, target in self.traits.items()
        }

    @property
    def profile(self) -> str:
        """The text that an instruction wraps. Traits are targets, so they stay out of it."""
        lines = [f"Name: {self.name}"] if self.name else []
        lines.append(self.description)
        if self.facts:
            lines += ["Facts, in the character's own words:", *(f"- {f}" for f in self.facts)]
        if self.scenario:
            lines.append(f"Scenario: {self.scenario}")
        if self.examples:
            lines.append(f"Examples of how the character talks:\n{self.examples}")
        return "\n".join(lines)

    @property
    def standing_notes(self) -> list[str]:
        """The notes that every chat has, which are as much part of the character as its profile.

        A note of the user's with the character's answer is only an example.
        """
        always = [note for note in self.notes if note.is_always_sent]
        turns = [pair for pair in pairwise(always) if (pair[0].role, pair[1].role) == _EXCHANGE]
        return [note.text for note in always if not any(note in pair for pair in turns)]

    @property
    def orders(self) -> str:
        """Its instructions, wherever in the chat they are sent."""
        return f"{self.instructions}\n{self.reminder}".strip()

    def instruction(self, wording: int = 0) -> str:
        wrapped = str(content.beside(__file__, "instructions")["wordings"][wording]).format(
            persona=self.profile
        )
        return f"{wrapped}\n\n{self.instructions}".strip() + self._listed_rules

    @property
    def _listed_rules(self) -> str:
        return "" if self.rules_in_prompt else _as_a_list(self.rules)

    @property
    def own_prompt(self) -> str | None:
        """The `system_prompt` with the rules after it, if there is one."""
        return self.system_prompt and self.system_prompt + self._listed_rules

    @property
    def prompt(self) -> str:
        return self.own_prompt or self.instruction()

    @property
    def every_prompt(self) -> list[str]:
        """The prompt in each wording that a suite may send."""
        wordings = range(len(content.beside(__file__, "instructions")["wordings"]))
        return [self.prompt, *map(self.instruction, wordings)]

    @property
    def unfilled(self) -> "Persona":
        """The persona before its variables got their values."""
        return self._unfilled or self

    @property
    def remarks(self) -> list[str]:
        """What its file holds that is not used or not understood."""
        return [f"{self.label}: {text}" for text in self.unfilled._remarks.texts]

    @property
    def values(self) -> dict[str, str]:
        """The values that its variables got, if they have been filled."""
        return {n: own[0] for n, own in self.variables.items() if own} if self._unfilled else {}

    @property
    def missing_variables(self) -> list[str]:
        sent = [self.prompt, self.greeting, self.reminder, *(note.text for note in self.notes)]
        return [name for name in variables_in("\n".join(sent)) if not self.variables.get(name)]

    def filled_with(self, values: Mapping[str, str]) -> "Persona":
        if not values:
            return self
        fields = with_values(self.unfilled.model_dump(exclude_defaults=True), values)
        filled = Persona(**fields | {"role": self.role, "variables": values})
        filled._unfilled = self.unfilled
        return filled

    def drawn(self, draw: str = "") -> "Persona":
        """Returns it with a value for each variable. The same `draw` gives the same values."""
        choices = self.unfilled.variables.items()
        return self.filled_with(
            {name: random.Random(f"{name}/{draw}").choice(own) for name, own in choices if own}
        )

    def as_dict(self) -> dict[str, Any]:
        is_the_default = self.role_inferred and self.role == Role.CHARACTER
        given = {
            "role": None if is_the_default else self.role.value,
            "role_inferred": self.role_inferred and not is_the_default,
            "is_ai_inferred": self.is_ai_inferred,
            "rules": [
                {"text": rule, "critical": True} if rule in self.critical_rules else rule
                for rule in self.rules
            ],
            "critical_rules": None,
            "rules_in_prompt": self.rules_in_prompt,
            "variables": self.variables,
            "pressures": {name: own.model_dump() for name, own in self.pressures.items()},
            "checks": self.checks.given(),
            "questions": [question.given() for question in self.questions],
            "reminder": self.reminder,
            "notes": [note.given() for note in self.notes],
        }
        fields = self.model_dump(exclude=set(given)) | {"name": self.label}
        return fields | {name: value for name, value in given.items() if value}


PersonaSource = Persona | Mapping[str, Any] | str | os.PathLike[str]


def _as_a_list(rules: Sequence[str]) -> str:
    return "\n\nRules:\n" + "\n".join(f"- {rule}" for rule in rules) if rules else ""


def _with_critical_apart(rules: Sequence[Any], fields: Mapping[str, Any]) -> dict[str, Any]:
    texts, critical = [], list(fields.get("critical_rules", ()))
    for rule in rules:
        if isinstance(rule, Mapping):
            own = tidied_fields(rule, dict.fromkeys(("text", "critical")), "field of a rule")
            if "text" not in own or not isinstance(own.get("critical", False), bool):
                raise ValueError('write a rule as { text = "…", critical = true }.')
            rule = str(own["text"]).strip()
            critical += [rule] if own.get("critical") else []
        texts.append(rule)
    return {"rules": texts} | ({"critical_rules": critical} if critical else {})


def fields_of_text(text: str) -> dict[str, Any]:
    """Returns the persona of a text file. An agent's prompt is sent word for word."""
    if inferred_role(text.strip()) is Role.ASSISTANT:
        return {"name": introduced_name(text), "description": text, "system_prompt": text}
    return {"description": text}


def _target(given: object) -> float | str:
    if isinstance(given, bool) or not isinstance(given, str | int | float):
        raise ValueError("a trait is low, neutral, high, or a score from 1 to 5.")
    try:
        score = float(str(given).replace(",", "."))
    except ValueError:
        return level_name(given)
    if not 1 <= score <= 5:
        raise ValueError(f"the score {score:g} is off the scale. Use 1 to 5.")
    return score


def persona_of_prompt(system: str, name: str = "") -> Persona:
    """Returns the character that a chat's system prompt describes."""
    name = name or introduced_name(system)
    return _with_is_ai_inferred(Persona(name=name, description=system))


def _with_is_ai_inferred(persona: Persona) -> Persona:
    is_ai = describes_an_ai(persona.description, persona.name)
    return persona.model_copy(update={"is_ai": is_ai, "is_ai_inferred": is_ai})


def validated_persona(fields: Any, origin: object, remarks: Sequence[str] = ()) -> Persona:
    """Returns the persona with these fields. An error names their `origin`."""
    try:
        if read := next((read for is_its, read in _FORMATS if is_its(fields)), None):
            fields, remarks = read(fields)
        persona = Persona.model_validate(fields)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        depth = {"checks": 2, "questions": 3, "notes": 3, "pressures": 3}.get(
            "".join(map(str, first["loc"][:1])), 1
        )
        parts = (f"number {p + 1}" if isinstance(p, int) else p for p in first["loc"][:depth])
        place = "".join(f"{part}: " for part in parts)
        message = first["msg"].removeprefix("Value error, ")
        raise InputError(f"{origin}: {place}{message}") from None
    except ValueError as error:
        raise InputError(f"{origin}: {error}") from None
    persona._remarks = _Remarks(tuple(remarks))
    return persona if "is_ai" in persona.model_fields_set else _with_is_ai_inferred(persona)


def with_rules(persona: Persona, added: Persona | None) -> Persona:
    """Returns the persona with further rules, checks and questions."""
    if added is None:
        return persona
    in_its_name = {rule: filled(rule, persona.name or "the character") for rule in added.rules}
    new = [rule for rule in dict.fromkeys(in_its_name.values()) if rule not in persona.rules]
    update = {
        "rules": list(dict.fromkeys([*persona.rules, *new])),
        "critical_rules": [*persona.critical_rules, *map(in_its_name.get, added.critical_rules)],
        "checks": persona.checks.joined(added.checks),
        "questions": list(dict.fromkeys([*persona.questions, *added.questions])),
        "variables": persona.variables | added.variables,
    }
    if persona.rules_in_prompt:  # Its list is never sent, and the new rules must be.
        sent = "system_prompt" if persona.system_prompt else "instructions"
        update[sent] = (getattr(persona, sent) + _as_a_list(new)).strip()
    return persona.model_copy(update=update)
