"""What a suite is given, and what it gives back."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, TypeVar

from offscript.inputs import Persona
from offscript.inputs.accepted import Accepted
from offscript.judges import NamedJudge
from offscript.models import Model
from offscript.models.as_edited import AsEdited
from offscript.models.with_notes import WithNotes
from offscript.runs import Exchange, Finding, NotChecked, Result, Unit, WarningKind

Size = Literal["quick", "standard", "thorough"]
NEXT_SIZE: dict[str, Size] = {"quick": "standard", "standard": "thorough"}
Item = TypeVar("Item")
Done = TypeVar("Done")
_BACKLOG = 8  # In widths: how far `stream` goes on past an item that is slow.


@dataclass(frozen=True, kw_only=True)
class CheckSize:
    prompts: int  # Independent ones, in each suite.
    words: int
    max_tokens: int


SIZES = {
    "quick": CheckSize(prompts=8, words=30, max_tokens=64),
    "standard": CheckSize(prompts=30, words=80, max_tokens=1024),
    "thorough": CheckSize(prompts=120, words=80, max_tokens=1024),
}


class Progress(Protocol):
    def begin(self, stage: str) -> None: ...
    def expect(self, steps: int) -> None: ...
    def advance(self, steps: int = 1) -> None: ...
    def warn(self, message: str, kind: WarningKind = ...) -> None: ...


@dataclass(frozen=True, kw_only=True)
class Context:
    agents: Sequence[Model]
    judges: Sequence[NamedJudge]
    writer: Model | NamedJudge | None  # The local one only matches environments to a persona.
    has_named_writer: bool = False  # The user chose an LLM for it. Otherwise it may be the judge.
    partner: Model | None = None  # Plays the user in a conversation.
    confirm: NamedJudge | None = None  # The second judge.
    confirm_sample: int | None = None
    seed: int = 0
    built_in: bool = False  # The agents have the persona in them, and are sent none.
    dry: bool = False  # Calls are only counted, and the `Output` is not read.
    targets: Mapping[str, Any] | None = None  # A persona's row in an earlier run, to be held to.
    accepted: Accepted = field(default_factory=Accepted)  # Findings that count as no break.
    edited: Persona | None = None  # It is sent in place of the persona, which is still judged by.
    conditions: tuple[str, ...]
    repeats: int | None
    limit: int | None
    progress: Progress
    # Stores records at once, for a suite that has too many to give back in its `Output`.
    # The last two are the findings and the doubts.
    keep: Callable[[Iterable[Exchange], Iterable[Unit], Iterable[Finding], Iterable[Finding]], None]
    earlier_replies: Callable[[], Iterable[Exchange]] = tuple  # Of the last run of this name.
    width: int  # Items under way at once: enough to keep models busy, and few enough for memory.

    def playing(self, agent: Model, persona: Persona) -> Model:
        """Returns the agent, so that the persona's reminder and notes go with its calls."""
        if self.edited is not None:
            return AsEdited(agent, persona, self.edited.filled_with(persona.values))
        has_more = (persona.reminder or persona.notes) and not self.built_in
        return WithNotes(agent, persona) if has_more else agent

    async def each(
        self, items: Sequence[Item], work: Callable[[Item], Awaitable[Done]]
    ) -> list[Done]:
        """Takes every item through `work` at its own pace, and returns the results in the items'
        order.
        """
        done: dict[int, Done] = {}
        waiting = enumerate(items)

        async def worker() -> None:
            for index, item in waiting:
                done[index] = await work(item)

        workers = [asyncio.create_task(worker()) for _ in range(min(self.width, len(items)))]
        try:
            await asyncio.gather(*workers)
        finally:
            for task in workers:
                task.cancel()
        return [done[index] for index in range(len(items))]

    async def stream(
        self,
        items: Iterable[Item],
        work: Callable[[Item], Awaitable[Done]],
        take: Callable[[Done], None],
    ) -> None:
        """Works like `each`, for more items than can be held.

        `take` gets the results in their order.
        """
        places, begun = asyncio.Semaphore(self.width), deque[asyncio.Task[Done]]()

        async def worked(item: Item) -> Done:
            async with places:
                return await work(item)

        try:
            for item in items:
                begun.append(asyncio.create_task(worked(item)))
                if len(begun) >= _BACKLOG * self.width:
                    take(await begun.popleft())
            while begun:
                take(await begun.popleft())
        finally:
            for task in begun:
                task.cancel()
            await asyncio.gather(*begun, return_exceptions=True)


