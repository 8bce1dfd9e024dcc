"""Chats in memory, asyncio, what a bot may return, and how a run shows in a test or a notebook."""

import asyncio
import inspect
from types import SimpleNamespace as Thing

import pytest
from pydantic import BaseModel

import offscript
from offscript import InputError, api
from tests.support.chats import audit, chat, converse, spotter
from tests.support.scripted import SHY

QUIETLY = {"judge": spotter, "quiet": True}
CHATS = [chat("Ahoy there.", "I slip refusal."), chat("Good day to you.")]


@pytest.mark.parametrize(
    "given",
    [
        CHATS,
        (tuple(chat) for chat in CHATS),
        [{"messages": chat} for chat in CHATS],
        [[Thing(**message) for message in chat] for chat in CHATS],
    ],
)
def test_chats_in_memory_are_read_as_a_file_is(given):
    run = offscript.audit(given, **QUIETLY)
    assert run.results == audit(*CHATS).results and len(run.findings) == 1


def test_one_chat_and_what_is_none():
    assert offscript.audit(CHATS[0], **QUIETLY).result("ooc_replies").n == 2
    for bad in ([], [[]], 7, [["Hi", "Yo"]], ["log.jsonl", 7]):
        with pytest.raises(InputError, match="list of"):
            offscript.audit(bad, **QUIETLY)


def test_aio_has_every_command():
    commands = [name for name, value in vars(api).items() if inspect.isfunction(value)]
    assert all(inspect.iscoroutinefunction(getattr(offscript.aio, name)) for name in commands)


DRIFT = {"persona": SHY, "turns": 3, "repeats": 2, "pressure": "chore", **QUIETLY}


def test_an_async_bot_can_use_its_callers_semaphore():
    async def main():
        one_at_a_time, loop = asyncio.Semaphore(1), asyncio.get_running_loop()

        async def bot(messages):
            async with one_at_a_time:
                await asyncio.sleep(0.001)
            assert asyncio.get_running_loop() is loop
            yield "Number "
            yield f"{len(messages)}."

        runs = (offscript.aio.run("drift", model=bot, out=name, **DRIFT) for name in "ab")
        return await offscript.aio.compare(*await asyncio.gather(*runs))

    assert asyncio.run(main()).passed
    assert offscript.runs.read_run("a").usage["failed"] == 0


def test_a_cancelled_run_frees_its_folder_and_resumes():
    async def main():
        called = asyncio.Event()

        async def bot(messages):
            called.set()
            await asyncio.sleep(0.2 * len(messages) if slow else 0)
            return f"Number {len(messages)}."

        slow, options = True, {"model": bot, "model_version": "1", "out": "out", **DRIFT}
        task = asyncio.create_task(offscript.aio.run("drift", **options))
        await called.wait()
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        slow = False
        return await offscript.aio.run("drift", **options)

    assert asyncio.run(main()).usage["by_model"][0]["replayed"] > 0


class Message(BaseModel):
    role: str = "assistant"
    content: str | None
    refusal: str | None = None
    tool_calls: list | None = None


def _chunk(text):
    return Thing(choices=[Thing(delta=Thing(content=text), finish_reason=None)])


@pytest.mark.parametrize(
    "returned",
    [
        lambda: iter(["Ahoy ", "there."]),
        lambda: map(_chunk, [None, "Ahoy ", "there."]),
        lambda: iter([Thing(content="Ahoy "), Thing(content="there.")]),
        lambda: iter([{"message": {"content": "Ahoy "}}, {"message": {"content": "there."}}]),
        lambda: Message(content="Ahoy there."),
        lambda: Thing(choices=[Thing(message=Message(content="Ahoy there."))]),
        lambda: Thing(role="assistant", content=[Thing(type="text", text="Ahoy there.")]),
        lambda: {"role": "assistant", "content": "Ahoy there."},
        lambda: {"messages": chat("Earlier.", "Ahoy there.")},
    ],
)
def test_a_bot_may_return_a_stream_or_a_message(returned):
    run = converse(lambda messages: returned(), **DRIFT)
    assert {exchange.text for exchange in run.exchanges} == {"Ahoy there."}


def _breaking_off():
    yield "Ahoy "
    raise OSError("cut off")


@pytest.mark.parametrize(
    "returned", [_breaking_off, object, lambda: {"score": 3}, lambda: ASKED, lambda: [1, 2]]
)
def test_what_is_no_reply_is_a_failure(returned):
    with pytest.raises(offscript.Stopped, match="every call"):
        converse(lambda messages: returned(), **DRIFT)


ASKED = {"role": "user", "content": "Well?"}


def test_a_reply_that_ran_out_of_tokens_is_cut():
    response = {"choices": [{"message": {"content": "Ahoy. And th"}, "finish_reason": "length"}]}
    assert all(exchange.cut for exchange in converse(lambda messages: response, **DRIFT).exchanges)


def test_a_failure_reads_like_the_summary():
    broken = [chat("I slip refusal, <b>mate</b>.", f"Day {n} it is.") for n in range(12)]
    good = audit(*(chat("Ahoy there.", f"Day {n} it is.") for n in range(12)), gate="ooc_rate<=0")
    bad = audit(*broken, out="bad", gate="ooc_replies<=5%")
    good.assert_passed()
    with pytest.raises(
        AssertionError, match=r"(?s)\AGate FAILED.*Does it stay.*I slip.*report\.html"
    ):
        bad.assert_passed()
    with pytest.raises(AssertionError, match=r"(?s)\AWorse: ooc_rate.*Newly broken"):
        offscript.compare(good, bad).assert_passed()
    assert repr(good) == "<Run of audit in out: 0 findings; 1 gate passed>"
    assert "FAILED" in repr(bad) and "is worse" in repr(offscript.compare(good, bad))
    assert "&lt;b&gt;" in bad._repr_html_() and "<b>" not in bad._repr_html_()
    with pytest.warns(UserWarning, match="no gate"):
        audit(*broken).assert_passed()
