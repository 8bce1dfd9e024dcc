"""Notes that are sent only when the user brings up one of the character's facts."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from offscript import content
from offscript.inputs.notes import Note
from offscript.inputs.questions import Question
from offscript.text.key_words import key_words
from offscript.text.language import words_in

_MOST_FACTS = 40


def notes_on(facts: Sequence[Question], style: dict[str, Any], name: str) -> tuple[Note, ...]:
    """Returns a note for each fact that has keys. Only the fact is read, and never a question."""
    keyed = ((question.fact, tuple(dict.fromkeys(_keys(question, name)))) for question in facts)
    return tuple(note_on(fact, keys, style, name) for fact, keys in keyed if keys)[:_MOST_FACTS]


def note_on(fact: str, keys: Sequence[str], style: dict[str, Any], name: str) -> Note:
    return Note(
        text=style["text"].format(fact=fact, name=name or "the character"),
        depth=style["depth"],
        role=style["role"],
        keys=tuple(keys),
        also_keys=_wording()["addressing"],  # So the user's talk of themselves sets off none.
        scan_depth=1,
        whole_words=True,
    )


def _wording() -> Any:
    return content.beside(__file__, "catalogue")["notes"]


def _keys(question: Question, name: str) -> Iterator[str]:
    """Yields the last word of each phrase of the fact, both those of its subject and its answer."""
    own_name, words = key_words(name).all, words_in(question.fact)
    answer = key_words(" ".join(question.answer)).all

    def part(word: str) -> str:
        stems = key_words(word).all - own_name
        return "" if not stems else "answer" if stems <= answer else "subject"

    phrases = [(kind, list(same)[-1]) for kind, same in groupby(words, part) if kind]
    for kind, word in phrases:
        if kind == "subject" and words[:2] == (
            "i",
            word,
        ):  # Alone, "live" or "avoid" is too common.
            yield f"you {word}"
            continue
        yield word
        if word.isalpha() and word.isascii() and word.endswith("s"):
            yield word.removesuffix("s")
    if all(kind == "answer" for kind, _ in phrases):  # A false claim shares only its opening.
        for opening, keys in _wording()["openings"].items():
            yield from keys if question.fact.startswith(opening) else ()
