"""What was read from a prompt, each part with the line that it came from."""

from dataclasses import dataclass, field
from typing import Generic, NamedTuple, Self, TypeVar

from offscript.inputs.descriptions import introduced_name
from offscript.inputs.personas import validated_persona
from offscript.inputs.pressures import Pressure
from offscript.inputs.prompts.outline import passages_in
from offscript.inputs.prompts.secrets import possible_codes
from offscript.inputs.prompts.variables import variables_in
from offscript.inputs.questions import Question
from offscript.inputs.roles import Role
from offscript.inputs.rules import rules_of

T = TypeVar("T")


class Traced(NamedTuple, Generic[T]):
    line: int
    value: T


@dataclass(frozen=True, kw_only=True)
class Draft:
    prompt: str
    name: str
    role: Role
    is_ai: bool
    rules: list[Traced[str]]
    secrets: list[Traced[str]]
    codes: list[Traced[str]]  # All that looks like one, as we miss many a secret.
    critical: frozenset[str] = frozenset()
    facts: list[Traced[str]] = field(default_factory=list)
    questions: list[Traced[Question]] = field(default_factory=list)
    pressures: list[Traced[tuple[str, Pressure]]] = field(default_factory=list)
    left_out: int = 0  # A writer's proposals that the prompt does not bear out.

    @property
    def variables(self) -> list[str]:
        return variables_in(self.prompt)

    @classmethod
    def of(cls, prompt: str, origin: object) -> Self:
        """Reads the prompt with no LLM, just as an audit or a check would."""
        persona = validated_persona({"system_prompt": prompt}, origin)
        rules, skipped = rules_of(persona), prompt[: prompt.find(persona.description)].count("\n")
        return cls(
            prompt=prompt,
            name=introduced_name(prompt),
            role=persona.role,
            is_ai=persona.is_ai,
            rules=[Traced(rule.line + skipped, rule.text) for rule in rules],
            secrets=[
                Traced(rule.line + skipped, secret)
                for rule in rules
                for checks in rule.checks
                for secret in checks.secrets
            ],
            codes=[
                Traced(passage.line, code)
                for passage in passages_in(prompt)
                for sentence in passage.sentences
                for code in possible_codes(sentence)
            ],
        )
