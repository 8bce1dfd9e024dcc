"""The guard: judges that are loaded once, on an event loop of their own."""

import asyncio
import contextlib
import os
import threading
import weakref
from collections.abc import Coroutine, Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Self, TypeVar, Unpack

from offscript.api.guard.rulings import GuardRuling
from offscript.api.keywords import GuardKeywords, Judges
from offscript.api.options import Options
from offscript.api.participants import Participants
from offscript.chats.auditor import Auditor
from offscript.chats.cache import TranscriptCache
from offscript.chats.confirming import SecondJudge
from offscript.chats.transcript import Transcript
from offscript.chats.turns import replies_in, spoken_in
from offscript.errors import InputError, OffscriptError, one_line, unknown
from offscript.inputs import PersonaSource, read_persona, read_personas
from offscript.inputs.accepted import read_accepted
from offscript.inputs.logs.chat import TOOL, LoggedMessage, UnreadableRecord
from offscript.inputs.logs.fields import as_data
from offscript.inputs.logs.messages import message_in
from offscript.inputs.logs.tools import folded
from offscript.inputs.own_prompts import ChatPersonas
from offscript.inputs.persona_files import read_rules
from offscript.judges import BREAKS, NamedJudge
from offscript.models import Dispatcher
from offscript.models.callers import CALLER, Caller
from offscript.models.returned import choices_in, traffic_with
from offscript.models.secrets import redacted
from offscript.runs.memory import MemoryJournal
from offscript.suites.jobs import Needs

T = TypeVar("T")
_SOMEONE_WAITS = {"timeout": 30.0, "retries": 2}
_CLOSING_SECONDS = 20
_ROLES = ("user", "assistant", "system")


class Guard:
    """Judges one reply at a time, in its chat. Threads and tasks can share one. It writes no file.

    With no `persona`, each chat is held to its own system prompt.
    """

    def __init__(
        self,
        persona: PersonaSource | None = None,
        *,
        judge: Judges | None = None,
        **options: Unpack[GuardKeywords],
    ) -> None:
        if strange := [name for name in options if name not in GuardKeywords.__annotations__]:
            raise InputError(unknown("option", strange[0], GuardKeywords.__annotations__))
        self._options = Options.parse({**_SOMEONE_WAITS, "judge": judge, **options})
        given = read_personas(
            [] if persona is None else [read_persona(persona, self._options.persona_column)],
            self._options.rules,
        )
        self.persona = next(iter(given.values()), None)
        added = read_rules(self._options.rules) if self._options.rules else None
        self._personas = ChatPersonas(self.persona, added)
        self._accepted = read_accepted(self._options.accept)
        self._starting = threading.Lock()
        self._start()
        # The kinds of break and the rules that none of its judges looks for. `ok` ignores them.
        self.not_checked = list(self._auditor.not_checked(self.persona))

    def check(self, messages: Iterable[Any], reply: object) -> GuardRuling:
        """Judges `reply`, which answers `messages`. Each is as an SDK takes or gives it."""
        return self._submit(self._rule(*_as_read(messages, reply), None)).result()

    async def acheck(self, messages: Iterable[Any], reply: object) -> GuardRuling:
        """Works like `check`, and leaves the event loop free."""
        work = self._rule(*_as_read(messages, reply), Caller(asyncio.get_running_loop()))
        return await asyncio.wrap_future(self._submit(work))

    def close(self) -> None:
        """Ends its thread and its connections. That also happens once it is no longer used."""
        self._closing()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _start(self) -> None:
        options = self._options
        dispatcher = Dispatcher(
            concurrency=options.concurrency,
            timeout=options.timeout,
            retries=options.retries,
            precision=options.precision,
            standby=ThreadPoolExecutor(1),
        )
        participants = Participants(
            [Needs(needs_agents=False, takes_confirm=True)],
            options,
            dispatcher,
            watches_files=False,
        )
        taking_part = participants.journalled(MemoryJournal(), self._accepted.examples)
        judges, confirm = taking_part["judges"], taking_part["confirm"]
        self._judges: Sequence[NamedJudge] = [*judges, *filter(None, [confirm])]
        self._auditor = Auditor(judges, self._accepted, confirm and SecondJudge(confirm.chat))
        self._chats = TranscriptCache()
        self._loop, self._process = asyncio.new_event_loop(), os.getpid()
        threading.Thread(target=_serve, args=(self._loop,), name="offscript", daemon=True).start()
        self._closing = weakref.finalize(self, _close, self._loop, participants, self._process)
        asyncio.run_coroutine_threadsafe(self._load(), self._loop).result()

    async def _load(self) -> None:
        for judge in self._judges:
            if not judge.can_do(BREAKS):
                raise InputError(
                    f"the judge {judge.name} cannot look for breaks. Add a find_breaks method to "
                    "it."
                )
            await judge.load()

    def _submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        if not self._closing.alive:
            work.close()
            raise InputError("this guard was closed. Make a new one.")
        with self._starting:
            if self._process != os.getpid():  # A server has forked, and threads do not come along.
                self._start()
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    async def _rule(
        self, said: list[LoggedMessage], replies: Sequence[str], caller: Caller | None
    ) -> GuardRuling:
        CALLER.set(caller)
        return GuardRuling.joined(await asyncio.gather(*(self._rule_on(said, r) for r in replies)))

    async def _rule_on(self, said: list[LoggedMessage], reply: str) -> GuardRuling:
        before, latest = folded(said)
        messages = [
            {"role": m.role, "content": m.content, "tools": "\n".join(m.tools)} for m in before
        ]
        last = {"role": "assistant", "content": reply, "tools": "\n".join(latest)}
        # A blank reply still gets a turn, and one that follows a greeting gets its own.
        spoken = [*spoken_in(messages, "assistant"), {"role": "user", "content": ""}, last]
        turns = replies_in(spoken, "assistant")
        user = next(
            (message.name for message in said if message.name and message.role == "user"), ""
        )
        prompts = dict.fromkeys(message.content for message in said if message.role == "system")
        system = "\n\n".join(prompts) if self._personas.reads_prompts else ""

        def begin() -> Transcript:
            return Transcript(self._personas.of(system), user=user)

        parsed = self._chats.parse_last(f"{user}\n{system}", turns, begin)
        try:
            ruling = GuardRuling.of(await self._auditor.judge(parsed))
            if parsed.turn.exchange.text == reply.strip():
                return ruling
            # Reasoning is not judged, but the caller may be about to show it.
            return ruling.with_breaks_in(self._auditor.check_as_shown(parsed, reply))
        except Exception as error:  # As when a server refuses the key. The user's program goes on.
            told = error if isinstance(error, OffscriptError) else repr(error)
            return GuardRuling.failed("judge_error", one_line(redacted(str(told))))


