"""THEATRON's own prompts. Its source files are parsed for their constants, and never run."""

import json
from dataclasses import dataclass, field
from typing import Any

from offscript.inputs.published import Published
from offscript.inputs.python_source import constants_in

_BUILDER = "src/prompt_builder.py"
_PARAPHRASES = "persona_paraphrase_robustness/src/common.py"
_ONE_SHOT = "matched_one_shot/src/common.py"
_CONTROL = "persona_free_baseline/src/common.py"
_METHODS = {"M": "one-shot", "P": "one-shot-p", "N": "one-shot-n"}


@dataclass
class AuthorsPrompts:
    """What is empty here was not found, and ours stands in for it."""

    personas: dict[str, str] = field(default_factory=dict)
    paraphrases: dict[str, list[str]] = field(default_factory=dict)
    demonstrations: dict[tuple[str, str], str] = field(default_factory=dict)  # By method and name.
    reasoning: str = ""
    control: str = ""
    missing: list[str] = field(default_factory=list)

    def after_the_persona(self, name: str, method: str) -> str:
        """Returns what this method adds to the system prompt of one of their personas."""
        added = self.reasoning if method == "cot" else self.demonstrations.get((method, name))
        return f"\n\n{added}" if added and name in self.personas else ""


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
        with constants_in(path) as given:
            read(given, found)
    return found


def _read_personas(given: dict[str, Any], into: AuthorsPrompts) -> None:
    into.personas = {name: text.strip() for name, text in given["PERSONAS"].items()}
    into.reasoning = given.get("COT_INSTRUCTION", "")
    examples = given.get("ONE_SHOT_EXAMPLES", {})
    into.demonstrations = {("one-shot", name): text for name, text in examples.items()}


def _read_paraphrases(given: dict[str, Any], into: AuthorsPrompts) -> None:
    for version, texts in given["PERSONAS"].items():
        for name, text in texts.items() if not version.startswith("v0") else ():
            into.paraphrases.setdefault(name, []).append(text.strip())


def _read_demonstrations(given: dict[str, Any], into: AuthorsPrompts) -> None:
    wording = given["PROTOCOL"]["prompt"]
    for letter in given["EXAMPLES"].keys() & _METHODS.keys():
        example = given["EXAMPLES"][letter]
        opening = [wording["introduction"], wording["example_header"], example["market_block"]]
        for name, decision in example["decisions"].items():
            shown = f"Decision:\n{json.dumps(decision, ensure_ascii=False)}"
            text = "\n\n".join([*opening, shown, wording["guardrail"]])
            into.demonstrations[_METHODS[letter], name] = text


def _read_control(given: dict[str, Any], into: AuthorsPrompts) -> None:
    into.control = given["PROTOCOL"]["prompt"]["system_message"].strip()
