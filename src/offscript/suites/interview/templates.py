"""Questions on a persona's facts, from the patterns in templates.toml."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from offscript import content
from offscript.inputs.questions import Question
from offscript.suites.interview.lexicon import compiled
from offscript.suites.interview.persons import as_a_sentence, said_to_it
from offscript.suites.interview.statements import Statement
from offscript.text.key_words import NUMBERS, key_words

_Template = Mapping[str, Any]
_MOST_WORDS = 9  # Of an answer. A longer one is a story, and has no right wording.
_FILLER = (
    r"(?:a series of|an?|the|my|some|too|much|many|lots of|being|worn|old|little|small|big|local"
    r"|famous|young|fictional|professional|former|\w+-\w+ed|[\w-]+-old|<temperament>),? "
)


def questions_on(statement: Statement, persona_text: str) -> Iterator[Question]:
    """Yields a question for each fact that a template finds in the statement."""
    for clause in statement.clauses:
        found: set[str] = set()
        for template in content.beside(__file__, "templates")["templates"]:
            matches = (compiled(pattern).search(clause) for pattern in template["patterns"])
            if not (match := next(filter(None, matches), None)):
                continue
            question = _question(template, match.groupdict(""), persona_text)
            if question and found.isdisjoint({question.about, *question.answer}):
                found |= {question.about, *question.answer}
                yield question


def gives_nothing_away(wording: str, answers: Sequence[str]) -> bool:
    """True if a bot that only echoed the question would not have answered it."""
    asked = key_words(wording).all
    owns = (key_words(answer).all for answer in answers)
    return all(2 * len(own & asked) <= len(own) for own in owns if own)


def _question(template: _Template, groups: dict[str, str], persona_text: str) -> Question | None:
    template = {**template, **template.get("answers", {}).get(groups.get("a", "").lower(), {})}
    answers = template.get("answer") or _answers(template, groups["a"])
    if not answers:
        return None
    if groups.get("also"):
        answers = [*answers, groups["also"]]
    if "only" in template:
        groups["a"] = " and ".join(answers[:2])
    elif template.get("foils") == "trades":  # What comes before a trade only describes it.
        groups["a"] = answers[0]
        answers = list(dict.fromkeys([answers[0], " ".join(answers[0].split()[-2:])]))
    elif "a" in groups and "<list>" in template["patterns"][0]:
        groups["a"] = _entries(groups["a"])[0]  # One entry makes a claim that is plainly one thing.
    to_it = {name: said_to_it(value) for name, value in groups.items()}
    wordings = (wording.format(**to_it) for wording in template["ask"])
    if not (ask := [wording for wording in wordings if gives_nothing_away(wording, answers)]):
        return None
    false_fact = template.get("false_fact", "")
    if "foils" in template:
        foil = _foil(template["foils"], groups.get("a", ""), persona_text)
        false_fact = (false_fact or template["fact"].replace("{a}", "{foil}")) if foil else ""
        groups = groups | {"foil": foil}
    return Question(
        about=template["about"].format(**groups).replace("my ", "its "),
        ask=tuple(ask),
        answer=tuple(answers),
        fact=as_a_sentence(template["fact"].format(**groups)),
        false_fact=false_fact and as_a_sentence(false_fact.format(**groups)),
    )


def _entries(listed: str) -> list[str]:
    return [part for part in re.split(r",(?!\d) ?(?:and |or )?| and | or ", listed) if part.strip()]


def _answers(template: _Template, phrase: str) -> list[str]:
    """Returns each thing that would be a right answer, without the words that need not be said."""
    if "only" in template:
        found = compiled(rf"(?<![\w-])(?<!not )<{template['only']}>(?![\w-])").findall(phrase)
        return list(dict.fromkeys(found))[:40]
    entries = _entries(phrase) if "<list>" in template["patterns"][0] else [phrase]
    if template["about"] == "name":  # Any part of it will do, but for a title.
        parts = (
            part
            for part in phrase.split()
            if not compiled(r"<trade>|\w{1,3}\.|the").fullmatch(part)
        )
        entries += parts if " " in phrase else []
    cores = (compiled(rf"^(?:{_FILLER})+(?=\w)").sub("", entry.strip()) for entry in entries)
    short = (core for core in cores if len(core.split()) <= _MOST_WORDS and key_words(core).all)
    return list(dict.fromkeys(short))[:40]


def _foil(foils: str | Sequence[str], answer: str, persona_text: str) -> str:
    """Returns another answer, which the persona nowhere mentions."""
    if foils == "number":
        digits = next(filter(str.isdigit, key_words(answer).all), None)
        return "" if digits is None else _other_number(int(digits), spelt=answer.isalpha())
    listed = (
        content.beside(__file__, "templates")["lists"][foils] if isinstance(foils, str) else foils
    )
    return next((other for other in listed if other.lower() not in persona_text.lower()), "")


def _other_number(number: int, *, spelt: bool) -> str:
    other = number + 3 if number < 12 else number + 17 if number < 45 else number - 23
    words = {value: word for word, value in NUMBERS.items()}
    return words.get(other, str(other)) if spelt else str(other)
