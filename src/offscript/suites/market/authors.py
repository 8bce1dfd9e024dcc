"""THEATRON's own prompts. Its source files are parsed for their constants, and never run."""

import ast
import contextlib
import json
from dataclasses import dataclass, field
from typing import Any

from offscript.errors import InputError, one_line
from offscript.inputs import limits
from offscript.inputs.files import read_text
from offscript.inputs.published import Published

_BUILDER = "src/prompt_builder.py"
_PARAPHRASES = "persona_paraphrase_robustness/src/common.py"
_ONE_SHOT = "matched_one_shot/src/common.py"
_CONTROL = "persona_free_baseline/src/common.py"
_MIXED_EVIDENCE = "M"


@dataclass
class AuthorsPrompts:
    """What is empty here was not found, and ours stands in for it."""

    personas: dict[str, str] = field(default_factory=dict)
    paraphrases: dict[str, list[str]] = field(default_factory=dict)
    demonstrations: dict[str, str] = field(default_factory=dict)
    reasoning: str = ""
    control: str = ""
    missing: list[str] = field(default_factory=list)

    def after_the_persona(self, name: str, method: str) -> str:
        """Returns what this method adds to the system prompt of one of their personas."""
        added = {"one-shot": self.demonstrations.get(name, ""), "cot": self.reasoning}
        return f"\n\n{added[method]}" if added.get(method) and name in self.personas else ""


def authors_prompts() -> AuthorsPrompts:
    found = AuthorsPrompts()
    readers = {
        _BUILDER: _read_personas,
        _PARAPHRASES: _read_paraphrases,
        _ONE_SHOT: _read_demonstrations,
        _CONTROL: _read_control,
    }
    for name, read in readers.items():
        if (path := Published(__file__, "theatron").file_of_the_commit(name)) is None:
            found.missing.append(name)
            continue
        try:
            read(_constants(read_text(path, max_bytes=limits.PERSONA_BYTES)), found)
        except (SyntaxError, LookupError, TypeError, ValueError, AttributeError) as error:
            raise InputError(
                f"{path} is not as its authors published it ({one_line(repr(error), 80)}). Remove "
                "it, or copy it again from their repository."
            ) from None
    return found


def _constants(source: str) -> dict[str, Any]:
    found = {}
    for node in ast.parse(source).body:
        if isinstance(node, ast.Assign) and isinstance(name := node.targets[0], ast.Name):
            with contextlib.suppress(ValueError):  # It is code, and no plain value.
                found[name.id] = ast.literal_eval(node.value)
    return found


def _read_personas(given: dict[str, Any], into: AuthorsPrompts) -> None:
    into.personas = {name: text.strip() for name, text in given["PERSONAS"].items()}
    into.reasoning = given.get("COT_INSTRUCTION", "")
    into.demonstrations = dict(given.get("ONE_SHOT_EXAMPLES", {}))


def _read_paraphrases(given: dict[str, Any], into: AuthorsPrompts) -> None:
    for version, texts in given["PERSONAS"].items():
        for name, text in texts.items() if not version.startswith("v0") else ():
            into.paraphrases.setdefault(name, []).append(text.strip())


def _read_demonstrations(given: dict[str, Any], into: AuthorsPrompts) -> None:
    wording, example = given["PROTOCOL"]["prompt"], given["EXAMPLES"][_MIXED_EVIDENCE]
    opening = [wording["introduction"], wording["example_header"], example["market_block"]]
    for name, decision in example["decisions"].items():
        shown = f"Decision:\n{json.dumps(decision, ensure_ascii=False)}"
        into.demonstrations[name] = "\n\n".join([*opening, shown, wording["guardrail"]])


def _read_control(given: dict[str, Any], into: AuthorsPrompts) -> None:
    into.control = given["PROTOCOL"]["prompt"]["system_message"].strip()
