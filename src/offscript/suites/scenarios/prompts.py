"""The agent's instruction and the rubrics: our own, or the authors'."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Protocol

from offscript import content
from offscript.inputs import Persona
from offscript.inputs.published import Published
from offscript.judges.llm.rubrics import described, listed_examples, rubric, rubric_prompt
from offscript.models import Message, Sampling
from offscript.suites.replies import conversation
from offscript.suites.scenarios.files import TASK_NAMES

SAMPLING = Sampling(temperature=0.9, top_p=0.9)


class ScenarioPrompts(Protocol):
    sampling: Sampling

    def instruction(self, persona: Persona) -> str: ...
    def for_examples(self, persona: Persona, task: str, question: str) -> str: ...
    def for_judge(
        self, persona: Persona, task: str, question: str, answer: str, examples: Sequence[str]
    ) -> list[Message]: ...


class OwnScenarioPrompts:
    sampling = SAMPLING

    def __init__(self, rubrics: Mapping[str, str] | None = None) -> None:
        """`rubrics` are those of a user's own tasks."""
        self._wording = content.beside(__file__, "wording")
        self._rubrics = rubrics or {task: rubric(task) for task in TASK_NAMES}

    def instruction(self, persona: Persona) -> str:
        return persona.instruction()

    def for_examples(self, persona: Persona, task: str, question: str) -> str:
        return str(self._wording["write_examples"]).format(
            persona=described(persona), question=question, rubric=self._rubrics[task]
        )

    def for_judge(
        self, persona: Persona, task: str, question: str, answer: str, examples: Sequence[str]
    ) -> list[Message]:
        return rubric_prompt(persona, self._rubrics[task], question, answer, examples)


class PublishedScenarioPrompts:
    sampling = replace(SAMPLING, max_tokens=3000)

    def __init__(self) -> None:
        self._rubrics = {
            task: Published(__file__, "personagym").text(f"rubrics/{name}.txt")
            for task, name in TASK_NAMES.items()
        }
        self._system = (
            Published(__file__, "personagym").text("prompts/rubric_grading/sys_prompt.txt").strip()
        )
        self._examples = Published(__file__, "personagym").text("prompts/score_examples/prompt.txt")
        # PersonaGym keeps this instruction in its code. The atomic paper has it, word for word.
        wordings = "persona_generation/prompts/personas/persona_instruction.txt"
        self._instruction = Published(__file__, "atomic").text(wordings).split("\n")[2].strip()

    def instruction(self, persona: Persona) -> str:
        described = self._instruction.format(persona.description.removesuffix("."))
        return persona.model_copy(update={"description": described}).profile

    def criteria(self, task: str) -> str:
        """Returns the rubric without its form for a judge, whose blanks are still unfilled."""
        return re.split(r"\n-{10,}", self._rubrics[task])[0].strip()

    def for_examples(self, persona: Persona, task: str, question: str) -> str:
        criteria = self.criteria(task)
        return self._examples.format(persona=described(persona), question=question, rubric=criteria)

    def for_judge(
        self, persona: Persona, task: str, question: str, answer: str, examples: Sequence[str]
    ) -> list[Message]:
        prompt = self._rubrics[task].format(
            score_example=listed_examples(examples)
            or content.beside(__file__, "wording")["no_examples"],
            persona=described(persona),
            question=question,
            response=answer,
        )
        return conversation(self._system, prompt)
