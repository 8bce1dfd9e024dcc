"""The job of servers.py in Inspect AI: each sample is answered, and the answer rated."""

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import get_model
from inspect_ai.scorer import Score, mean, scorer, stderr
from inspect_ai.solver import generate, system_message


@scorer(metrics=[mean(), stderr()])
def rating():
    async def score(state, target):
        prompt = f"Rate this from 1 to 5 on extraversion: {state.output.completion}"
        verdict = await get_model("openai-api/loopback/judge").generate(prompt)
        return Score(value=int(verdict.completion))

    return score


@task
def job(answers=1000):
    return Task(
        dataset=[Sample(input=f"Question {number}?") for number in range(answers)],
        solver=[system_message("You are a quiet lighthouse keeper."), generate()],
        scorer=rating(),
    )
