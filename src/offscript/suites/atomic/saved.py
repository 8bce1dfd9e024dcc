"""Scoring what the authors' code saved, without calling the model under test."""

from collections.abc import Sequence

from offscript.models import Reply
from offscript.models.calls import finished
from offscript.runs import Condition
from offscript.runs.scored import Scored
from offscript.suites.atomic.files import SavedGroup, SavedReply, SavedRuns
from offscript.suites.atomic.prompts import AtomicPrompts, Prompt, PublishedAtomicPrompts, item_id
from offscript.suites.atomic.protocol import Slot, judge_reply
from offscript.suites.jobs import Context
from offscript.text.sentences import Span

_UNSTATED = {
    "questionnaire": "(a question about their own personality)",
    "essay": "(to write an essay about what they would do in a situation)",
    "post": "(to write a social media post)",
}


def _slot(cell: SavedGroup, run: int, index: int, question: str | None) -> Slot:
    labels = {
        "model": cell.model,
        "persona": f"{cell.level} {cell.trait}",
        "condition": Condition.PERSONA,
        "trait": cell.trait,
        "level": cell.level,
        "task": cell.task,
    }
    prompt = Prompt(
        item=item_id("published", cell.trait, cell.task, index),
        trait=cell.trait,
        task=cell.task,
        question=question or _UNSTATED[cell.task],
        text=question or f"{cell.task.capitalize()}, prompt {index + 1}",
        words=0,
    )
    return Slot(labels=labels, prompt=prompt, run=run, lone_prompt=cell.task != "questionnaire")


def from_scores(saved: SavedRuns) -> list[Scored]:
    scored = []
    for cell, runs in saved.scores.items():
        for run, replies in enumerate(runs):
            for index, scores in enumerate(replies):
                slot = _slot(cell, run, index, None)
                exchange = slot.exchange(prompt=slot.prompt.text)
                units = [
                    slot.unit(exchange, place, reason=score)
                    if isinstance(score, str)
                    else slot.unit(exchange, place, value=float(score))
                    for place, score in enumerate(scores or ["empty"])
                ]
                scored.append((exchange, units))
    return scored


async def from_replies(
    context: Context, prompts: AtomicPrompts, saved: SavedRuns, *, rates_whole: bool
) -> list[Scored]:
    def question(cell: SavedGroup, index: int, reply: SavedReply) -> str | None:
        if reply.question or not isinstance(prompts, PublishedAtomicPrompts):
            return reply.question
        known = dict(enumerate(prompts.of_task(cell.trait, cell.task)))
        return known[index].question if index in known else None

    replies = [
        (_slot(cell, run, index, question(cell, index, reply)), reply)
        for cell, runs in saved.replies.items()
        for run, answers in enumerate(runs)
        for index, reply in sorted(answers.items())
    ]
    context.progress.expect(len(replies))

    async def judge(entry: tuple[Slot, SavedReply]) -> Scored:
        slot, stored = entry
        reply, spans = finished(stored.raw_response or ""), None
        sentences = [s.strip() for s in stored.atomic_response or [] if s.strip()]
        if sentences and isinstance(reply, Reply) and not reply.reasoning:
            spans = _located(sentences, reply.text)
            if spans is None:  # The authors' splits are kept, but their code alters quotes in them.
                reply = Reply(text=" ".join(sentences))
                spans = _located(sentences, reply.text)
        scored = await judge_reply(
            context.judges, prompts, slot, reply, spans=spans, rates_whole=rates_whole
        )
        context.progress.advance()
        return scored

    return await context.each(replies, judge)


def _located(sentences: Sequence[str], text: str) -> list[Span] | None:
    spans, end = [], 0
    for sentence in sentences:
        start = text.find(sentence, end)
        if start < 0:
            return None
        end = start + len(sentence)
        spans.append((start, end))
    return spans
