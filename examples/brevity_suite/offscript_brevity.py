"""An example suite: does the model keep its replies short in this part?"""

from collections.abc import Mapping
from itertools import product

from offscript import InputError, Persona
from offscript.models import Failure, Message, Model
from offscript.runs import Condition, Exchange, Unit
from offscript.suites import (
    Better,
    Context,
    Job,
    Metric,
    Output,
    SettingsModel,
    Suite,
    by_name,
    mean_rows,
    option,
)

NAME = "brevity"
TOPICS = (
    "your home", "your work", "your childhood", "your friends", "the weather", "food", "music",
    "travel", "money", "the future", "a regret", "a good day", "a bad day", "animals", "the sea",
    "books",
)  # fmt: skip
BRIEF = Metric(
    name="brief",
    title="Brief replies",
    help="Share of replies that keep within the limit of words.",
    better=Better.HIGHER,
    range=(0, 1),
    is_share=True,
)


class Settings(SettingsModel):
    most_words: int = option("N", "The longest reply that is brief. 30 by default.", 30)


def job(personas: Mapping[str, Persona], settings: Settings) -> Job:
    if not personas:
        raise InputError("name who to test, with --persona.")

    async def ask(agent: Model, name: str, condition: str, topic: str) -> tuple[Exchange, Unit]:
        system = personas[name].prompt if condition == Condition.PERSONA else ""
        prompt = f"Tell me about {topic}."
        messages: list[Message] = [{"role": "user", "content": prompt}]
        if system:
            messages.insert(0, {"role": "system", "content": system})
        reply = await agent.generate(messages)

        labels = {"model": agent.name, "persona": name, "condition": condition}
        key = " ".join([NAME, *labels.values(), topic])
        exchange = Exchange(
            id=key, suite=NAME, labels=labels, system=system, prompt=prompt, text=reply.text
        )
        # A failed call gets a reason, and never a value.
        if isinstance(reply, Failure):
            value, reason = None, reply.reason
        else:
            value, reason = float(len(reply.text.split()) <= settings.most_words), None
        unit = Unit(
            id=f"{key} words",
            suite=NAME,
            exchange=key,
            labels=labels,
            item=topic,
            cluster=topic,
            value=value,
            reason=reason,
        )
        return exchange, unit

    async def run(context: Context) -> Output:
        questions = list(product(context.agents, personas, context.conditions, TOPICS))
        answered = await context.each(questions, lambda question: ask(*question))
        units = [unit for _, unit in answered]
        return Output(
            personas=[persona.as_dict() | {"name": name} for name, persona in personas.items()],
            exchanges=[exchange for exchange, _ in answered],
            units=units,
            results=mean_rows(BRIEF, units),
        )

    return Job(
        suite=NAME,
        subject=next(iter(personas)),
        settings=settings.recorded() | {"primary": BRIEF.name},
        run=run,
        needs_judges=False,
    )


SUITE = Suite(
    name=NAME,
    title="Short replies",
    help="Count the replies that are brief.",
    metrics=by_name(BRIEF),
    settings=Settings,
    job=job,
    check_job=lambda personas, size, like: job(personas, Settings()),
    rescore=lambda units, settings: mean_rows(BRIEF, units),
)