def _as_read(messages: Iterable[Any], reply: object) -> tuple[list[LoggedMessage], list[str]]:
    """Returns the chat with any tool traffic that came with the reply, and the reply's choices."""
    said, texts = _chat_in(messages), _texts_in(reply)
    traffic = traffic_with(as_data(reply)).splitlines() if texts else []
    known = {message.content for message in said if message.role == TOOL}
    return [*said, *(LoggedMessage(TOOL, line) for line in traffic if line not in known)], texts


def _texts_in(reply: object) -> list[str]:
    """Returns the text of each of the reply's choices. A turn that only calls a tool has none."""
    if reply is None:  # An SDK gives such a turn no content.
        return []
    if (texts := choices_in(as_data(reply))) is None:
        raise InputError(f"the reply is {type(reply).__name__}. Give its text, or a message.")
    return texts


def _chat_in(messages: Iterable[Any]) -> list[LoggedMessage]:
    """Returns a copy of the chat, which its owner may go on changing."""
    if isinstance(messages, str | Mapping):
        raise InputError("give the chat so far as a list of messages, and then the reply.")
    said: list[LoggedMessage] = []
    for number, given in enumerate(messages, start=1):
        is_plain = isinstance(given, dict) and len(given) == 2 and given.get("role") in _ROLES
        if is_plain and isinstance(given.get("content"), str):  # Most are, and need no search.
            said.append(LoggedMessage(given["role"], given["content"].strip()))
            continue
        try:
            said += message_in(as_data(given))
        except UnreadableRecord as problem:
            raise InputError(f"message {number}: {problem}.") from None
        if said and said[-1].unread:
            raise InputError(f"message {number} has no text under content ({said[-1].unread}).")
    return said


def _serve(loop: asyncio.AbstractEventLoop) -> None:
    loop.run_forever()
    loop.close()


def _close(loop: asyncio.AbstractEventLoop, participants: Participants, process: int) -> None:
    async def closing() -> None:
        if under_way := asyncio.all_tasks() - {asyncio.current_task()}:
            await asyncio.wait(under_way, timeout=_CLOSING_SECONDS / 2)
        for task in under_way:
            task.cancel()
        await asyncio.gather(*under_way, return_exceptions=True)
        await participants.close()

    if process != os.getpid():
        return
    closed = asyncio.run_coroutine_threadsafe(closing(), loop)
    closed.add_done_callback(lambda _: loop.call_soon_threadsafe(loop.stop))
    if threading.current_thread().name != "offscript":  # The last reference may go on that thread.
        with contextlib.suppress(TimeoutError):
            closed.result(_CLOSING_SECONDS)
