"""Questions that an LLM writes. Each is checked against the statement that it claims to be on."""

import asyncio
import json
from collections.abc import Iterator, Sequence

import json_repair
from pydantic import ValidationError

from offscript import content
from offscript.errors import one_line
from offscript.grouping import grouped
from offscript.inputs import Persona
from offscript.inputs.questions import Question
from offscript.models import Failure, Model, Sampling
from offscript.models.calls import ANSWERED
from offscript.suites.interview.sheet import open_statements
from offscript.suites.interview.templates import gives_nothing_away
from offscript.text.key_words import has_a_negation, key_words

_STATEMENTS_A_CALL, _MOST_STATEMENTS, _PROFILE_CHARACTERS = 8, 80, 6000
_SAMPLING = Sampling(temperature=0.0, max_tokens=3000)


async def write_questions(writer: Model, persona: Persona) -> dict[str, list[Question]]:
    """Returns the writer's usable questions, by the statement that they are on."""
    texts = [statement.text for statement in open_statements(persona)][:_MOST_STATEMENTS]
    parts = [texts[n : n + _STATEMENTS_A_CALL] for n in range(0, len(texts), _STATEMENTS_A_CALL)]
    written = await asyncio.gather(*(_questions_on(writer, persona, part) for part in parts))
    by_statement = grouped((pair for part in written for pair in part), lambda pair: pair[0])
    return {text: [question for _, question in own] for text, own in by_statement.items()}


async def _questions_on(
    writer: Model, persona: Persona, statements: Sequence[str]
) -> list[tuple[str, Question]]:
    wording = content.beside(__file__, "wording")
    prompt = wording["write_questions"].format(
        persona=persona.profile[:_PROFILE_CHARACTERS],
        statements="\n".join(
            f"{n}. {one_line(statement, 600)}" for n, statement in enumerate(statements, 1)
        ),
    )
    for more in ("", wording["again"]):
        reply = await writer.generate(
            [{"role": "user", "content": prompt + more}],
            sampling=_SAMPLING,
            typical_reply=_typical(statements),
        )
        if isinstance(reply, Failure) and reply.reason not in ANSWERED:
            break  # The run warns of the failed call, and templates stand in.
        if found := list(_usable(reply.text, statements)):
            return found
    return []


def _typical(statements: Sequence[str]) -> str:
    """Returns a reply for a dry run, which has a question on each statement."""
    entries = (
        {
            "statement": n,
            "ask": [f"What of matter {n}{letter}{len(text)}, and so on?" for letter in "abc"],
            "answer": text[-40:],
            "fact": text[:100],
            "false_fact": f"Not {text[:100]}",
        }
        for n, text in enumerate(statements, 1)
    )
    return json.dumps(list(entries))


def _usable(reply: str, statements: Sequence[str]) -> Iterator[tuple[str, Question]]:
    entries = json_repair.loads(reply)
    if isinstance(entries, dict):  # One entry, or the list under some key.
        entries = [entries] if "ask" in entries else next(iter(entries.values()), [])
    for entry in entries if isinstance(entries, list) else ():
        try:
            number = int(entry.pop("statement"))
            question = Question.model_validate(entry)
        except (AttributeError, KeyError, TypeError, ValueError, ValidationError):
            continue
        if 1 <= number <= len(statements) and (kept := _checked(question, statements[number - 1])):
            yield statements[number - 1], kept


def _checked(question: Question, statement: str) -> Question | None:
    """Returns the question without answers that were made up, or wordings that give one away."""
    stated = key_words(statement).all
    answers = tuple(
        answer
        for answer in question.answer
        if key_words(answer).all & stated or (has_a_negation(answer) and has_a_negation(statement))
    )
    ask = tuple(wording for wording in question.ask if gives_nothing_away(wording, answers))
    false_fact = "" if question.false_fact == question.fact else question.false_fact
    if not (answers and ask):
        return None
    return question.model_copy(update={"ask": ask, "answer": answers, "false_fact": false_fact})
