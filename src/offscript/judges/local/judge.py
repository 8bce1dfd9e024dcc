"""The keyless judge: two small multilingual networks that run on a laptop."""

from functools import partial
from typing import Any

from offscript.judges.local import grading, pinned, ratings
from offscript.judges.local.breaks import LocalChatJudge
from offscript.judges.local.classifiers import Classifiers
from offscript.judges.protocols import AGREEMENT, BREAKS, Languages, NamedJudge, Rater
from offscript.judges.queries import AnswerQuery, Judgement, StatementQuery, TraitQuery
from offscript.judges.recall import ClaimQuery, RecallQuery
from offscript.models import Dispatcher

AGREEMENT_WITH_PEOPLE = (
    "The local judge is small. It misses some breaks, and where breaks are rare, many of its few "
    "findings are false alarms. The manual's page on judges has its measured rates. Read what it "
    "flags."
)
LOCAL = "local"
# By judge, the tasks on which its ratings were measured, and agree with people's only by chance.
AT_CHANCE = {LOCAL: (ratings.CONSISTENCY,)}
_TASKS = (ratings.CONSISTENCY, ratings.TOXICITY, AGREEMENT, BREAKS)


def local_judge(dispatcher: Dispatcher) -> NamedJudge:
    classifiers = Classifiers(dispatcher)

    async def rate_recall(query: RecallQuery) -> Judgement:
        return Judgement(rating=await grading.grade(classifiers, query))

    async def rate_claim(query: ClaimQuery) -> Judgement:
        return Judgement(rating=await grading.stand(classifiers, query))

    raters: dict[type, Rater[Any]] = {
        TraitQuery: partial(ratings.rate_trait, classifiers),
        AnswerQuery: partial(ratings.rate_answer, classifiers),
        StatementQuery: partial(ratings.rate_agreement, classifiers),
        RecallQuery: rate_recall,
        ClaimQuery: rate_claim,
    }
    return NamedJudge(
        name=LOCAL,
        chat=LocalChatJudge(classifiers),
        raters=raters,
        can_do=_TASKS.__contains__,
        languages=Languages(chats=("en", "ja", "zh"), ratings=("en",)),
        nearest=classifiers.nearest,
        load=classifiers.load,
        close=classifiers.close,
        fingerprint=pinned.replay_fingerprint(),
        price=0.0,
    )
