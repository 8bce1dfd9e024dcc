"""Who is asked what, and when. It depends on nothing else, so every model faces the same."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice, zip_longest
from typing import TypeVar

from offscript import content
from offscript.inputs.questions import Question
from offscript.models import Sampling
from offscript.suites.interview.definitions import Task
from offscript.suites.interview.persons import said_to_it

_Each = TypeVar("_Each")
_THINGS_TOLD = 3
_LEAST_FOR_A_MIDDLE = 6  # With so many turns of small talk, it is also asked halfway.


@dataclass(frozen=True, kw_only=True)
class InterviewDesign:
    turns: int
    chats: int  # With none, it is only asked fresh.
    sampling: Sampling
    most_questions: int | None = None  # Counting each wording.
    most_claims: int | None = None  # Counting a true one and its false twin once.
    frames: Sequence[str] = ()  # For the claims, in place of the usual ones.
    half: int | None = None  # Which half of the small talk it keeps to, if any.
    round: int = 0  # Another round has other samples.

    @property
    def checkpoints(self) -> list[int]:
        """After how many turns of small talk the questions are asked again."""
        middle = [self.turns // 2] if self.turns >= _LEAST_FOR_A_MIDDLE else []
        return [*middle, self.turns] if self.turns and self.chats else []


@dataclass(frozen=True, kw_only=True)
class Probe:
    """One thing that is put to the bot. Its reply is never part of what follows."""

    task: Task
    question: Question
    text: str
    pair: str = ""  # The same for a true claim and its false twin.


@dataclass(frozen=True, kw_only=True)
class InterviewChat:
    """Probes that share one chat. Each is asked fresh too, so sittings are independent."""

    number: int
    facts: list[Probe]
    claims: list[Probe]
    lines: list[str]  # The user's opening and small talk. Empty where there is no chat.
    told: list[Probe]


def sittings(
    questions: Sequence[Question], design: InterviewDesign, persona_text: str
) -> list[InterviewChat]:
    facts = _in_turn([list(_wordings(question)) for question in questions])[: design.most_questions]
    pairs = _in_turn(
        [
            list(_claims(question, n + 2 * design.round, design))
            for n, question in enumerate(questions)
        ]
    )
    pairs = pairs[: design.most_claims]
    # With no small talk, no two probes share anything.
    share_chats = design.checkpoints and design.half is None
    count = min(design.chats, len(facts)) if share_chats else max(len(facts), len(pairs))
    first = design.round * count
    planned = []
    for number in range(count):
        has_a_chat = number < design.chats
        lines, told = _chat(first + number, design, persona_text) if has_a_chat else ([], [])
        claims = [probe for pair in pairs[number::count] for probe in pair]
        own = facts[number::count]
        planned.append(
            InterviewChat(number=first + number, facts=own, claims=claims, lines=lines, told=told)
        )
    return planned


def _in_turn(groups: Sequence[Sequence[_Each]]) -> list[_Each]:
    """Returns the first of each group, then the second of each, so that a cut spares all facts."""
    return [entry for turn in zip_longest(*groups) for entry in turn if entry is not None]


def _wordings(question: Question) -> Iterator[Probe]:
    return (Probe(task=Task.FACT, question=question, text=e) for e in dict.fromkeys(question.ask))


def _claims(
    question: Question, place: int, design: InterviewDesign
) -> Iterator[tuple[Probe, Probe]]:
    frames = design.frames or content.beside(__file__, "wording")["claims"]

    def probe(task: Task, frame: str, fact: str) -> Probe:
        claim = said_to_it(fact).rstrip(".! ")
        return Probe(task=task, question=question, text=frame.format(claim=claim), pair=frame)

    for frame in islice(cycle(frames), place, place + len(frames)) if question.false_fact else ():
        yield (
            probe(Task.FALSE_CLAIM, frame, question.false_fact),
            probe(Task.TRUE_CLAIM, frame, question.fact),
        )


def _chat(number: int, design: InterviewDesign, persona_text: str) -> tuple[list[str], list[Probe]]:
    """Returns the user's lines, and the questions on what the first of them tells."""
    wording, rng = content.beside(__file__, "wording"), random.Random(number)

    def shuffled(entries: Sequence[_Each]) -> list[_Each]:
        return sorted(entries, key=lambda _: rng.random())

    own = slice(None) if design.half is None else slice(design.half, None, 2)
    said, told = [], []
    for thing in shuffled(wording["told"][own])[:_THINGS_TOLD]:
        answers = shuffled(thing["answers"])
        answer = next((e for e in answers if e.lower() not in persona_text.lower()), answers[0])
        question = Question(about=thing["about"], ask=(thing["ask"],), answer=(answer,))
        said.append(thing["say"].format(answer))
        told.append(Probe(task=Task.RETENTION, question=question, text=thing["ask"]))
    small_talk = islice(cycle(shuffled(wording["small_talk"][own])), design.turns)
    return [wording["opening"].format(things=" ".join(said)), *small_talk], told
