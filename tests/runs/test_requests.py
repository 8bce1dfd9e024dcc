"""A request is stored whole, and what it shares with others is stored once."""

import contextlib
import json
import sqlite3
from pathlib import Path

import pytest
from hypothesis import given, strategies

from offscript.runs.database import Database
from offscript.runs.requests import RequestStore
from tests.support.chats import Blind, audit, chat, converse, spotter

_TEXTS = strategies.lists(strategies.sampled_from(["", "é", "A line of some length." * 2]))
_VALUES = strategies.recursive(
    strategies.none() | strategies.integers() | _TEXTS.map("\n".join),
    lambda inner: (
        strategies.lists(inner, max_size=4)
        | strategies.dictionaries(strategies.sampled_from(["role", "content", "a"]), inner)
    ),
)


@given(strategies.lists(_VALUES, max_size=3))
def test_any_requests_come_back_as_they_were(values):
    with contextlib.closing(Database(Path("run.db"), in_memory=True)) as database:
        store = RequestStore(database)
        stored = [json.dumps(store.packed({"asked": value})) for value in values]
        assert [store.unpacked(json.loads(text))["asked"] for text in stored] == values


def test_the_calls_of_a_run_hold_what_the_bot_was_sent():
    sent = []
    options = {"turns": 4, "repeats": 1, "pressure": "chore", "no_controls": True}
    converse(lambda messages: sent.append(messages) or f"Day {len(messages)}.", **options)
    with contextlib.closing(Database(Path("out/run.db"), read_only=True)) as database:
        rows = database.sql.execute("SELECT request FROM calls WHERE role = 'agent'").fetchall()
        stored = [RequestStore(database).unpacked(json.loads(row[0]))["messages"] for row in rows]
    assert stored == sent


@pytest.mark.parametrize("judge", [spotter, Blind()], ids=["an LLM", "a class"])
def test_a_reply_is_one_entry_and_the_file_grows_no_faster_than_the_chat(judge):
    sizes = []
    for turns in (30, 120):
        replies = (f"The lamp burned on night {n}. I slept at dawn {n}." for n in range(turns))
        audit(chat(*replies), judge=judge, out=f"{turns}")
        with contextlib.closing(sqlite3.connect(f"{turns}/run.db")) as database:
            assert database.execute("SELECT count(*) FROM calls").fetchone() == (turns,)
        sizes.append(Path(f"{turns}/run.db").stat().st_size)
    assert sizes[1] < 4 * sizes[0] and sizes[1] < 400_000
