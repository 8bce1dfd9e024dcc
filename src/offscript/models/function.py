"""The `py:` back end: the user's own bot, as a plain or async function."""

import asyncio
import inspect
import traceback
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from offscript.errors import InputError, one_line, unknown
from offscript.models.base import Model
from offscript.models.calls import Failure, Reply, Request, digest, finished
from offscript.models.secrets import redacted
from offscript.models.threads import in_thread
from offscript.models.traffic import Traffic
from offscript.models.user_code import load_module


class FunctionModel(Model):
    def __init__(
        self, name: str, function: Callable[..., Any], fingerprint: str, traffic: Traffic
    ) -> None:
        try:
            inspect.signature(function).bind([])
        except (TypeError, ValueError):
            raise InputError(
                f"{name} must be a function that takes one argument, the list of messages."
            ) from None
        self.name, self.fingerprint = name, fingerprint
        self._function, self._traffic = function, traffic

    @classmethod
    def of(cls, function: Callable[..., Any], traffic: Traffic, *, versioned: bool) -> Self:
        """A live function has no source that shows all its edits, so it replays only by version."""
        name = f"py:{getattr(function, '__name__', type(function).__name__)}"
        return cls(name, function, name if versioned else uuid.uuid4().hex, traffic)

    @classmethod
    def load(cls, spec: str, target: str, traffic: Traffic, *, versioned: bool) -> Self:
        place, _, attribute = target.rpartition(":")
        if not place or not attribute.isidentifier():
            raise InputError(f"{spec} names no function. Write it as py:bot.py:reply.")
        try:
            module, sources = load_module(place)
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            raise InputError(f"{place} could not be loaded: {_described(error)}") from None
        if not hasattr(module, attribute):
            functions = [name for name, value in vars(module).items() if callable(value)]
            problem = unknown("function", attribute, functions) if functions else "no function."
            raise InputError(f"{place}: {problem}")
        function = getattr(module, attribute)
        if not sources:
            return cls.of(function, traffic, versioned=versioned)
        return cls(spec, function, f"py:{attribute}:{digest(sources)}", traffic)

    async def complete(self, request: Request) -> Reply | Failure:
        messages = [dict(message) for message in request.messages]
        async with self._traffic.slots:
            self._traffic.spend()
            try:
                async with asyncio.timeout(self._traffic.timeout) as deadline:
                    text = await self._call(messages)
            except (Exception, SystemExit, asyncio.CancelledError) as error:
                if (task := asyncio.current_task()) and task.cancelling():
                    raise  # Ours, and not the bot's.
                if deadline.expired():
                    message = f"no reply within --timeout {self._traffic.timeout:g} s"
                    return Failure(reason="timeout", message=message)
                return Failure(reason="error", message=_described(error))
        if not isinstance(text, str):
            return Failure(reason="error", message=f"returned {type(text).__name__}, not a string")
        return finished(text)

    async def _call(self, messages: list[dict[str, object]]) -> object:
        if inspect.iscoroutinefunction(self._function):
            return await self._function(messages)
        result = await in_thread(lambda: self._function(messages))
        return await result if inspect.isawaitable(result) else result


def _described(error: BaseException) -> str:
    last = traceback.extract_tb(error.__traceback__)[-1]
    ours = last.filename == __file__
    place = "" if ours else f" ({Path(last.filename).name}, line {last.lineno})"
    return one_line(redacted(f"{type(error).__name__}: {error}")) + place
