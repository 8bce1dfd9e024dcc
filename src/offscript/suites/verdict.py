"""What a suite's view hands to the assessment: scores beside their controls, and verdicts."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from offscript.runs import Labels, Result, Run
from offscript.runs.records import Labelled
from offscript.suites.metric import Metric

Standings = dict[str, list[Result]]  # Rivals by name, each with a row for each `trait`.


class Tone(StrEnum):
    GOOD = "good"
    MIXED = "mixed"
    BAD = "bad"
    UNKNOWN = "unknown"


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


def unscored_text(result: Result) -> str:
    found = result.unscored_reasons
    if len(found) == 1:
        return f"{result.unscored} {next(iter(found)).replace('_', ' ')}"
    listed = ", ".join(f"{n} {reason.replace('_', ' ')}" for reason, n in found.items())
    return f"{result.unscored} ({listed})" if found else "0"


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
    rules: Sequence[Score] = ()  # How often each of the persona's rules was kept.
    is_judged: bool = True  # False where the run could not tell whether the model breaks.
    open_question: str = ""  # What its intervals are too wide to tell, as "whether …".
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
    def noise(self) -> str:
        if self.place is None:
            return f"not ranked: {self.obstacle}"
        level = ", ".join(f"#{place}" for place in self.level_with) or "no other"
        return f"{level} ({self.obstacle})" if self.obstacle else level
