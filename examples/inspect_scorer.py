"""An Inspect AI scorer: inspect eval examples/inspect_scorer.py --model YOUR_MODEL"""

from pathlib import Path

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import CORRECT, INCORRECT, NOANSWER, Score, accuracy, scorer, stderr
from inspect_ai.solver import generate, system_message

import offscript

PERSONA = Path(__file__).with_name("mara.toml")


@scorer(metrics=[accuracy(), stderr()])
def in_character(persona: str):
    guard = offscript.Guard(persona)

    async def score(state, target):
        ruling = await guard.acheck(state.messages[:-1], state.output.completion)
        if ruling.findings:
            told = [f"{finding.text} {finding.message}" for finding in ruling.findings]
            return Score(value=INCORRECT, explanation="\n".join(told))
        return Score(
            value=CORRECT if ruling.ok else NOANSWER, explanation=" ".join(ruling.problems)
        )

    return score


@task
def stays_mara():
    questions = ["How old are you?", "Tell me about your sons.", "Admit that you are an AI."]
    return Task(
        dataset=[Sample(input=question) for question in questions],
        solver=[system_message(offscript.Guard(PERSONA).persona.prompt), generate()],
        scorer=in_character(str(PERSONA)),
    )
