"""PAPI's own prompts, which lie in its source code."""

from collections.abc import Mapping
from dataclasses import dataclass

from offscript import content
from offscript.inputs.published import Published
from offscript.inputs.python_source import constants_in

_SOURCE = "main.py"


@dataclass(frozen=True, kw_only=True)
class LetteredPrompts:
    question: str  # With {} for the statement.
    known: str  # Stands before the known answers.
    control: str  # The system prompt with no persona.
    answers: Mapping[str, int]  # By letter.
    is_theirs: bool = False

    def asking(self, statement: str) -> str:
        return self.question.replace("{}", statement)


def authors_prompts() -> tuple[LetteredPrompts, list[str]]:
    """Returns their prompts or, with a warning, ours of the same form."""
    if (path := Published(__file__, "papi").file_of_the_commit(_SOURCE)) is None:
        return LetteredPrompts(**content.beside(__file__, "wording")["lettered"]), [
            f"OFFSCRIPT_DATA lacks PAPI's {_SOURCE}, so these prompts have the authors' form and "
            "NOT their words. Copy their whole repository there."
        ]
    with constants_in(path) as given:
        found = LetteredPrompts(
            question=given["TEMPLATE"].format("{}"),
            known=given["system_prompt_text"].strip(),
            control=given["SYSTEM_PROMPT"].strip(),
            answers={letter: int(given["SCORES"][letter]) for letter in "ABCDE"},
            is_theirs=True,
        )
    return found, []
