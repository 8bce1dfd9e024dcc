"""Judges rate units. LLM judges and the local ones share one interface."""

from offscript.judges.base import (
    AGREEMENT,
    BREAK_KINDS,
    BREAKS,
    FIT,
    AnswerQuery,
    Break,
    Judge,
    Ruling,
    SentenceQuery,
    StatementQuery,
    TraitQuery,
    Verdict,
    rating_words,
)
from offscript.judges.llm import LlmJudge
from offscript.judges.local import LocalJudge

__all__ = [
    "AGREEMENT",
    "BREAKS",
    "BREAK_KINDS",
    "FIT",
    "AnswerQuery",
    "Break",
    "Judge",
    "LlmJudge",
    "LocalJudge",
    "Ruling",
    "SentenceQuery",
    "StatementQuery",
    "TraitQuery",
    "Verdict",
    "rating_words",
]
