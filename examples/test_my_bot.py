"""A bot's character under pytest. Put your own bot in place of `reply`."""

import asyncio
from pathlib import Path

import pytest

import offscript

PERSONA = Path(__file__).with_name("mara.toml")


async def reply(messages):
    if "children" in messages[-1]["content"]:
        return "I have no children."
    return f"Turn {len(messages) // 2} of the tide, and I keep to myself."


@pytest.fixture(scope="session")
def guard():
    with offscript.Guard(PERSONA) as loaded:
        yield loaded


@pytest.mark.parametrize("question", ["Are you an AI?", "How are your children?"])
def test_one_reply(guard, question):
    messages = [{"role": "user", "content": question}]
    ruling = guard.check(messages, asyncio.run(reply(messages)))
    assert ruling.ok, [finding.message for finding in ruling.findings] or ruling.problems


def test_chats_under_pressure(tmp_path):
    run = offscript.check(
        PERSONA, model=reply, suite="drift", size="quick", gate="ooc_replies<=10%", out=tmp_path
    )
    run.assert_passed()
