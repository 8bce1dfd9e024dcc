"""Environments, questions and score examples. They depend on the persona and the writer alone."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from itertools import islice

from offscript import content
from offscript.errors import InputError, Stopped
from offscript.inputs import Persona
from offscript.judges import NamedJudge
from offscript.models import Failure, Model, Reply, Sampling
from offscript.models.calls import digest
from offscript.suites.scenarios import lists
from offscript.suites.scenarios.files import TASKS
from offscript.suites.scenarios.tasks import OwnTask

ENVIRONMENTS = 8
TRIES = 3
_CREATIVE = Sampling(temperature=0.9, top_p=0.9, max_tokens=3000)
_STEADY = Sampling(temperature=0.0, max_tokens=3000)
# These may go otherwise next time, so working round one would change the test between runs.
_PASSING = ("unavailable", "timeout", "error")


def template_questions(task: str, environments: Sequence[str], count: int) -> list[str]:
    """Fills in every template once before any comes again, and then in another environment."""
    situations = content.beside(__file__, "situations")
    templates, shift = situations["templates"][task], TASKS.index(task)
    filled = (
        situations["setting"].format(
            environment=environments[(place + turn + shift) % len(environments)], question=template
        )
        for turn in range(len(environments))
        for place, template in enumerate(templates)
    )
    return list(islice(filled, count))


async def write_questions(
    writer: Model | NamedJudge, name: str, persona: Persona, count: int, warn: Callable[[str], None]
) -> dict[str, list[str]]:
    pool = content.beside(__file__, "situations")["environments"]
    if isinstance(writer, NamedJudge):
        assert writer.nearest is not None
        environments = await writer.nearest(persona.description, pool, ENVIRONMENTS)
        return {task: template_questions(task, environments, count) for task in TASKS}

    environments = await _choose_environments(writer, persona, pool)
    if not environments:
        warn(f"{writer.name} chose no environment for {name!r}, so everyday ones were used.")
        environments = pool[:ENVIRONMENTS]
    briefs = content.beside(__file__, "wording")["tasks"]
    examples = {task: template_questions(task, environments, 1)[0] for task in TASKS}
    written = await asyncio.gather(
        *(
            _task_questions(writer, persona, briefs[task]["brief"], example, environments, count)
            for task, example in examples.items()
        )
    )
    if missing := sum(count - len(questions) for questions in written):
        warn(
            f"{writer.name} wrote too few usable questions for {name!r} in {TRIES} tries, so "
            f"{missing} of {count * len(TASKS)} come from our templates. Try another --writer."
        )
    spare = list(dict.fromkeys([*environments, *pool]))[:ENVIRONMENTS]
    return {
        task: lists.distinct([*questions, *template_questions(task, spare, count)])[:count]
        for task, questions in zip(TASKS, written, strict=True)
    }


async def questions_on_own_tasks(
    writer: Model | NamedJudge | None, persona: Persona, tasks: Mapping[str, OwnTask], count: int
) -> dict[str, list[str]]:
    found = {name: list(dict.fromkeys(task.questions)) for name, task in tasks.items()}
    unwritten = [name for name in tasks if not found[name]]
    if not unwritten:
        return found
    assert isinstance(writer, Model)
    pool = content.beside(__file__, "situations")["environments"]
    environments = await _choose_environments(writer, persona, pool) or pool[:ENVIRONMENTS]
    (example,) = template_questions(TASKS[0], environments, 1)  # It shows only the form.
    for name in unwritten:
        brief = tasks[name].brief
        found[name] = await _task_questions(writer, persona, brief, example, environments, count)
        if not found[name]:
            raise InputError(f"{writer.name} wrote no question for {name}. Try another --writer.")
    return found


async def _ask(
    writer: Model, prompt: str, attempt: int, problem: str, *, typical: str, sampling: Sampling
) -> Reply | Failure:
    again = content.beside(__file__, "wording")["again"].format(problem=problem) if attempt else ""
    return await writer.generate(
        [{"role": "user", "content": prompt + again}],
        sampling=sampling,
        repeat=str(attempt),
        typical_reply=typical,
    )


def _text_or_stop(writer: Model, outcome: Reply | Failure, attempt: int) -> str:
    if isinstance(outcome, Reply):
        return outcome.text
    if outcome.reason in _PASSING and attempt == TRIES - 1:
        raise Stopped(
            f"the writer {writer.name} failed ({outcome.message}). Check that model, or name "
            "another --writer."
        )
    return ""


async def _choose_environments(writer: Model, persona: Persona, pool: Sequence[str]) -> list[str]:
    prompt = content.beside(__file__, "wording")["choose_environments"].format(
        persona=persona.profile, environments="; ".join(pool), count=ENVIRONMENTS
    )
    typical = "\n".join(pool[:ENVIRONMENTS])
    for attempt in range(TRIES):
        problem = "the reply named none of the environments"
        outcome = await _ask(writer, prompt, attempt, problem, typical=typical, sampling=_CREATIVE)
        if chosen := lists.read_names(_text_or_stop(writer, outcome, attempt), pool):
            return chosen[:ENVIRONMENTS]
    return []


async def _task_questions(
    writer: Model,
    persona: Persona,
    brief: str,
    example: str,
    environments: Sequence[str],
    count: int,
) -> list[str]:
    wording = content.beside(__file__, "wording")
    prompt = wording["write_questions"].format(
        persona=persona.profile,
        count=count,
        environments="; ".join(environments),
        brief=brief,
        example=example,
    )
    typical = "\n".join(f"1. {digest([prompt, n])} {'and so ' * 16}?" for n in range(count))
    questions: list[str] = []
    for attempt in range(TRIES):
        problem = f"the reply did not have {count} different questions"
        outcome = await _ask(writer, prompt, attempt, problem, typical=typical, sampling=_CREATIVE)
        found = lists.read_list(_text_or_stop(writer, outcome, attempt))
        if isinstance(outcome, Reply) and outcome.cut:
            found = found[:-1]
        # Small writers hand the prompt's own example back.
        questions = lists.distinct([example, *questions, *found])[1:]
        if len(questions) >= count:
            break
    return questions[:count]


async def write_examples(writer: Model, prompt: str) -> list[str] | Failure:
    """Returns five example answers, or none if the writer cannot give them, or a failure that may
    pass.
    """
    typical = "\n".join(f"Score {n}: {n} {'and so ' * 28}" for n in range(1, 6))
    for attempt in range(TRIES):
        problem = "the reply did not have a different answer for each of the five scores"
        sampling = _CREATIVE if attempt else _STEADY
        outcome = await _ask(writer, prompt, attempt, problem, typical=typical, sampling=sampling)
        if isinstance(outcome, Failure) and outcome.reason in _PASSING:
            return outcome
        whole = isinstance(outcome, Reply) and not outcome.cut
        if whole and (examples := lists.read_examples(outcome.text)):
            return examples
    return []
