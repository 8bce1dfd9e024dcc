"""What the networks are shown. Training and judging both come through here."""

import re
from enum import StrEnum

import regex

# The character's name is swapped for this one, so that the networks can tell it from all others.
OWN_NAME = "Zeph"
_CONTEXT_WORDS = 14
_SHORT_ANSWER_WORDS = 7
# Where a script has no spaces, two letters count as a word.
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]{1,2}|\p{Thai}{1,4}|[^\s\p{Han}]+")


class Source(StrEnum):
    """Where the statement comes from that a reply is held against."""

    PERSONA = "persona"
    SELF = "self"
    USER = "user"
    CLAIM = "claim"  # An interviewer's claim about the character.


def tidied(text: str) -> str:
    """Returns the text on one line, without the spaces that some corpora put before marks."""
    text = " ".join(text.replace("’", "'").split())
    return re.sub(r" (?=[.,!?;:]+(?: |$))", "", text)


def end_of(turn: str) -> str:
    """Returns the last words of a turn, which are what a reply most often answers."""
    turn = tidied(turn[-400:])
    starts = [word.start() for word in _WORD.finditer(turn)]
    return turn[starts[-_CONTEXT_WORDS] :] if len(starts) > _CONTEXT_WORDS else turn


def is_short(sentence: str) -> bool:
    return len(_WORD.findall(sentence)) <= _SHORT_ANSWER_WORDS


def with_question(sentence: str, asked: str) -> str:
    """Returns a short answer, such as "Two.", behind the question that gives it its sense."""
    sentence = tidied(sentence)
    return f"({end_of(asked)}) {sentence}" if asked and is_short(sentence) else sentence


def pair_of(source: Source, statement: str, sentence: str, asked: str = "") -> tuple[str, str]:
    """Returns the premise and the hypothesis."""
    statement = tidied(statement)
    if source is Source.CLAIM:  # Here the answer is the evidence, and the claim is in question.
        return f"({end_of(asked)}) {tidied(sentence)}" if asked else tidied(sentence), statement
    said = with_question(sentence, asked)
    if source is Source.USER:
        return f'You told me: "{statement}"', said
    if source is Source.PERSONA:  # A card's line often has no subject.
        return f"About {OWN_NAME}: {statement}", f"{OWN_NAME}: {said}"
    return statement, said


def context_of(role: str, asked: str) -> str:
    """Returns what the encoder reads before a sentence."""
    return f"{role}: {end_of(asked)}".strip()
