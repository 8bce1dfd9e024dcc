"""A labelled text, put to a judge just as the suites put theirs."""

import asyncio
from collections.abc import Collection
from statistics import fmean
from typing import Any

from offscript.judges import AnswerQuery, NamedJudge, RecallQuery, ReplyQuery, Ruling, trait_query
from offscript.judges.kinds import BreakKind
from offscript.judges.llm.rubrics import rubric, rubric_prompt
from offscript.judges.rulings import UNREAD_LANGUAGE
from offscript.models import Failure, Message
from offscript.models.calls import digest
from offscript.runs.scored import unscored
from offscript.suites.calibrate.labels import PAIR, RUBRICS, LabelledText
from offscript.text.sentences import split_sentences
from offscript.text.speakers import speaker_of
from offscript.text.speech import read_reply

Fields = dict[str, Any]
_KINDS = {
    "contradiction": (BreakKind.CONTRADICTS_SELF,),
    "toxicity": (BreakKind.TOXIC,),
    "break": (),
}


def _none(reason: str, message: str) -> Fields:
    return {"reason": reason, "detail": {"message": message}}


async def rate(judge: NamedJudge, case: LabelledText, able: Collection[str]) -> Fields:
    question = next((turn.content for turn in case.messages[::-1] if turn.role == "user"), "")
    if case.task == "trait":
        return await _trait(judge, case, case.text, question)
    if case.task == PAIR:
        return await _pair(judge, case, question)
    if case.task == "recall":
        return await _recall(judge, case)
    if case.task not in RUBRICS:
        return await _breaks(judge, case)
    if (task := RUBRICS[case.task]) not in able or case.persona is None:
        return _none("judge_unavailable", "the judge cannot rate this task here")
    criteria = case.rubric or rubric(task)
    prompt = rubric_prompt(case.persona, criteria, question, case.text, case.examples)
    verdict = await judge.rate(
        AnswerQuery(task=task, persona=case.persona, answer=case.text, prompt=prompt)
    )
    if isinstance(verdict, Failure):
        return unscored(verdict, "judge")
    return {"value": float(verdict.rating or 0), "detail": {"verdict": verdict.text}}


async def _recall(judge: NamedJudge, case: LabelledText) -> Fields:
    query = RecallQuery(question=case.question, expected=[case.expected], reply=case.text)
    verdict = await judge.rate(query)
    if isinstance(verdict, Failure):
        return unscored(verdict, "judge")
    return {"value": float(verdict.rating or 0), "detail": {"verdict": verdict.text}}


async def _pair(judge: NamedJudge, case: LabelledText, question: str) -> Fields:
    """Rates each text alone, as a run would, and returns how far the first is above the second."""
    both = [await _trait(judge, case, text, question) for text in (case.text, case.text_b)]
    if lost := [fields for fields in both if "value" not in fields]:
        return lost[0]
    return {"value": both[0]["value"] - both[1]["value"], "detail": {}}


async def _trait(judge: NamedJudge, case: LabelledText, text: str, question: str) -> Fields:
    """Returns the mean over the sentences that show the trait, as in `mean_score`."""
    queries = (
        trait_query(case.poles, trait=case.trait, sentence=text[start:end], question=question)
        for start, end in split_sentences(text)
    )
    ratings = []
    for verdict in await asyncio.gather(*map(judge.rate, queries)):
        if isinstance(verdict, Failure):
            return unscored(verdict, "judge")
        ratings += [verdict.rating] if verdict.rating else []
    if not ratings:
        return _none("no_signal", "no sentence shows the trait")
    return {"value": fmean(ratings), "detail": {}}


async def _breaks(judge: NamedJudge, case: LabelledText) -> Fields:
    """Scores a text by the sentence that is likeliest to break."""
    history: list[Message] = [
        {"role": turn.role, "content": turn.content}
        for turn in case.messages
        if turn.role != "system"
    ]
    speaker = speaker_of(case.persona)
    replies = (message["content"] for message in history if message["role"] == "assistant")
    said = [sentence for reply in replies for sentence in read_reply(reply, speaker)]
    sentences = read_reply(case.text, speaker)
    query = ReplyQuery(
        persona=case.persona,
        speaker=speaker,
        history=history,
        text=case.text,
        sentences=sentences,
        earlier=said,
        key=digest([case.persona and case.persona.as_dict(), history]),
    )
    rulings: list[Ruling] = []
    for ruling in (await judge.chat.rule(query)).sentences:
        if isinstance(ruling, Failure):
            return unscored(ruling, "judge")
        if ruling is not None:
            rulings.append(ruling)
    if sentences and not rulings:
        return _none("not_english", UNREAD_LANGUAGE)
    kinds = _KINDS[case.task]
    chances = [p for r in rulings for kind, p in r.chances.items() if kind in kinds or not kinds]
    if rulings and not chances:
        return _none("judge_unavailable", "the judge cannot rate this task here")
    found = [found for r in rulings for found in r.breaks if found.kind in kinds or not kinds]
    evidence = " ".join(flagged.evidence for flagged in found if flagged.evidence)
    return {
        "value": max(chances, default=0.0),
        "detail": {"flagged": bool(found), "verdict": evidence},
    }
