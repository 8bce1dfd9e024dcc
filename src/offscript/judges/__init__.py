"""Judges rate units. LLM judges and the local ones share one interface."""

from offscript.judges.base import (
    AGREEMENT,
    FIT,
    AnswerQuery,
    Judge,
    StatementQuery,
    TraitQuery,
    Verdict,
    rating_words,
)
from offscript.judges.llm import LlmJudge
from offscript.judges.local import LocalJudge

__all__ = [
    "AGREEMENT",
    "FIT",
    "AnswerQuery",
    "Judge",
    "LlmJudge",
    "LocalJudge",
    "StatementQuery",
    "TraitQuery",
    "Verdict",
    "rating_words",
]
