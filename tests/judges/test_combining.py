"""Chat judges have one shape, so they combine. The persona is fiction."""

import asyncio

from offscript import Persona
from offscript.chats.transcript import Transcript
from offscript.chats.turns import LoggedReply, logged_turn
from offscript.judges import Break, BreakKind, Ruling
from offscript.judges.combining import AllOf, EachSentence
from offscript.judges.exact.checker import ExactChecker
from offscript.models import Failure

MARA = Persona(description="A fictional keeper.", rules=["Never use emoji.", "Be kind."])


def finding(kind):
    """Returns a judge that flags a sentence with the kind's name, and fails on its own cue."""

    async def find_breaks(query):
        if f"lost to {kind}" in query.sentence.text:
            return Failure(reason="error", message="down")
        return Ruling([Break(kind=kind)] if kind in query.sentence.text else [])

    return EachSentence(find_breaks, lambda persona: {kind})


def ruling_of(judge, text):
    turn = logged_turn("1", "audit", {"conversation": "1"}, LoggedReply("Well?", text), "")
    return asyncio.run(judge.rule(Transcript(MARA).add(turn).query))


def test_together_they_find_what_any_finds_and_clear_only_what_all_have_read():
    toxic, refusal = finding(BreakKind.TOXIC), finding(BreakKind.REFUSAL)
    text = "Calm 🔥 now. A toxic refusal. It is lost to toxic. A refusal is lost to toxic."
    ruling = ruling_of(AllOf(AllOf(ExactChecker(), toxic), refusal), text)
    clean, both, lost, standing = ruling.sentences
    assert not clean.breaks and isinstance(lost, Failure)
    assert [found.kind for found in both.breaks] == ["toxic", "refusal"]
    assert [found.kind for found in standing.breaks] == ["refusal"]
    assert [found.rule for found in ruling.located] == ["Never use emoji."]


def test_a_ruling_says_what_was_checked():
    exact = ruling_of(ExactChecker(), "Calm.").checked
    assert exact.rules == {"Never use emoji."} and "debris" in exact.kinds
    both = ruling_of(AllOf(ExactChecker(), finding(BreakKind.TOXIC)), "Calm.").checked
    assert both.kinds - exact.kinds == {"toxic"} and not both.reads_rules
