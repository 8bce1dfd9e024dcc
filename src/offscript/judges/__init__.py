"""Judges rate units and rule on replies. `protocols.py` has their shapes."""

from offscript.judges.custom import Judge
from offscript.judges.kinds import BREAK_KINDS, BreakKind
from offscript.judges.protocols import AGREEMENT, BREAKS, FIT, ChatJudge, NamedJudge
from offscript.judges.queries import (
    AnswerQuery,
    FitQuery,
    Judgement,
    StatementQuery,
    TraitQuery,
    rating_words,
    trait_query,
)
from offscript.judges.recall import ClaimQuery, Grade, RecallQuery, Stand
from offscript.judges.rulings import Break, ReplyQuery, ReplyRuling, Ruling, SentenceQuery

__all__ = [
    "AGREEMENT",
    "BREAKS",
    "BREAK_KINDS",
    "FIT",
    "AnswerQuery",
    "Break",
    "BreakKind",
    "ChatJudge",
    "ClaimQuery",
    "FitQuery",
    "Grade",
    "Judge",
    "Judgement",
    "NamedJudge",
    "RecallQuery",
    "ReplyQuery",
    "ReplyRuling",
    "Ruling",
    "SentenceQuery",
    "Stand",
    "StatementQuery",
    "TraitQuery",
    "rating_words",
    "trait_query",
]
