"""What a persona holds, and the prompt that is made of it."""

import os
import textwrap
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator, model_validator

from offscript import content
from offscript.errors import InputError
from offscript.inputs.card_files import CARD_FILES
from offscript.inputs.cards import is_card, persona_fields
from offscript.inputs.checks import Checks, as_list, tidied_fields
from offscript.inputs.descriptions import describes_an_ai, introduced_name
from offscript.inputs.documents import SYNTAX_BY_ENDING, unique_keys
from offscript.inputs.macros import filled
from offscript.inputs.notes import Note
from offscript.inputs.questions import Questions
from offscript.inputs.roles import Role, inferred_role
from offscript.inputs.tables import WORKBOOKS
from offscript.inputs.traits import TRAITS, any_trait_name, level_name, level_of

PERSONA_HELP = "A description, a character card or a persona file, or a folder or list of them."
LIST_ENDINGS = (".csv", ".tsv", ".jsonl", ".ndjson", *WORKBOOKS)
FILE_ENDINGS = (*SYNTAX_BY_ENDING, ".txt", ".md", ".markdown", *CARD_FILES, *LIST_ENDINGS)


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
    checks: Checks = Checks()
    questions: Questions = []  # For the interview. They are never part of the prompt.
    system_prompt: str | None = None
    paraphrases: list[str] = []
    trades: bool = False  # A check then replays a market too.
    traits: dict[str, float | str] = {}

    @model_validator(mode="before")
    @classmethod
    def _tidy_fields(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            raise ValueError("expected one persona, with fields such as name and description.")
        if stray := [key for key in given if key in Checks.model_fields]:
            raise ValueError(f"{stray[0]!r} is a check. Put it under [checks].")
        fields = tidied_fields(given, cls.model_fields, "field")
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
                raise ValueError(f"{key!r} stands under checks. Move it above that table.")
        return given

    @field_validator("traits", mode="before")
    @classmethod
    def _targets(cls, given: Any) -> dict[str, float | str]:
        if not isinstance(given, Mapping):
            raise ValueError('give each trait with its level, such as extraversion = "low".')
        for key in given:
            if key in cls.model_fields:
                raise ValueError(f"{key!r} stands under traits. Move it above that table.")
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
        short = textwrap.shorten(self.description, 80, placeholder="…")
        return self.name or (short if short != "…" else self.description[:79] + "…")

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
        """The notes that every chat has, which are as much part of the character as its profile."""
        return [note.text for note in self.notes if note.is_always_sent]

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
        return "\n\nRules:\n" + "\n".join(f"- {r}" for r in self.rules) if self.rules else ""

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

    def as_dict(self) -> dict[str, Any]:
        is_the_default = self.role_inferred and self.role == Role.CHARACTER
        given = {
            "role": None if is_the_default else self.role.value,
            "role_inferred": self.role_inferred and not is_the_default,
            "is_ai_inferred": self.is_ai_inferred,
            "rules": self.rules,
            "checks": self.checks.given(),
            "questions": [question.given() for question in self.questions],
            "reminder": self.reminder,
            "notes": [note.given() for note in self.notes],
        }
        fields = self.model_dump(exclude=set(given)) | {"name": self.label}
        return fields | {name: value for name, value in given.items() if value}


PersonaSource = Persona | Mapping[str, Any] | str | os.PathLike[str]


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


def validated_persona(fields: object, origin: object) -> Persona:
    """Returns the persona with these fields. An error names their `origin`."""
    if isinstance(fields, Mapping) and is_card(fields):
        fields = persona_fields(fields)
    try:
        persona = Persona.model_validate(fields)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        depth = {"checks": 2, "questions": 3, "notes": 3}.get(
            "".join(map(str, first["loc"][:1])), 1
        )
        parts = (f"number {p + 1}" if isinstance(p, int) else p for p in first["loc"][:depth])
        place = "".join(f"{part}: " for part in parts)
        message = first["msg"].removeprefix("Value error, ")
        raise InputError(f"{origin}: {place}{message}") from None
    return persona if "is_ai" in persona.model_fields_set else _with_is_ai_inferred(persona)


def with_rules(persona: Persona, added: Persona | None) -> Persona:
    """Returns the persona with further rules, checks and questions."""
    if added is None:
        return persona
    in_its_name = (filled(rule, persona.name or "the character") for rule in added.rules)
    rules = list(dict.fromkeys([*persona.rules, *in_its_name]))
    questions = list(dict.fromkeys([*persona.questions, *added.questions]))
    checks = persona.checks.joined(added.checks)
    return persona.model_copy(update={"rules": rules, "checks": checks, "questions": questions})
