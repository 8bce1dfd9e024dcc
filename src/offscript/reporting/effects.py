"""Whether the persona shows in each suite, with the tests corrected for their number."""

from collections.abc import Sequence
from dataclasses import dataclass

from offscript import stats
from offscript.reporting.primaries import Primary, told_apart
from offscript.runs import MOSTLY_LOST, Result
from offscript.suites.market.verdicts import LEVEL as MARKET_LEVEL

LEVEL = 0.05
OUTCOMES = {  # Each with its tone.
    "shows": "good",
    "worse than no persona": "bad",
    "not clear, given the number of tests": "unknown",
    "not clear": "unknown",
    "too much unscored": "unknown",
    "too little to test": "unknown",
    "no control": "unknown",
}


@dataclass(frozen=True)
class Effect:
    primary: Primary
    name: str
    outcome: str
    tested: bool

    @property
    def tone(self) -> str:
        return OUTCOMES[self.outcome]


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
    """The market's primary metric is itself the distance from no persona."""
    return primary.score.persona if primary.suite == "market" else primary.score.effect


def _obstacle(primary: Primary) -> str | None:
    row = _test(primary)
    if row is None:
        return "no control"
    if max(primary.lost, primary.control_lost) > MOSTLY_LOST:
        return "too much unscored"
    return "too little to test" if row.p is None or row.value is None else None


def _outcome(primary: Primary, p: float, adjusted: float) -> str:
    # The market's own verdict asks for more, and the two must not disagree.
    if p >= LEVEL or (primary.suite == "market" and p > MARKET_LEVEL):
        return "not clear"
    if adjusted >= LEVEL:
        return "not clear, given the number of tests"
    row = _test(primary)
    assert row is not None and row.value is not None
    return "shows" if (row.value > 0) == (row.better == "higher") else "worse than no persona"
