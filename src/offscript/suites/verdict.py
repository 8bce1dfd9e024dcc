"""What a suite's view hands to the assessment: scores beside their controls, and verdicts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from offscript.runs import Labels, Result, Run, Unit
from offscript.runs.records import Labelled
from offscript.suites.metric import Metric
from offscript.suites.unscored import reason_text, reasons_text

Standings = dict[str, list[Result]]  # Rivals by name, each with a row for each `trait`.


class Tone(StrEnum):
    GOOD = "good"
    MIXED = "mixed"
    BAD = "bad"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Answer:
    """To one of the questions that a summary opens with."""

    question: str
    tone: Tone
    short: str
    details: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class NextStep:
    text: str
    commands: Sequence[str] = ()  # Ready to paste into a shell.


@dataclass(frozen=True)
class Score(Labelled):
    """One metric of one group: with the persona, without it, and the difference."""

    about: Metric
    labels: Labels
    persona: Result
    control: Result | None
    effect: Result | None

    @property
    def metric(self) -> str:
        return self.about.name

    @property
    def unscored(self) -> str:
        """The persona's count with its reasons, and the control's after it."""
        sides = [side for side in (self.persona, self.control) if side]
        return " / ".join(map(unscored_text, sides))


def unscored_text(record: Result | Unit) -> str:
    """Returns why a unit has no score, or a row's count of such units with their reasons."""
    if isinstance(record, Unit):
        return reason_text(record.reason)
    why = reasons_text(record.unscored_reasons)
    return f"{record.unscored:,}: {why}" if why else "0"


@dataclass(frozen=True)
class Verdict(Labelled):
    labels: Labels
    tone: Tone
    headline: str
    details: list[str]
    scores: list[Score]
    standings: Standings = field(default_factory=dict)
    recap: Sequence[str] = ()  # Its scores in words, for where their table is not beside it.
    # The assessment overrules the verdict if this score cannot count, and then names `who`.
    rests_on: Result | None = None
    who: str = ""
    pointer: str = ""  # The headline's clause on where it breaks, for a summary of many suites.
    rules: Sequence[Score] = ()  # How often each of the persona's rules was kept.
    splits: dict[str, list[Score]] = field(default_factory=dict)  # By the label that splits them.
    is_judged: bool = True  # False where the run could not tell whether the model breaks.
    open_question: str = ""  # What its intervals are too wide to tell, as "whether …".
    steps_out: bool = False  # It is bad because the model often drops the persona altogether.
    abstains: bool = False  # Nothing that it could measure says whether the model holds.


@dataclass(frozen=True)
class RankedModel:
    name: str
    run: Run
    score: Score


@dataclass(frozen=True)
class Rank:
    rival: RankedModel
    place: int | None  # None for one that has no score to rank.
    level_with: list[int]  # The places of those that it cannot be told from.
    obstacle: str = ""  # Why it has no place, or a lower one than its score would give.
    is_unknown: bool = False  # It has no place because the run cannot tell how good it is.

    @property
    def cost(self) -> float | None:
        """US dollars for 1,000 calls to the model, in all of its run."""
        rows = self._usage
        kinds = {"calls": "cost_usd", "replayed": "replayed_cost_usd"}
        costs: list[Any] = [row.get(cost) for row in rows for n, cost in kinds.items() if row[n]]
        calls = sum(row["calls"] - row["failed"] + row["replayed"] for row in rows)
        return None if None in costs or not calls else 1000 * sum(costs) / calls

    @property
    def latency(self) -> str:
        """The median time of a call. One in a local batch has no time of its own."""
        seconds = next((row.get("median_seconds") for row in self._usage), None)
        return "–" if seconds is None else f"{seconds:.2f} s"

    @property
    def _usage(self) -> list[dict[str, Any]]:
        own = ("agent", self.rival.score.model)
        return [
            row for row in self.rival.run.usage["by_model"] if (row["role"], row["model"]) == own
        ]

    @property
    def noise(self) -> str:
        if self.place is None:
            return f"not ranked: {self.obstacle}"
        level = ", ".join(f"#{place}" for place in self.level_with) or "no other"
        return f"{level} ({self.obstacle})" if self.obstacle else level
