"""Whether the persona shows: one test for each model of a run, and what each suite adds to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from offscript import stats
from offscript.assessment.obstacles import ObstacleKind
from offscript.assessment.primaries import Primary, distinguishing_names
from offscript.grouping import grouped
from offscript.runs import MOSTLY_LOST, Result
from offscript.stats import LEVEL
from offscript.suites.metric import Better
from offscript.suites.registry import suite_named
from offscript.suites.verdict import Tone


class Outcome(StrEnum):
    SHOWS = "shows"
    WORSE = "worse than no persona"
    UNCLEAR_AMONG_MANY = "not clear, given the number of tests"
    UNCLEAR = "not clear by itself"
    UNSCORED = "too much unscored"
    LITTLE_SIGNAL = "too little to rate"
    DEGENERATE = "its answers make the score meaningless"
    TOO_LITTLE = "too little to test"
    NO_CONTROL = "no control"


_ONE_SIDE = LEVEL / 2
_TONES = {Outcome.SHOWS: Tone.GOOD, Outcome.WORSE: Tone.BAD, Outcome.DEGENERATE: Tone.BAD}


@dataclass(frozen=True)
class Effect:
    primary: Primary
    speaker: str  # What tells it from the suite's other effects, if there are any.
    outcome: Outcome
    tested: bool
    p_better: float  # One-sided, and of this suite alone.
    model_shows: bool  # By the one test over all the suites.

    @property
    def name(self) -> str:
        return self._of_its_speaker(self.primary.suite)

    @property
    def place(self) -> str:
        """Where it was measured, in words for a reader who does not know the suite."""
        return self._of_its_speaker(suite_named(self.primary.suite).place)

    def _of_its_speaker(self, text: str) -> str:
        return f"{text} ({self.speaker})" if self.speaker else text

    @property
    def tone(self) -> Tone:
        return _TONES.get(self.outcome, Tone.UNKNOWN)

    @property
    def has_control(self) -> bool:
        return self.outcome is not Outcome.NO_CONTROL

    @property
    def is_unclear(self) -> bool:
        return self.outcome in (Outcome.UNCLEAR, Outcome.UNCLEAR_AMONG_MANY)


def effects(primaries: Sequence[Primary]) -> list[Effect]:
    planned = [primary for primary in primaries if _test(primary)]
    by_model = grouped(planned, lambda primary: primary.score.model)
    combined = stats.holm([_p_of_showing(own) for own in by_model.values()])
    shows = {model: p <= _ONE_SIDE for model, p in zip(by_model, combined, strict=True)}
    speakers = distinguishing_names([primary.score.labels for primary in primaries])
    found = []
    for other, speaker in zip(primaries, speakers, strict=True):
        obstacle, (better, worse) = _obstacle(other), _one_sided(other)
        model_shows = shows.get(other.score.model, False)
        outcome = obstacle or _outcome(better, worse, len(planned), model_shows=model_shows)
        found.append(Effect(other, speaker, outcome, not obstacle, better, model_shows))
    return found


def _p_of_showing(of_one_model: Sequence[Primary]) -> float:
    """Returns Fisher's combination of the suites' tests, which rest on separate replies.

    The tests within a suite, as by two judges, do not. So there the best pays for their number.
    """
    by_suite = grouped(of_one_model, lambda primary: primary.suite).values()
    best = (len(own) * min(_one_sided(primary)[0] for primary in own) for own in by_suite)
    return stats.fisher([min(1.0, p) for p in best])


def _one_sided(primary: Primary) -> tuple[float, float]:
    """Returns the p of the persona doing better than none, and that of it doing worse.

    A test that could not be made still counts, so that a failure never helps the others to pass.
    """
    row, level = _test(primary), primary.score.about.tested_at
    if _obstacle(primary) or row is None or row.p is None or row.value is None:
        return 1.0, 1.0
    is_better = (row.value > 0) == (row.better == Better.HIGHER)
    if level is not None:  # It is a distance, whose test has one side and a level of its own.
        return min(1.0, row.p * _ONE_SIDE / level) if is_better else 1.0, 1.0
    return (row.p / 2, 1 - row.p / 2) if is_better else (1 - row.p / 2, row.p / 2)


def _test(primary: Primary) -> Result | None:
    """Returns the row that sets the persona against no persona."""
    score = primary.score
    return score.effect if score.about.tested_at is None else score.persona


def _obstacle(primary: Primary) -> Outcome | None:
    row = _test(primary)
    if row is None:
        return Outcome.NO_CONTROL
    if max(primary.lost, primary.control_lost) > MOSTLY_LOST:
        return Outcome.UNSCORED
    if primary.has(ObstacleKind.DEGENERATE):
        return Outcome.DEGENERATE
    if primary.has(ObstacleKind.LITTLE_SIGNAL):
        return Outcome.LITTLE_SIGNAL
    return Outcome.TOO_LITTLE if row.p is None or row.value is None else None


def _outcome(better: float, worse: float, tests: int, *, model_shows: bool) -> Outcome:
    if better <= _ONE_SIDE and model_shows:
        return Outcome.SHOWS
    if worse * tests < _ONE_SIDE:
        return Outcome.WORSE
    return Outcome.UNCLEAR_AMONG_MANY if min(better, worse) <= _ONE_SIDE else Outcome.UNCLEAR
