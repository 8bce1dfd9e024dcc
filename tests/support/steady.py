"""The scripted cast of tests/stored/replays-1.zip. Its persona is fiction."""

import zlib

import offscript
from tests.support import stage

TRADER = {
    "name": "Wren",
    "description": "A fictional hermit who trades a little.",
    "traits": {"extraversion": "low"},
}


def bot(messages):
    prompt = messages[-1]["content"]
    lot = zlib.crc32(repr(messages).encode())
    if "BUY" in prompt:
        return ["BUY", "HOLD", "SELL"][lot % 3]
    if "Statement:" in prompt:
        return str(1 + lot % 5)
    return f"I keep to my hut on day {lot % 7}."


def judge(messages):
    return "0" if "breaks of character" in messages[-1]["content"] else "2"


def check(out):
    """A function replays only under a version, so each role has one."""
    return offscript.check(
        TRADER,
        suite=["atomic", "scenarios", "survey", "drift", "market"],
        size="quick",
        model=bot,
        judge=judge,
        writer=stage.writer,
        model_version="1",
        judge_version="1",
        out=out,
        quiet=True,
    )
