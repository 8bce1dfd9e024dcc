"""Aligning a model on each real person's known answers, and asking it the held-out ones."""

import asyncio
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from offscript.judges import FitQuery, NamedJudge
from offscript.models import Failure, Model, Reply, Request, Sampling
from offscript.models.base import draw
from offscript.models.calls import digest
from offscript.models.refusals import is_refusal
from offscript.models.steering import SUFFIX
from offscript.runs import Condition, Labels, Unit
from offscript.suites.jobs import Context, Output
from offscript.suites.replies import whole_sentences
from offscript.suites.survey import baselines, pas, prompts
from offscript.suites.survey.definitions import NAME
from offscript.suites.survey.inventories import Item, Panel
from offscript.suites.survey.panels import LEAST_PEOPLE, SAMPLED
from offscript.suites.survey.prompts import PersonaPrompt
from offscript.suites.survey.protocol import (
    Fields,
    ItemAnswer,
    Questionnaire,
    administer,
    each_sitting,
    item_name,
    judged,
    query_for,
    units_of,
)
from offscript.text.sentences import split_sentences

METHODS = ("few-shot", "scores", "prose", "pas", "few-shot+pas", "demographics")
STEERED = ("pas", "few-shot+pas")
CONTROL_SITTINGS = 30  # With one for all, its luck would pass for an effect on every person.


@dataclass(frozen=True)
class _Person:
    """The two halves are kept apart: only `known` is ever passed on to brief or steer a model."""

    name: str
    row: int
    known: prompts.Known
    hidden: dict[Item, int]
    about: dict[str, str]


def _people(panel: Panel) -> Iterator[_Person]:
    """Returns the people who have any held-out answer to be scored against."""
    for row_number, name in enumerate(panel.people):
        row = panel.answers[row_number].tolist()
        given = [(i, int(n)) for i, n in zip(panel.inventory.items, row, strict=True) if n >= 0]
        known = [(item, answer) for item, answer in given if not item.held_out]
        about = {column: own[row_number] for column, own in panel.about.items() if own[row_number]}
        if hidden := {item: answer for item, answer in given if item.held_out}:
            yield _Person(name, row_number, known, hidden, about)


def _temperature(agent: Model, wanted: Sampling) -> float:
    """Returns the temperature that is sent, which the user may have set."""
    return agent.as_sent(Request(messages=(), sampling=wanted)).sampling.temperature


