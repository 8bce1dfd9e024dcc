"""Blocking calls share threads, and none waits for another."""

import asyncio
import threading

from offscript.models.threads import in_thread


def test_calls_in_turn_share_threads():
    async def in_turn():
        return {await in_thread(threading.current_thread) for _ in range(200)}

    threads = asyncio.run(in_turn())
    assert len(threads) < 200 and all(thread.daemon for thread in threads)


def test_calls_that_block_all_run_at_once_whatever_threads_are_idle():
    async def meet(count):
        barrier = threading.Barrier(count, timeout=30)
        return await asyncio.gather(*(in_thread(barrier.wait) for _ in range(count)))

    for count in (3, 40, 7, 41):
        assert sorted(asyncio.run(meet(count))) == list(range(count))
