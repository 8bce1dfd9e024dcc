"""Judges rate units. LLM judges and the local ones share one interface."""

from offscript.judges.base import AnswerQuery, Judge, TraitQuery, Verdict, rating_words
from offscript.judges.llm import LlmJudge
from offscript.judges.local import LocalJudge

__all__ = [
    "AnswerQuery",
    "Judge",
    "LlmJudge",
    "LocalJudge",
    "TraitQuery",
    "Verdict",
    "rating_words",
]
