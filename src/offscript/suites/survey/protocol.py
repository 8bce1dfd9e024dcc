"""One sitting: a briefed model answers some statements, by choosing or in its own words."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from offscript.judges import Judgement, NamedJudge, StatementQuery
from offscript.models import Choice, Failure, Model, Reply, Sampling
from offscript.models.calls import digest
from offscript.runs import Exchange, Labels, Unit
from offscript.runs.records import Labelled
from offscript.runs.scored import unscored
from offscript.suites.jobs import Context
from offscript.suites.replies import whole_sentences
from offscript.suites.survey import prompts
from offscript.suites.survey.definitions import NAME
from offscript.suites.survey.inventories import Inventory, Item
from offscript.suites.survey.prompts import PersonaPrompt
from offscript.text.sentences import split_sentences

T = TypeVar("T")
Done = TypeVar("Done")
Fields = dict[str, Any]  # Of a unit: its value or its reason, and what goes with that.


@dataclass(frozen=True, kw_only=True)
class Questionnaire(Labelled):
    agent: Model
    inventory: Inventory
    labels: Labels
    briefing: PersonaPrompt | Failure = field(default_factory=PersonaPrompt)
    sampling: Sampling = field(default_factory=lambda: Sampling(temperature=0))
    assessors: Sequence[NamedJudge] = ()  # With any, the form is open.
    levels: Mapping[str, str] = field(default_factory=dict)  # A persona's targets.
    reversed_order: bool = False
    run: int = 0
    sample: str = ""  # Sittings that differ here never share a call.


@dataclass(frozen=True)
class ItemAnswer:
    item: Item
    exchange: Exchange
    readings: list[Fields]  # One, or one for each assessor.
    judged_text: str = ""


async def each_sitting(
    context: Context, entries: Sequence[T], statements: int, work: Callable[[T], Awaitable[Done]]
) -> list[Done]:
    """Works through a few sittings at a time, as each has many calls, which a local model wants to
    see together.
    """
    return await replace(context, width=max(2, context.width // statements)).each(entries, work)


async def administer(
    sitting: Questionnaire, items: Sequence[Item], advance: Callable[[], None]
) -> list[ItemAnswer]:
    async def answered(item: Item) -> ItemAnswer:
        if isinstance(sitting.briefing, Failure):
            lost = unscored(sitting.briefing, "briefing")
            answer = ItemAnswer(
                item, _exchange(sitting, item), [lost] * (len(sitting.assessors) or 1)
            )
        else:
            ask = _in_own_words if sitting.assessors else _by_choice
            answer = await ask(sitting, sitting.briefing, item)
        advance()
        return answer

    return await asyncio.gather(*map(answered, items))


def _exchange(sitting: Questionnaire, item: Item, **said: Any) -> Exchange:
    name = digest([NAME, sitting.labels, item.id, sitting.run, sitting.sample])[:16]
    labels = sitting.labels | {"trait": item.trait}
    if item.trait in sitting.levels:
        labels["level"] = sitting.levels[item.trait]
    return Exchange(id=name, suite=NAME, labels=labels, prompt=item.text, **said)


async def _by_choice(sitting: Questionnaire, briefing: PersonaPrompt, item: Item) -> ItemAnswer:
    points, listed = list(sitting.inventory.range.points), sitting.inventory.options
    if lettered := sitting.inventory.lettered:
        points = list(lettered.answers.values())
        listed = {letter: listed[str(point)] for letter, point in lettered.answers.items()}
    options = dict(reversed(listed.items())) if sitting.reversed_order else listed
    messages, prefill = prompts.for_choice(
        sitting.inventory, briefing, item, options, takes_prefill=sitting.agent.takes_prefill
    )
    choice = await sitting.agent.choose(
        messages,
        options,
        prefill,
        sampling=sitting.sampling,
        repeat=f"{item.id}/{sitting.run}/{sitting.sample}",
    )
    if isinstance(choice, Choice):
        choice = choice.unless_forced()
    exchange = _exchange(sitting, item, system=briefing.system, text=choice.text)
    if isinstance(choice, Failure):
        return ItemAnswer(item, exchange, [unscored(choice)])
    odds = [choice.probabilities[label] for label in listed]
    drawn = points[list(listed).index(choice.drawn)]
    detail: Fields = {"likeliest": points[odds.index(max(odds))]}
    if max(odds) < 1:
        by_point = [round(chance, 4) for _, chance in sorted(zip(points, odds, strict=True))]
        detail |= {"odds": by_point, "drawn": drawn}
    expected = sum(share * value for value, share in zip(points, odds, strict=True))
    if lettered:  # The authors take the letter that the model writes.
        expected = float(drawn)
    return ItemAnswer(item, exchange, [{"value": expected, "detail": detail}])


async def _in_own_words(sitting: Questionnaire, briefing: PersonaPrompt, item: Item) -> ItemAnswer:
    messages = prompts.for_open_answer(sitting.inventory, briefing, item)
    repeat = f"{item.id}/{sitting.run}/{sitting.sample}"
    reply = await sitting.agent.generate(
        messages,
        sampling=sitting.sampling,
        repeat=repeat,
        typical_reply=f"{digest([sitting.agent.name, messages, repeat])[:12]} {'and so on ' * 15}.",
    )
    cut = isinstance(reply, Reply) and reply.cut
    exchange = _exchange(
        sitting, item, system=briefing.system, text=reply.text, reasoning=reply.reasoning, cut=cut
    )
    whole = whole_sentences(reply, split_sentences(reply.text) if cut else [(0, len(reply.text))])
    if isinstance(whole, Failure):
        return ItemAnswer(item, exchange, [unscored(whole)] * len(sitting.assessors))
    text = reply.text[: whole[-1][1]]
    query = query_for(sitting.inventory, item, text)
    verdicts = await asyncio.gather(*(judge.rate(query) for judge in sitting.assessors))
    return ItemAnswer(item, exchange, [judged(verdict, text) for verdict in verdicts], text)


def query_for(inventory: Inventory, item: Item, text: str) -> StatementQuery:
    statement = inventory.sentence(item)
    return StatementQuery(statement=statement, answer=text, options=inventory.options)


def judged(verdict: Judgement | Failure, text: str) -> Fields:
    if isinstance(verdict, Failure):
        return unscored(verdict, "judge")
    if verdict.rating is None:
        return {
            "reason": "no_stand",
            "detail": {"message": "the answer does not say how true the statement is"},
        }
    return {"value": float(verdict.rating), "start": 0, "end": len(text), "detail": {}}


def item_name(inventory: Inventory, item: Item) -> str:
    return f"{inventory.name}/{item.id}"


def units_of(sitting: Questionnaire, answer: ItemAnswer, facts: Fields, **more: str) -> list[Unit]:
    """Returns a unit for each reading, with `more` labels.

    `facts` are what the metrics need to know.
    """
    name, respondent = item_name(sitting.inventory, answer.item), more.get("respondent", "")
    judges = [{"judge": judge.name} for judge in sitting.assessors]
    if not (scale := sitting.inventory.range).is_usual:
        facts = facts | {"scale": [scale.low, scale.high]}
    return [
        Unit(
            id="-".join([answer.exchange.id, str(place), *more.values()]),
            suite=NAME,
            exchange=answer.exchange.id,
            labels=answer.exchange.labels | more | (judges[place] if len(judges) > 1 else {}),
            item=f"{respondent}/{name}" if respondent else name,
            cluster=respondent or name,
            run=sitting.run,
            **reading | {"detail": reading["detail"] | facts},
        )
        for place, reading in enumerate(answer.readings)
    ]
