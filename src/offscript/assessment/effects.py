"""Whether the persona shows in each suite, with the tests corrected for their number."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from offscript import stats
from offscript.assessment.obstacles import Trouble
from offscript.assessment.primaries import Primary, told_apart
from offscript.runs import MOSTLY_LOST, Result
from offscript.stats import LEVEL
from offscript.suites.metric import Better
from offscript.suites.verdict import Tone


class Outcome(StrEnum):
    SHOWS = "shows"
    WORSE = "worse than no persona"
    UNCLEAR_AMONG_MANY = "not clear, given the number of tests"
    UNCLEAR = "not clear"
    UNSCORED = "too much unscored"
    LITTLE_SIGNAL = "too little signal"
    DEGENERATE = "not as a character"
    TOO_LITTLE = "too little to test"
    NO_CONTROL = "no control"


_TONES = {Outcome.SHOWS: Tone.GOOD, Outcome.WORSE: Tone.BAD, Outcome.DEGENERATE: Tone.BAD}


@dataclass(frozen=True)
class Effect:
    primary: Primary
    name: str
    outcome: Outcome
    tested: bool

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
    obstacles = list(map(_obstacle, primaries))
    # One that could not be made still counts, so that a failure never helps the others to pass.
    planned = {n: _test(each) for n, each in enumerate(primaries)}
    p_values = {n: 1.0 if row.p is None else row.p for n, row in planned.items() if row}
    adjusted = dict(zip(p_values, stats.holm(list(p_values.values())), strict=True))
    speakers = told_apart([each.score.labels for each in primaries])
    return [
        Effect(
            each,
            f"{each.suite} ({speakers[n]})" if speakers[n] else each.suite,
            obstacles[n] or _outcome(each, p_values[n], adjusted[n]),
            tested=not obstacles[n],
        )
        for n, each in enumerate(primaries)
    ]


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
    if primary.has(Trouble.DEGENERATE):
        return Outcome.DEGENERATE
    if primary.has(Trouble.LITTLE_SIGNAL):
        return Outcome.LITTLE_SIGNAL
    return Outcome.TOO_LITTLE if row.p is None or row.value is None else None


def _outcome(primary: Primary, p: float, adjusted: float) -> Outcome:
    if p >= LEVEL or p > (primary.score.about.tested_at or LEVEL):
        return Outcome.UNCLEAR
    if adjusted >= LEVEL:
        return Outcome.UNCLEAR_AMONG_MANY
    row = _test(primary)
    assert row is not None and row.value is not None
    return Outcome.SHOWS if (row.value > 0) == (row.better == Better.HIGHER) else Outcome.WORSE
