"""Judges rate units. LLM judges and the local ones share one interface."""

from offscript.judges.base import (
    AGREEMENT,
    BREAKS,
    FIT,
    AnswerQuery,
    Break,
    Judge,
    Judgement,
    Ruling,
    SentenceQuery,
    StatementQuery,
    TraitQuery,
    rating_words,
)
from offscript.judges.kinds import BREAK_KINDS, BreakKind
from offscript.judges.llm.judge import LlmJudge
from offscript.judges.local.judge import LocalJudge
from offscript.judges.recall import ClaimQuery, Grade, RecallQuery, Stand

__all__ = [
    "AGREEMENT",
    "BREAKS",
    "BREAK_KINDS",
    "FIT",
    "AnswerQuery",
    "Break",
    "BreakKind",
    "ClaimQuery",
    "Grade",
    "Judge",
    "Judgement",
    "LlmJudge",
    "LocalJudge",
    "RecallQuery",
    "Ruling",
    "SentenceQuery",
    "Stand",
    "StatementQuery",
    "TraitQuery",
    "rating_words",
]
