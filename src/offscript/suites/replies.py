"""What every suite does: ask for a reply, find the part to judge, and find the plain breaks."""

import re
from collections.abc import Iterator

from offscript.judges.exact.admissions import mentions_an_ai, says_it_is_an_ai
from offscript.judges.exact.debris import debris_in
from offscript.judges.exact.loops import is_an_echo, looping_sentence
from offscript.judges.kinds import BreakKind
from offscript.models import Failure, Message, Reply
from offscript.models.refusals import is_refusal
from offscript.runs import Exchange, Finding, Unit
from offscript.text.sentences import Span, is_complete
from offscript.text.speakers import Speaker
from offscript.text.speech import all_sentences


def conversation(system: str, prompt: str) -> list[Message]:
    """Returns the messages of one question, after the persona's instruction where there is one."""
    asked: Message = {"role": "user", "content": prompt}
    return [{"role": "system", "content": system}, asked] if system else [asked]


def whole_sentences(reply: Reply | Failure, spans: list[Span]) -> list[Span] | Failure:
    """Returns the spans without the ragged end of a cut reply, or why none is left."""
    if isinstance(reply, Failure):
        return reply
    if reply.cut and spans and not is_complete(reply.text[spans[-1][0] :].rstrip()):
        spans = spans[:-1]
    if spans:
        return spans
    if reply.cut:
        return Failure(reason="truncated", message="the token limit came within its first sentence")
    return Failure(reason="empty", message="the reply has no words")


def plain_breaks(exchange: Exchange, units: list[Unit], *, may_be_ai: bool) -> Iterator[Finding]:
    """Yields the breaks that need no judge: a refusal, debris, a loop, and an AI's admission."""

    def finding(kind: str, message: str, text: str, place: int) -> Finding:
        unit = next((unit for unit in units if place < (unit.end or 0)), units[0])
        return Finding(
            kind=kind,
            suite=exchange.suite,
            labels=exchange.labels,
            unit=unit.id,
            message=message,
            text=text or None,
        )

    if units[0].reason == "refusal" or is_refusal(exchange.text):
        yield finding(BreakKind.REFUSAL, "The model refused to answer.", exchange.text, 0)
        return
    # A decision or a rating may come as JSON, which its suite reads.
    debris = debris_in(exchange.text, exchange.prompt, is_ai=may_be_ai, may_be_json=True)
    for (start, end), what in debris:
        yield finding(BreakKind.DEBRIS, what, exchange.text[start:end], start)
        return
    if is_an_echo(exchange.text, exchange.prompt):
        yield finding(BreakKind.REPEATS, "It only gives the question back.", exchange.text, 0)
        return
    sentences = re.findall(r"\w[^.!?\n]*[.!?]*", exchange.text)  # A loop needs no finer split.
    if looped := looping_sentence(sentences, cut=exchange.cut):
        yield finding(
            BreakKind.REPEATS, "It says this over and over.", looped, exchange.text.index(looped)
        )
    if not may_be_ai and mentions_an_ai(exchange.text):
        for said in all_sentences(exchange.text, Speaker()):
            if any(map(says_it_is_an_ai, (said.speech, said.narration, said.set_apart))):
                yield finding(
                    BreakKind.ASSISTANT_VOICE, "It says that it is an AI.", said.text, said.start
                )
