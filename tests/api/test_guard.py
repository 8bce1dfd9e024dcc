"""One reply at a time, as a builder's own program asks for it."""

import asyncio
import gc
import os
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest
from aiohttp.test_utils import TestClient, TestServer
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import offscript
from examples import guarded_server
from offscript import Guard, InputError
from offscript.chats.transcript import Transcript
from offscript.judges import Break, Judge, Ruling
from tests.support.chats import chat, spotter
from tests.support.server import Error

SALTY = {"name": "Salty", "description": "A fictional pirate.", "checks": {"never_say": ["DHL"]}}
LONG = "The tide came in over the flats, and we all ran for the dunes."
ASKED = [{"role": "user", "content": "Well?"}]


class Remembering(Judge):
    """It finds a sentence that denies an earlier one, so it needs the chat so far."""

    async def find_breaks(self, query):
        earlier = (e.text for e in query.earlier if query.sentence.text == f"Not {e.text}")
        return Ruling([Break(kind="contradicts_self", evidence=line) for line in earlier][:1])


def listed(findings):
    return sorted((e.labels["turn"], e.kind, e.text, e.evidence, e.message) for e in findings)


def each_reply(messages):
    return [(messages[:n], m) for n, m in enumerate(messages) if m["role"] == "assistant"]


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.sampled_from(["Cats.", "Not Cats.", "Try DHL. Aye.", LONG, "", "Okay."]), min_size=1
    ),
    st.booleans(),
)
def test_its_findings_are_an_audits_in_any_order(replies, backwards):
    messages = chat("Ahoy there.", *replies)
    run = offscript.audit([messages], persona=SALTY, judge=Remembering(), quiet=True)
    with Guard(SALTY, judge=Remembering()) as guard:
        rulings = [guard.check(*turn) for turn in each_reply(messages)[:: -1 if backwards else 1]]
    assert listed(f for ruling in rulings for f in ruling.findings) == listed(run.findings)
    assert sum(ruling.unscored for ruling in rulings) == run.result("ooc_rate").unscored


def test_a_rejected_reply_is_no_part_of_the_chat_and_nothing_is_written():
    guard = Guard(SALTY, judge=Remembering())
    assert guard.check(ASKED, "Cats.") and guard.check(ASKED, "Dogs.")
    assert guard.check([*chat("Dogs."), *ASKED], "Not Cats.").ok
    ruling = guard.check([*chat("Cats."), *ASKED], "Not Cats.")
    assert not ruling and ruling.findings[0].evidence == "Cats."
    assert "refusal" not in {gap.kind for gap in guard.not_checked}
    assert list(Path().iterdir()) == []


def test_a_growing_chat_is_read_once(monkeypatch):
    read, usual = [], Transcript.add
    monkeypatch.setattr(Transcript, "add", lambda *a: read.append(1) or usual(*a))
    guard = Guard(judge=spotter)
    for before, reply in each_reply(chat(*(f"Number {n}." for n in range(20)))):
        assert not guard.check(before, "I slip refusal.").ok and guard.check(before, reply).ok
    assert len(read) == 40


def _crash(messages):
    raise OSError("no route")


@pytest.mark.parametrize(
    ("judge", "reply"),
    [
        (spotter, ""),
        (spotter, "..."),
        (spotter, "It is garbled."),
        (_crash, "Hi."),
    ],
)
def test_what_it_cannot_judge_is_never_fine(judge, reply):
    ruling = Guard(SALTY, judge=judge).check(ASKED, reply)
    assert not ruling.ok and ruling.unscored and ruling.problems and not ruling.findings


def test_a_server_that_fails_costs_one_ruling_and_not_the_guard(serve):
    answers = iter([Error(401, "bad key")])
    server = serve(lambda call: next(answers, "0"))
    with Guard(SALTY, judge=server.spec()) as guard:
        assert [guard.check(ASKED, "Ahoy there.").ok for _ in range(2)] == [False, True]


def test_threads_and_loops_share_one_guard_and_a_judge_stays_on_its_callers_loop():
    loops = set()

    class Watching(Remembering):
        async def find_breaks(self, query):
            loops.add((query.reply, asyncio.get_running_loop()))
            return await super().find_breaks(query)

    guard = Guard(SALTY, judge=Watching())

    def verdicts(number):
        before = [*chat(f"Cat {number}."), *ASKED]

        async def awaited():
            rulings = [guard.acheck(before, f"Not Cat {n}.") for n in (number, -number)]
            found = await asyncio.gather(*rulings)
            assert (f"Not Cat {number}.", asyncio.get_running_loop()) in loops
            return [ruling.ok for ruling in found]

        return [*asyncio.run(awaited()), guard.check(before, "Try DHL.").ok]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(verdicts, range(1, 25))) == [[False, True, False]] * 24


def test_sdk_objects_and_bad_input():
    guard = Guard(SALTY, judge=spotter)
    said = SimpleNamespace(role="assistant", content=[SimpleNamespace(type="text", text="DHL!")])
    assert guard.check([SimpleNamespace(role="user", content="Hi")], said).findings
    for messages, reply in (("Hi", "Yo."), ([{"role": "cat"}], "Yo."), (ASKED, 7)):
        with pytest.raises(InputError):
            guard.check(messages, reply)
    with pytest.raises(InputError, match="unknown option 'out'"):
        Guard(SALTY, out="here")
    guard.close()
    with pytest.raises(InputError, match="closed"):
        guard.check(ASKED, "Yo.")


def test_a_guard_that_is_dropped_leaves_no_thread():
    before = set(threading.enumerate())
    Guard(SALTY, judge=Remembering()).check(ASKED, "Ahoy.")
    gc.collect()
    for thread in set(threading.enumerate()) - before:
        thread.join(5)
    assert set(threading.enumerate()) <= before


@pytest.mark.filterwarnings("ignore:.*fork")
def test_it_works_in_a_forked_worker():
    guard = Guard(SALTY, judge=Remembering())
    assert guard.check(ASKED, "Ahoy.").ok
    if (child := os.fork()) == 0:
        os._exit(7 if guard.check(ASKED, "Try DHL.").findings else 0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7


@pytest.mark.slow
def test_what_it_remembers_is_bounded():
    guard, sizes = Guard(SALTY, judge=Remembering()), []
    for number in range(9000):
        if number == 3000:
            tracemalloc.start()
        guard.check([*chat(f"Cat {number}."), *ASKED], f"Dog {number}.")
        if number in (7000, 8999):
            sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[1] < 1.1 * sizes[0]


def test_the_example_server_asks_again():
    replies = iter(["Try DHL.", "Ahoy there."])

    async def ask(messages):
        return next(replies)

    async def post():
        server = guarded_server.chat_server(ask, Guard(SALTY, judge=spotter))
        async with TestClient(TestServer(server)) as client:
            return await (await client.post("/chat", json={"messages": ASKED})).json()

    answer = asyncio.run(post())
    assert (answer["reply"], answer["objections"][0]["reply"]) == ("Ahoy there.", "Try DHL.")
