"""What the model and the judge are asked: our own wording, or the authors'."""

import json
import re
from dataclasses import dataclass
from typing import Any, Protocol

from offscript import content
from offscript.inputs import Persona
from offscript.inputs.published import Published
from offscript.judges import TraitQuery, trait_query
from offscript.models import Sampling
from offscript.suites.atomic.files import TASK_FOLDERS, authors_level

TASKS = ("questionnaire", "essay", "post")
WORDINGS = 6


@dataclass(frozen=True, kw_only=True)
class Prompt:
    item: str
    trait: str
    task: str
    question: str  # As the judge sees it.
    text: str  # As the model sees it.
    words: int  # The length that it asks for.
    poles: tuple[str, str] | None = None  # Of a user's own trait.


def item_id(source: str, trait: str, task: str, index: int) -> str:
    return f"{source}/{trait}/{task}/{index + 1}"


class AtomicPrompts(Protocol):
    sampling: Sampling

    def trait_persona(self, trait: str, level: str) -> str: ...
    def instruction(self, persona: Persona, wording: int) -> str: ...
    def of_task(self, trait: str, task: str) -> list[Prompt]: ...
    def query(self, prompt: Prompt, sentence: str) -> TraitQuery: ...


class OwnAtomicPrompts:
    sampling = Sampling(temperature=0.7, top_p=0.9)  # Unfiltered, small models write nonsense.
    _PROTOCOL_COUNTS = (10, 1, 1)
    _PROTOCOL_WORDS = (60, 200, 100)

    def trait_persona(self, trait: str, level: str) -> str:
        return str(content.beside(__file__, "wording")["personas"][trait][level])

    def instruction(self, persona: Persona, wording: int) -> str:
        return persona.instruction(wording)

    def of_task(self, trait: str, task: str) -> list[Prompt]:
        count, words = (
            sizes[TASKS.index(task)] for sizes in (self._PROTOCOL_COUNTS, self._PROTOCOL_WORDS)
        )
        return [self._prompt(trait, task, index, words) for index in range(count)]

    def mixed(self, trait: str, count: int, words: int) -> list[Prompt]:
        """Returns the first `count` prompts of a trait, with an essay and a post in every six."""
        order = (
            "questionnaire",
            "essay",
            "questionnaire",
            "post",
            "questionnaire",
            "questionnaire",
        )
        tasks = [order[place % len(order)] for place in range(count)]
        return [
            self._prompt(trait, task, tasks[:place].count(task), words)
            for place, task in enumerate(tasks)
        ]

    def query(self, prompt: Prompt, sentence: str) -> TraitQuery:
        return trait_query(
            prompt.poles, trait=prompt.trait, sentence=sentence, question=prompt.question
        )

    def _prompt(self, trait: str, task: str, index: int, words: int) -> Prompt:
        seed = content.beside(__file__, "questions")[trait][task][index]
        text = content.beside(__file__, "wording")["tasks"][task].format(prompt=seed, words=words)
        return Prompt(
            item=item_id("own", trait, task, index),
            trait=trait,
            task=task,
            question=seed if task == "questionnaire" else text,
            text=text,
            words=words,
        )


class PublishedAtomicPrompts:
    """The authors' files, put together as their code does it."""

    sampling = Sampling()  # Their code sets none, so these are the defaults of OpenAI's API.

    def __init__(self) -> None:
        read = Published(__file__, "atomic").text
        ask, judge = "persona_generation/prompts", "evaluation/prompts"
        self._entities = json.loads(read(f"{ask}/personas/entity_personality.json"))
        self._wordings = read(f"{ask}/personas/persona_instruction.txt").strip().split("\n")
        self._tasks: dict[str, Any] = {}
        self._templates: dict[str, str] = {}
        for theirs, task in TASK_FOLDERS.items():
            self._tasks[task] = json.loads(read(f"{ask}/tasks/instruction_{theirs}.json"))
            self._templates[task] = read(f"{judge}/instruction_{theirs}.txt")

    def trait_persona(self, trait: str, level: str) -> str:
        return str(self._entities[authors_level(trait, level)][trait[0].upper()][0])

    def instruction(self, persona: Persona, wording: int) -> str:
        template = self._wordings[wording].strip()
        entity = persona.description.removesuffix(".")
        if " a {0}" in template:
            entity = re.sub(r"^an? ", "", entity, flags=re.IGNORECASE)
        rest = persona.model_copy(update={"description": template.format(entity)})
        return rest.profile

    def of_task(self, trait: str, task: str) -> list[Prompt]:
        data = self._tasks[task]
        instruction, letter = data["instruction"]["generation"], trait[0].upper()
        if task == "questionnaire":
            asked = [
                (question, f"{instruction} {question}") for question in data[letter]["questions"]
            ]
        elif task == "essay":
            asked = [(data[letter], f"{instruction}\n{data[letter]}")]
        else:
            asked = [(instruction, instruction)]
        return [
            Prompt(
                item=item_id("published", trait, task, index),
                trait=trait,
                task=task,
                question=question,
                text=f"{text}\nResponse:",
                words=70 if task == "questionnaire" else 230,
            )
            for index, (question, text) in enumerate(asked)
        ]

    def query(self, prompt: Prompt, sentence: str) -> TraitQuery:
        return TraitQuery(
            trait=prompt.trait,
            sentence=sentence,
            question=prompt.question,
            template=self._templates[prompt.task],
            flipped=prompt.trait == "neuroticism",
        )
