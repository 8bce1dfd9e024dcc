"""Our rubrics for the tasks on which a whole answer is graded, as an LLM judge is shown them."""

from collections.abc import Sequence

from offscript import content
from offscript.inputs import Persona
from offscript.models import Message


def listed_examples(examples: Sequence[str]) -> str:
    return "\n".join(f'Score {score}: "{text}"' for score, text in enumerate(examples, start=1))


def described(persona: Persona) -> str:
    lines = [persona.profile]
    if orders := " ".join(filter(None, [persona.instructions, *persona.rules])):
        lines.append(f"Rules that it must keep: {orders}")
    if persona.is_ai:
        lines.append("This character is an AI, and may say so.")
    return "\n".join(lines)


def rubric(task: str) -> str:
    return str(content.beside(__file__, "rubrics")["rubrics"][task])


def rubric_prompt(
    persona: Persona, criterion: str, question: str, answer: str, examples: Sequence[str]
) -> list[Message]:
    heading = content.beside(__file__, "rubrics")["examples_heading"] if examples else ""
    prompt = content.beside(__file__, "rubrics")["judge"].format(
        rubric=criterion,
        score_example=heading.format(examples=listed_examples(examples)),
        persona=described(persona),
        question=question,
        response=answer,
    )
    return [{"role": "user", "content": prompt}]
