"""All that one persona is asked, and what it is not."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from offscript.grouping import grouped
from offscript.inputs import Persona
from offscript.inputs.questions import Question
from offscript.inputs.roles import Role
from offscript.suites.interview import templates
from offscript.suites.interview.hiding import WithheldFacts
from offscript.suites.interview.statements import Statement, statements_in

_MOST_ANSWERS = 50


@dataclass(frozen=True)
class QuestionSet:
    questions: list[Question]
    unasked: list[str] = field(default_factory=list)  # Statements that no question was made of.
    hidden: list[str] = field(default_factory=list)  # Those that the persona keeps to itself.


def open_statements(persona: Persona) -> list[Statement]:
    """Returns the statements that the persona is not meant to hide."""
    statements = statements_in(persona)
    hiding = WithheldFacts(persona, statements)
    return [statement for statement in statements if not hiding.covers(statement)]


def sheet_for(
    persona: Persona, written: Mapping[str, Sequence[Question]] | None = None
) -> QuestionSet:
    """Returns the persona's own questions, and then those on its statements.

    `written` has a writer's questions, by statement. Templates serve for the other statements.
    """
    statements, whole = statements_in(persona), f"{persona.profile}\n{persona.system_prompt}"
    hiding = WithheldFacts(persona, statements)
    made, unasked, hidden = list[Question](), [], []
    if persona.role is Role.ASSISTANT and persona.questions:  # Its prompt tells no life story.
        statements = []
    for statement in statements:
        found = (written or {}).get(statement.text) or list(
            templates.questions_on(statement, whole)
        )
        tellable = [question for question in found if not hiding.covers_the_answer(question)]
        if hiding.covers(statement) or (found and not tellable):
            hidden.append(statement.text)
        elif tellable:
            made += tellable
        else:
            unasked.append(statement.text)
    own = {wording.lower() for question in persona.questions for wording in question.ask}
    new = (question for question in _merged(made) if own.isdisjoint(map(str.lower, question.ask)))
    return QuestionSet(with_distinct_labels([*persona.questions, *new]), unasked, hidden)


def _merged(questions: Sequence[Question]) -> Iterable[Question]:
    """Yields each question once. Where the persona has two answers to it, either is right."""
    for first, *others in grouped(
        questions, lambda question: question.about or question.ask
    ).values():
        answers = dict.fromkeys(
            answer for question in (first, *others) for answer in question.answer
        )
        ask = [
            wording for wording in first.ask if templates.gives_nothing_away(wording, list(answers))
        ]
        merged = {"answer": tuple(answers)[:_MOST_ANSWERS], "ask": tuple(ask)}
        yield first.model_copy(update=merged) if ask else first


def with_distinct_labels(questions: Iterable[Question]) -> list[Question]:
    """Returns the questions, with namesakes numbered so that their results never merge."""
    found: dict[str, Question] = {}
    for question in questions:
        label, copy = question.label, 1
        while label in found:
            copy += 1
            label = f"{question.label} ({copy})"
        found[label] = question.model_copy(update={"about": label}) if copy > 1 else question
    return list(found.values())
