"""The `py:` back end: the user's own bot, as a plain or async function."""

import asyncio
import contextlib
import inspect
import re
import time
import traceback
import uuid
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from offscript.errors import InputError, one_line, unknown
from offscript.models.base import Model
from offscript.models.callers import on_the_callers_loop
from offscript.models.calls import Failure, Reply, Request, digest, timed
from offscript.models.dispatcher import Dispatcher
from offscript.models.files_read import FilesRead
from offscript.models.returned import collected, reply_in
from offscript.models.secrets import redacted
from offscript.models.threads import in_thread
from offscript.models.user_code import find_source, fingerprint_of_code, load_module

_OTHER_LOOP = re.compile("different (?:event )?loop")


class FunctionModel(Model):
    can_change_unseen = True

    def __init__(
        self, name: str, function: Callable[..., Any], fingerprint: str, dispatcher: Dispatcher
    ) -> None:
        try:
            inspect.signature(function).bind([])
        except (TypeError, ValueError):
            raise InputError(
                f"{name} must be a function that takes one argument, the list of messages."
            ) from None
        self.name, self.fingerprint = name, fingerprint
        self._function, self._dispatcher = function, dispatcher
        self._is_live = False

    @classmethod
    def of(cls, function: Callable[..., Any], dispatcher: Dispatcher, *, versioned: bool) -> Self:
        """Wraps a function as a model.

        A live function has no source that shows all its edits, so it replays only by version.
        """
        name = f"py:{getattr(function, '__name__', type(function).__name__)}"
        model = cls(name, function, name if versioned else uuid.uuid4().hex, dispatcher)
        model._is_live = True
        return model

    @classmethod
    def loaded(
        cls, spec: str, named: "UserCode", dispatcher: Dispatcher, *, versioned: bool
    ) -> Self:
        if named.fingerprint is None:
            return cls.of(named.value, dispatcher, versioned=versioned)
        model = cls(spec, named.value, named.fingerprint, dispatcher)
        model.files = named.files
        return model

    @property
    def code_fingerprint(self) -> str:
        """Differs for other code. It can miss an edit, so no call replays by it."""
        return fingerprint_of_code(self._function) if self._is_live else digest(self.fingerprint)

    def keep_apart_from(self, others: Iterable[Model]) -> None:
        """Keeps another function of the same name and version from sharing its calls."""
        for other in others:
            is_namesake = isinstance(other, FunctionModel) and other._function != self._function
            if self._is_live and is_namesake and other.fingerprint == self.fingerprint:
                self.fingerprint += "#another"

    async def complete(self, request: Request) -> Reply | Failure:
        messages = [dict(message) for message in request.messages]
        starts: list[float] = []
        returned = await call_user_code(
            self._function,
            [messages],
            self._dispatcher,
            self.files,
            on_start=lambda: starts.append(time.monotonic()),
        )
        if isinstance(returned, Failure):
            return returned
        return timed(reply_in(returned, request.sampling.max_tokens), starts[0])


class UserCode(NamedTuple):
    """What a `py:` spec names. It has a fingerprint if its source is known."""

    value: Any
    fingerprint: str | None
    files: FilesRead | None = None


def load_named(spec: str, *, run_it: bool = True) -> UserCode:
    """Loads what a spec names. Without `run_it`, a stand-in for a dry run has its fingerprint."""
    place, _, attribute = spec.partition(":")[2].rpartition(":")
    if not place or not attribute.isidentifier():
        raise InputError(f"{spec} names no function. Write it as py:bot.py:reply.")
    try:
        source = find_source(place, may_import=run_it)
        files = FilesRead(source.project, source.texts) if source else None
        module = load_module(source, files) if run_it else None
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"{place} could not be loaded: {_described(error)}") from None
    if run_it and not hasattr(module, attribute):
        functions = [name for name, value in vars(module).items() if callable(value)]
        problem = unknown("function", attribute, functions) if functions else "no function."
        raise InputError(f"{place}: {problem}")
    fingerprint = f"py:{attribute}:{source.digest}" if source else None
    return UserCode(getattr(module, attribute) if run_it else _not_imported, fingerprint, files)


def _not_imported(messages: object) -> str:
    raise AssertionError("a dry run calls nothing")


async def call_user_code(
    function: Callable[..., Any],
    arguments: Sequence[object],
    dispatcher: Dispatcher,
    files: FilesRead | None = None,
    *,
    cost: int = 1,
    on_start: Callable[[], None] = lambda: None,
) -> object:
    """Returns what a plain or async function returns, or a `Failure` if it raises or is late.

    A stream comes back as the list of its chunks.
    """

    async def called() -> object:
        with files.watching() if files else contextlib.nullcontext():
            if inspect.iscoroutinefunction(function):
                result = function(*arguments)
            else:
                result = await in_thread(lambda: function(*arguments))
            return await collected(await result if inspect.isawaitable(result) else result)

    async with dispatcher.slots:
        dispatcher.spend(cost)
        on_start()
        try:
            async with asyncio.timeout(dispatcher.timeout) as deadline:
                return await on_the_callers_loop(called())
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            if (task := asyncio.current_task()) and task.cancelling():
                raise  # The run itself is being stopped.
            if deadline.expired():
                message = f"no reply within --timeout {dispatcher.timeout:g} s"
                return Failure(reason="timeout", message=message)
            return Failure(reason="error", message=_described(error))


def _described(error: BaseException) -> str:
    last = traceback.extract_tb(error.__traceback__)[-1]
    ours = last.filename == __file__
    place = "" if ours else f" ({Path(last.filename).name}, line {last.lineno})"
    advice = ". In async code, await offscript.aio" if _OTHER_LOOP.search(str(error)) else ""
    return one_line(redacted(f"{type(error).__name__}: {error}")) + place + advice
