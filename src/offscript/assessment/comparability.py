"""Whether two runs' scores on one suite can be compared, and what follows if not."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from offscript.assessment.assessed import Assessment
from offscript.assessment.obstacles import Obstacle, ObstacleKind, same_speaker
from offscript.assessment.pairing import Sides
from offscript.assessment.primaries import Primary
from offscript.phrases import joined
from offscript.runs import Labels
from offscript.runs.comparison import Change, Shift
from offscript.suites.registry import suite_named
from offscript.suites.verdict import Tone

_MAX_LOSS, _LOSS_MARGIN = 0.5, 0.1


class Comparability:
    def __init__(self, earlier: Assessment, later: Assessment, sides: Sides) -> None:
        self.suite, self._sides = sides.suite, sides
        self._verdicts = later.verdicts[sides.suite]
        self._before = [primary for primary in earlier.primaries if primary.suite == sides.suite]
        compared = {unit.model for unit in sides.old}
        self._after = [
            primary
            for primary in later.primaries
            if primary.suite == sides.suite and primary.score.model in compared
        ]

    @cached_property
    def unmeasured_reasons(self) -> list[str]:
        """Why the later run cannot show that nothing got worse."""
        reasons = [
            obstacle.reason
            for primary in self._after
            for obstacle in primary.obstacles
            if obstacle.kind is ObstacleKind.LITTLE_SIGNAL
            or self._is_serious_loss(primary, obstacle)
        ]
        were_missing = {name for primary in self._before for name in primary.missing_personas}
        for other in self._after:
            if newly := [name for name in other.missing_personas if name not in were_missing]:
                reasons.append(f"little or nothing was scored of {joined(newly)}")
        for earlier in self._before:
            labels = self._sides.renamed(earlier.score.labels)
            was_scored, is_asked = earlier.score.persona.value is not None, self._is_asked(labels)
            if was_scored and is_asked and not self._is_still_scored(earlier, labels):
                reasons.append(f"there is no {earlier.score.metric}")
        return list(dict.fromkeys(reasons))

    def _is_serious_loss(self, later: Primary, obstacle: Obstacle) -> bool:
        """True if over half is unscored, or 10 points more than in the baseline."""
        if obstacle.kind is not ObstacleKind.UNSCORED:
            return False
        before = self._earlier_share(later, ObstacleKind.UNSCORED)
        return obstacle.share > min(_MAX_LOSS, before + _LOSS_MARGIN)

    def _is_asked(self, labels: Labels) -> bool:
        return any(same_speaker(labels, unit.labels) for unit in self._sides.new)

    def _is_still_scored(self, before: Primary, labels: Labels) -> bool:
        names = {before.score.metric, before.score.about.replaces}
        return any(
            row.metric in names and row.value is not None and same_speaker(labels, row.labels)
            for row in self._sides.after.results
            if row.suite == self.suite and row.with_persona
        )

    @property
    def new_degeneracies(self) -> Iterator[str]:
        """Each behaviour that voids the later run's scores, and that the earlier run lacked."""
        for primary in self._after:
            earlier = {obstacle.kind for obstacle in self._earlier_obstacles(primary.score.labels)}
            for obstacle in primary.obstacles:
                if obstacle.kind is ObstacleKind.DEGENERATE and obstacle.kind not in earlier:
                    yield f"in {self.suite}, {obstacle.reason}"

    @property
    def warnings(self) -> list[str]:
        later, earlier = (
            [o.reason for e in side for o in e.obstacles[:1] if o.kind is not ObstacleKind.NO_SCORE]
            for side in (self._after, self._before)
        )
        by_run = {"later": [*self.unmeasured_reasons, *later], "earlier": earlier}
        return [
            f"In {self.suite} in the {which} run, {reason}."
            for which, reasons in by_run.items()
            for reason in reasons
        ]

    def qualified(self, change: Change) -> Change:
        """Returns the change, with no verdict that rests on a score which does not count.

        A degenerate model can score well, so fixing it may lower the score and be no regression.
        """
        is_of_breaks = suite_named(self.suite).metrics[change.metric].counts_breaks
        could_flatter = not is_of_breaks and "rule" not in change.labels
        if (
            change.verdict is Shift.WORSE
            and could_flatter
            and self._earlier_obstacles(change.labels)
        ):
            own = [
                verdict for verdict in self._verdicts if same_speaker(change.labels, verdict.labels)
            ]
            if own and all(verdict.tone is Tone.GOOD for verdict in own):
                return replace(change, verdict=Shift.UNCLEAR)
        return self.without_false_gain(change)

    def without_false_gain(self, change: Change) -> Change:
        """Returns the change, which is not called better while the later run has an obstacle."""
        own = (
            primary for primary in self._after if same_speaker(change.labels, primary.score.labels)
        )
        if change.verdict is Shift.BETTER and any(map(self._blocks_gain, own)):
            return replace(change, verdict=Shift.UNCLEAR)
        return change

    def _blocks_gain(self, later: Primary) -> bool:
        """True if it has an obstacle, other than stepping out no more often than before."""
        before = self._earlier_share(later, ObstacleKind.STEPS_OUT)
        return any(
            obstacle.kind is not ObstacleKind.STEPS_OUT or obstacle.share > before
            for obstacle in later.obstacles
        )

    def _earlier_share(self, later: Primary, kind: ObstacleKind) -> float:
        """Returns the same speaker's largest share for this obstacle in the earlier run, or 0."""
        obstacles = self._earlier_obstacles(later.score.labels)
        return max((obstacle.share for obstacle in obstacles if obstacle.kind is kind), default=0)

    def _earlier_obstacles(self, labels: Labels) -> list[Obstacle]:
        alike = (
            e for e in self._before if same_speaker(labels, self._sides.renamed(e.score.labels))
        )
        return [obstacle for primary in alike for obstacle in primary.obstacles]
