"""A suite's part in `offscript improve`: tests in two halves that share no question."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from offscript.inputs import Persona
from offscript.inputs.questions import Question
from offscript.runs import Finding, Labels
from offscript.suites.jobs import Job, Size


@dataclass(frozen=True, kw_only=True)
class Trial:
    size: Size
    round: int = 0  # Each round of the search has other samples.
    held_out: bool = False  # It is the one test of the winner, on what no round has.
    weak: Sequence[Finding] = ()  # The held-out test asks more about these.
    metric: str = ""  # The one that the held-out test is to show a gain on.
    scale: float = 1  # Of the questions behind that metric, against their usual number.


@dataclass(frozen=True)
class Facts:
    told: list[Question] = field(default_factory=list)  # Each has its `fact` in the first person.
    hidden: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Trials:
    job: Callable[[Mapping[str, Persona], Trial], Job | None]  # None if it has nothing to ask.
    metrics: Sequence[str]  # Shares, each of other replies. What they count as bad is a failure.
    lines: Callable[[Persona], Iterable[str]]  # All that either half says to the bot.
    calls: Callable[[Persona, Trial], int]  # To the model, in that job.
    # A reply's part of the suite, and then what tells apart those that weigh alike within it.
    part_of: Callable[[Labels], tuple[str, str]]
    usual_parts: Callable[[Persona, Size], Counter[str]]  # The replies of each, in a plain run.
    facts: Callable[[Persona], Facts] = lambda persona: Facts()
    has_known_answers: bool = False  # So a guard's own judge does not score it.
