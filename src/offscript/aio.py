"""Every command as a coroutine, with the same arguments.

The work is done on a thread, so your event loop stays free. Your own async bot or judge still runs
on that loop, and can use its locks and clients.
"""

import asyncio
import contextlib
import contextvars
import functools
from collections.abc import Callable, Coroutine
from typing import Any, ParamSpec, TypeVar

from offscript import api
from offscript.models.callers import CALLER, Caller
from offscript.models.threads import in_thread

P = ParamSpec("P")
T = TypeVar("T")


def _awaitable(command: Callable[P, T]) -> Callable[P, Coroutine[Any, Any, T]]:
    @functools.wraps(command)
    async def awaited(*arguments: P.args, **keywords: P.kwargs) -> T:
        caller, context = Caller(asyncio.get_running_loop()), contextvars.copy_context()
        context.run(CALLER.set, caller)
        work = asyncio.create_task(in_thread(lambda: context.run(command, *arguments, **keywords)))
        try:
            return await asyncio.shield(work)
        except asyncio.CancelledError:
            caller.has_given_up.set()
            with contextlib.suppress(Exception):
                await work  # It saves the calls that it has made, and unlocks its folder.
            raise

    return awaited


audit = _awaitable(api.audit)
calibrate = _awaitable(api.calibrate)
check = _awaitable(api.check)
compare = _awaitable(api.compare)
export = _awaitable(api.export)
improve = _awaitable(api.improve)
init = _awaitable(api.init)
power = _awaitable(api.power)
report = _awaitable(api.report)
review = _awaitable(api.review)
run = _awaitable(api.run)
sample = _awaitable(api.sample)
show = _awaitable(api.show)
study = _awaitable(api.study)