@dataclass(kw_only=True)
class Output:
    personas: list[dict[str, Any]] = field(default_factory=list)
    exchanges: list[Exchange] = field(default_factory=list)
    units: list[Unit] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    doubts: list[Finding] = field(default_factory=list)
    accepted: list[Finding] = field(default_factory=list)
    not_checked: list[NotChecked] = field(default_factory=list)
    inferred_roles: set[str] = field(default_factory=set)
    secrets: list[str] = field(default_factory=list)  # To be masked, beside those of `personas`.
    files: dict[str, bytes] = field(default_factory=dict)  # For the user to keep, by path.
    improvement: dict[str, Any] | None = None
    details: dict[str, dict[str, Any]] = field(default_factory=dict)  # By suite, for its view.
    usage: dict[str, int] = field(default_factory=dict)  # Counts that differ in a rerun.

    @classmethod
    def merged(cls, outputs: Sequence["Output"]) -> "Output":
        """Returns several suites' outputs as one, with each persona once and the worst findings
        first.
        """
        personas: dict[str, dict[str, Any]] = {}
        for persona in (persona for output in outputs for persona in output.personas):
            personas[persona["name"]] = persona | personas.get(persona["name"], {})
        findings = (finding for output in outputs for finding in output.findings)
        return cls(
            personas=list(personas.values()),
            exchanges=[reply for output in outputs for reply in output.exchanges],
            units=[unit for output in outputs for unit in output.units],
            results=[row for output in outputs for row in output.results],
            findings=sorted(findings, key=lambda finding: -finding.severity),
            doubts=[finding for output in outputs for finding in output.doubts],
            improvement=outputs[0].improvement if outputs else None,
            accepted=[finding for output in outputs for finding in output.accepted],
            not_checked=list(dict.fromkeys(e for output in outputs for e in output.not_checked)),
            inferred_roles={role for output in outputs for role in output.inferred_roles},
            secrets=[secret for output in outputs for secret in output.secrets],
            details={name: own for output in outputs for name, own in output.details.items()},
            usage={name: count for output in outputs for name, count in output.usage.items()},
            files={path: data for output in outputs for path, data in output.files.items()},
        )


@dataclass(frozen=True, kw_only=True)
class Needs:
    """Who must take part."""

    needs_agents: bool = True
    needs_judges: bool = True
    needs_writer: bool = False
    takes_partner: bool = False
    takes_confirm: bool = False
    takes_writer: bool = False  # It uses an LLM writer if the user names one.


@dataclass(frozen=True, kw_only=True)
class Job(Needs):
    """A suite with its inputs read and checked, ready to be run."""

    suite: str
    subject: str  # For the name of the default folder.
    settings: dict[str, Any]
    run: Callable[[Context], Awaitable[Output]]
    # Raises if it cannot run with these models. That is asked of all jobs before any call.
    check: Callable[[Context], object] = lambda context: None
    checks_rules: bool = False  # It holds replies to the persona's rules and checks.
    starts_first: bool = False  # Its calls wait on each other, so it would otherwise end last.
    labels: Sequence[str] = ()  # Those that the user's own settings add to its results.
    fills: Sequence[str] = ()  # The variables of a persona for which it brings values.
    ignored: Sequence[str] = ()  # The settings that the user gave, and that change nothing here.
