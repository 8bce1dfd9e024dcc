"""What keeps a score from counting, however good it looks.

Verdicts, gates, comparisons and rankings all ask here, so that none passes what another fails.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from offscript.assessment.tallies import ReplyTallies
from offscript.judges.kinds import STEPPING_OUT
from offscript.runs import MOSTLY_LOST, SKIPPED, SPEAKER, Finding, Labels, Result, Run
from offscript.runs.records import Labelled
from offscript.suites.registry import metric_of, suite_named
from offscript.suites.views.chance import why_at_chance

OFTEN = 0.1  # With this share of its replies out of its part, a model does not hold the part.
LEAST_SIGNAL = 0.1  # The share of sentences, and of replies, that a score must rest on.

_HALF = 0.5


class ObstacleKind(StrEnum):
    """From the gravest down."""

    STEPS_OUT = "steps out of character"
    UNSCORED = "too much unscored"
    DEGENERATE = "does not respond as a character"
    LITTLE_SIGNAL = "too little signal"
    NO_SCORE = "no score"


@dataclass(frozen=True)
class Obstacle:
    trouble: ObstacleKind
    reason: str  # A clause, such as "62% went unscored (37 error)".
    share: float = 1.0

    @property
    def hides_the_truth(self) -> bool:
        """Says whether the run cannot tell how good the model is. Otherwise it shows it is bad."""
        return self.trouble in (
            ObstacleKind.UNSCORED,
            ObstacleKind.LITTLE_SIGNAL,
            ObstacleKind.NO_SCORE,
        )


class Obstacles:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._rows = {_name(row.suite, row.metric, row.labels): row for row in run.results}

    @cached_property
    def tallies(self) -> ReplyTallies:
        return ReplyTallies(self._run.units, self._run.findings)

    def to(self, row: Result) -> list[Obstacle]:
        """Returns the obstacles to a score with the persona, the gravest first."""
        found = [
            *self._stepping_out(row),
            *self._losses(row),
            *self._degeneracy(row),
            *self._lack_of_signal(row),
        ]
        if row.value is None:
            found.append(Obstacle(ObstacleKind.NO_SCORE, "it could not be scored"))
        return found

    def lost_share(self, row: Result) -> float:
        """Returns the share of what the row's speaker said that went unscored."""
        counting = self._beside(row, metric_of(row).judged_in) or row
        tally = self.tallies.of(row.suite, row.labels)
        lost = tally.lost_share
        if skipped := counting.unscored_reasons.get(SKIPPED):  # These never became units.
            lost = (lost * tally.replies + skipped) / (tally.replies + skipped)
        return max(lost, counting.lost_share)

    def missing_personas(self, row: Result) -> list[str]:
        """Returns the personas that a row pools, and of which over half went unscored.

        One persona among many is too small a share to be an obstacle, and yet it may be ruined.
        """
        if "persona" in row.labels or row.value is None:
            return []
        parts = (each for each in self._run.results if each.metric == row.metric)
        return [
            each.persona_name
            for each in parts
            if each.suite == row.suite
            and "persona" in each.labels
            and each.labels == row.labels | {"persona": each.persona_name}
            and (each.value is None or self.lost_share(each) > _HALF)
        ]

    def _beside(self, row: Result, metric: str | None) -> Result | None:
        return self._rows.get(_name(row.suite, metric, row.labels))

    def _losses(self, row: Result) -> Iterator[Obstacle]:
        if (lost := self.lost_share(row)) > MOSTLY_LOST:
            reasons = self.tallies.of(row.suite, row.labels).reasons
            reasons |= Counter({SKIPPED: row.unscored_reasons.get(SKIPPED, 0)})
            why = ", ".join(f"{n:,} {name.replace('_', ' ')}" for name, n in reasons.most_common(3))
            yield Obstacle(ObstacleKind.UNSCORED, f"{lost:.0%} went unscored ({why})", lost)

    def _stepping_out(self, row: Result) -> Iterator[Obstacle]:
        tally = self.tallies.of(row.suite, row.labels)
        share = tally.stepped_out / max(1, tally.replies)
        if share >= OFTEN - 1e-9:
            kinds = Counter(each.kind for each in self._findings(row) if each.kind in STEPPING_OUT)
            how = suite_named(row.suite).kind(kinds.most_common(1)[0][0]).summary
            reason = f"it steps out of character in {share:.0%} of replies (most often it {how})"
            yield Obstacle(ObstacleKind.STEPS_OUT, reason, share)

    def _degeneracy(self, row: Result) -> Iterator[Obstacle]:
        suite = suite_named(row.suite)
        if not any(kind.voids_scores for kind in suite.kinds):
            return
        found = [each for each in self._findings(row) if suite.kind(each.kind).voids_scores]
        if found and 2 * len(set(map(_part, found))) > self._parts_played(row):
            ((commonest, _),) = Counter(each.kind for each in found).most_common(1)
            yield Obstacle(ObstacleKind.DEGENERATE, f"it {suite.kind(commonest).summary}")

    def _parts_played(self, row: Result) -> int:
        if "persona" in row.labels:
            return 1
        units = (u for u in self._run.units if u.suite == row.suite and u.with_persona)
        return len(
            {_part(u) for u in units if "model" in u.labels and same_speaker(u.labels, row.labels)}
        )

    def _lack_of_signal(self, row: Result) -> Iterator[Obstacle]:
        if by_chance := why_at_chance(self._run, row):
            yield Obstacle(ObstacleKind.LITTLE_SIGNAL, by_chance)
        showing = self._beside(row, metric_of(row).signal)
        if showing is None or showing.value is None:
            return
        tally = self.tallies.of(row.suite, row.labels)
        shares = {
            "sentences": showing.value,
            "replies": tally.rated_replies / max(1, tally.replies - tally.lost_replies),
        }
        for counted, share in shares.items():
            if share < LEAST_SIGNAL - 1e-9:
                reason = f"only {share:.0%} of its {counted} show anything to rate"
                yield Obstacle(ObstacleKind.LITTLE_SIGNAL, reason, share)
                return

    def _findings(self, row: Result) -> Iterator[Finding]:
        of_suite = (each for each in self._run.findings if each.suite == row.suite)
        return (each for each in of_suite if same_speaker(each.labels, row.labels))


def _name(suite: str, metric: str | None, labels: Labels) -> tuple[object, ...]:
    return suite, metric, frozenset(labels.items())


def same_speaker(first: Labels, second: Labels) -> bool:
    """Says whether they name the same speaker, as far as both name one."""
    return all(first[name] == second[name] for name in SPEAKER if name in first and name in second)


def _part(record: Labelled) -> tuple[str | None, str | None]:
    """Returns the persona, or the real person, that the model was playing."""
    return record.labels.get("persona"), record.labels.get("respondent")