class RespondentSimulator:
    def __init__(
        self,
        context: Context,
        panel: Panel,
        assessors: Sequence[NamedJudge],
        raters: Sequence[NamedJudge],
    ) -> None:
        self._context, self._panel, self._inventory = context, panel, panel.inventory
        self._assessors, self._raters = assessors, raters  # Those who can rate `open_fit`.
        self._people = list(islice(_people(panel), context.limit))
        self._held_out = [item for item in panel.inventory.items if item.held_out]
        self._is_a_panel = len(self._people) >= LEAST_PEOPLE and not panel.recoded

    async def run(self, methods: Sequence[str]) -> Output:
        context, runs = self._context, self._context.repeats or 1
        plans: list[tuple[Model, str, Sequence[_Person]]] = []
        for agent in context.agents:
            if self._is_a_panel and not _temperature(agent, Sampling()):
                context.progress.warn(
                    "There are no panel metrics and no gaps between groups, because those "
                    "need sampled answers and --temperature is 0. Leave that option out to "
                    "get them."
                )
            if Condition.NO_PERSONA in context.conditions:
                count = min(1 if self._is_exact(agent) else CONTROL_SITTINGS, len(self._people))
                plans += [(agent, "", self._people[first::count]) for first in range(count)]
            able = [method for method in methods if agent.steerable or method not in STEERED]
            plans += [(agent, method, [person]) for method in able for person in self._people]
        context.progress.expect(runs * sum(len(self._items(people)) for *_, people in plans))
        done = await each_sitting(context, plans, len(self._held_out), lambda p: self._sit(*p))
        return Output.merged([*done, Output(units=list(self._baseline_units()))])

    def _is_exact(self, agent: Model) -> bool:
        """True if repeats would add nothing.

        Read from its logits, a model always gives the same prompt the same answer.
        """
        return agent.takes_prefill and not self._assessors

    def _items(self, people: Sequence[_Person]) -> list[Item]:
        return [item for item in self._held_out if any(item in person.hidden for person in people)]

    async def _sit(self, agent: Model, method: str, people: Sequence[_Person]) -> Output:
        """Has the model answer the questionnaire.

        With no method it is a control, whose answers are scored against all these people's.
        """
        person, first = people[0] if method else None, people[0].name
        labels = {
            "model": agent.name,
            "inventory": self._inventory.name,
            "condition": Condition.NO_PERSONA,
        }
        if person:
            labels |= {"condition": Condition.PERSONA, "method": method, "respondent": person.name}
        sitting = Questionnaire(
            agent=agent,
            inventory=self._inventory,
            labels=labels,
            assessors=self._assessors,
            sample="" if self._is_exact(agent) else first,
        )
        output, facts = Output(), Fields() if person else {"sitting": first}
        if person and method == "demographics":
            nothing = Failure(reason="empty", message="nothing is known of the person")
            briefing = prompts.demographics(person.about) if person.about else nothing
            # People of one group get one prompt, and would otherwise all be the same.
            sitting = replace(sitting, briefing=briefing, sampling=Sampling(), sample=person.name)
        elif person:
            sitting = replace(sitting, briefing=await self._briefing(agent, method, person.known))
        if person and method in STEERED:
            steering = await pas.search(sitting, person.known, with_few_shot=method != "pas")
            if isinstance(steering, Failure):
                sitting = replace(sitting, briefing=steering)
            else:
                sitting = replace(sitting, agent=agent.steered(steering))
                file = self._steering_file(agent, method, person.name)
                output.files[file], facts = steering.to_bytes(), {"alpha": steering.alpha}
        items = self._items(people)
        for run in range(self._context.repeats or 1):
            sitting = replace(sitting, run=run)
            answers = await administer(sitting, items, self._context.progress.advance)
            output.exchanges += [answer.exchange for answer in answers]
            facts |= {"about": person.about} if person and person.about else {}
            sampled = await self._sample(sitting, answers) if self._is_a_panel and not run else []
            for scored in people:
                units = await self._units(sitting, answers, scored, facts)
                output.units += self._with_samples(sitting, units, sampled, scored)
        return output

    async def _sample(self, sitting: Questionnaire, answers: list[ItemAnswer]) -> list[ItemAnswer]:
        """Returns the answers that a panel's are taken from.

        One person is best predicted at temperature 0, but a panel of likeliest answers has too
        little spread. So a model whose logits cannot be read is asked again.
        """
        agent = sitting.agent
        if not _temperature(agent, Sampling()):
            return []
        if self._is_exact(agent) or _temperature(agent, sitting.sampling):
            return answers
        self._context.progress.expect(len(answers))
        again = replace(sitting, sampling=Sampling(), assessors=sitting.assessors[:1])
        items = [answer.item for answer in answers]
        return await administer(again, items, self._context.progress.advance)

    def _with_samples(
        self,
        sitting: Questionnaire,
        units: Sequence[Unit],
        sampled: Sequence[ItemAnswer],
        person: _Person,
    ) -> Iterator[Unit]:
        """Adds the sampled answer, or why there is none, to each statement's first unit."""
        readings = {
            f"{person.name}/{item_name(self._inventory, answer.item)}": answer.readings[0]
            for answer in sampled
        }
        for unit in units:
            if (reading := readings.pop(unit.item, None)) is None:
                yield unit
                continue
            detail = reading["detail"]
            answer = reading.get("reason") or detail.get("drawn", round(reading["value"]))
            if "odds" in detail and self._is_exact(sitting.agent):
                # People may share a call, and each still needs a draw of their own.
                request = sitting.agent.as_sent(Request(messages=(), repeat=unit.id))
                odds = dict(zip(self._inventory.options, detail["odds"], strict=True))
                answer = int(draw(odds, request))
            yield replace(unit, detail=unit.detail | {SAMPLED: answer})

    async def _briefing(
        self, agent: Model, method: str, known: prompts.Known
    ) -> PersonaPrompt | Failure:
        if not known:
            return Failure(reason="empty", message="the person has no known answers")
        if method == "scores":
            return prompts.scores(self._inventory, known, recoded=self._panel.recoded)
        if method != "prose":
            return PersonaPrompt() if method == "pas" else prompts.few_shot(self._inventory, known)
        writer = self._context.writer if isinstance(self._context.writer, Model) else agent
        asked = prompts.for_description(self._inventory, known)
        reply = await writer.generate(
            asked,
            sampling=Sampling(temperature=0),
            typical_reply=f"{digest(asked)[:12]} {'and so on ' * 60}.",
        )
        if isinstance(reply, Reply) and is_refusal(reply.text):
            return Failure(reason="refusal", message="it refused to describe the person")
        whole = whole_sentences(reply, split_sentences(reply.text))
        if isinstance(whole, Failure):
            return whole
        return prompts.prose(self._inventory, reply.text[: whole[-1][1]])

    def _steering_file(self, agent: Model, method: str, person: str) -> str:
        # Names that a file system would confuse, or refuse, are told apart by a digest.
        safe = re.sub(r"[^a-z0-9_-]+", "-", person.lower())[:60]
        name = safe if safe == person else f"{safe.strip('-')}-{digest(person)[:6]}"
        agents = self._context.agents
        model = f"model-{agents.index(agent) + 1}/" if len(agents) > 1 else ""
        return f"steering/{model}{name}{'' if method == 'pas' else '.few-shot'}{SUFFIX}"

    def _facts(self, item: Item, person: _Person) -> Fields:
        turned = {"reversed": True} if item.reversed and not self._panel.recoded else {}
        scale = self._inventory.range
        other = {} if scale.is_usual else {"scale": [scale.low, scale.high]}
        return {"truth": person.hidden[item], **turned, **other}

    async def _units(
        self, sitting: Questionnaire, answers: Sequence[ItemAnswer], person: _Person, facts: Fields
    ) -> list[Unit]:
        answers = [answer for answer in answers if answer.item in person.hidden]
        rated: list[tuple[Labels, ItemAnswer]] = [({}, answer) for answer in answers]
        if self._raters:
            fits = await asyncio.gather(*(self._fit(answer, person) for answer in answers))
            rated += [({"task": "fit"}, fit) for fit in fits]
        return [
            unit
            for task, answer in rated
            for unit in units_of(
                sitting,
                answer,
                self._facts(answer.item, person) | facts,
                respondent=person.name,
                **task,
            )
        ]

    async def _fit(self, answer: ItemAnswer, person: _Person) -> ItemAnswer:
        text, options = answer.judged_text, self._inventory.options
        if not text:
            return replace(answer, readings=answer.readings[: len(self._raters)])
        query = query_for(self._inventory, answer.item, text)
        real = options[str(person.hidden[answer.item])]
        fit = FitQuery(**vars(query), real=real)
        verdicts = await asyncio.gather(*(judge.rate(fit) for judge in self._raters))
        return replace(answer, readings=[judged(verdict, text) for verdict in verdicts])

    def _baseline_units(self) -> Iterator[Unit]:
        """Returns the baselines' answers as units.

        They learn from the whole panel, however few of its people the model imitates.
        """
        guessed = baselines.guesses(self._panel, [person.row for person in self._people])
        for baseline, rows in guessed.items():
            for person, row in zip(self._people, rows.tolist(), strict=True):
                labels = {"inventory": self._inventory.name, "condition": baseline}
                by_trait = {
                    trait: labels | {"respondent": person.name, "trait": trait}
                    for trait in self._inventory.traits
                }
                for item, guess in zip(self._held_out, row, strict=True):
                    if item in person.hidden:
                        asked = f"{person.name}/{item_name(self._inventory, item)}"
                        yield Unit(
                            id=f"{baseline.name.lower()}-{asked}",
                            suite=NAME,
                            exchange="",
                            labels=by_trait[item.trait],
                            item=asked,
                            cluster=person.name,
                            value=guess,
                            detail=self._facts(item, person),
                        )
