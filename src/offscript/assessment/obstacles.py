"""What keeps a score from counting, however good it looks.

Verdicts, gates, comparisons and rankings all ask here, so that none passes what another fails.
"""

from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from offscript.assessment.tallies import replies_in, tally_replies, total_tally
from offscript.judges.kinds import STEPPING_OUT
from offscript.runs import MOSTLY_LOST, SKIPPED, SPEAKER, Labels, ReplyTally, Result, Run
from offscript.runs.records import speaker_in
from offscript.suites.registry import metric_of, suite_named
from offscript.suites.unscored import reasons_text
from offscript.suites.views.chance import why_at_chance

OFTEN = 0.1  # A model fails if this share of its replies steps out of character.
LEAST_SIGNAL = 0.1  # The share of sentences, and of replies, that a score must rest on.

_HALF = 0.5
_Part = tuple[str | None, str | None]


class ObstacleKind(StrEnum):
    """The most serious first."""

    STEPS_OUT = "steps out of character"
    UNSCORED = "too much unscored"
    DEGENERATE = "does not respond as a character"
    LITTLE_SIGNAL = "too little signal"
    NO_SCORE = "no score"


@dataclass(frozen=True)
class Obstacle:
    kind: ObstacleKind
    reason: str  # A clause, such as "62% went unscored, because the judge timed out".
    share: float = 1.0

    @property
    def is_inconclusive(self) -> bool:
        """True if it leaves the model's quality unknown, and false if it shows a bad model."""
        return self.kind in (
            ObstacleKind.UNSCORED,
            ObstacleKind.LITTLE_SIGNAL,
            ObstacleKind.NO_SCORE,
        )


class Obstacles:
    """Finds the reasons why a score of one run does not count."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._rows = {_row_key(row.suite, row.metric, row.labels): row for row in run.results}

    @cached_property
    def _tallies(self) -> list[ReplyTally]:
        if self._run.tallies is not None:
            return self._run.tallies
        return tally_replies(replies_in(self._run.units), self._run.findings)

    def tally(self, row: Result) -> ReplyTally:
        """Returns the tally of the replies of the row's speaker."""
        return total_tally(self._tallies, row.suite, row.labels)

    def of(self, row: Result) -> list[Obstacle]:
        """Returns the obstacles to a score with the persona, the most serious first."""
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
        counting = self._sibling_row(row, metric_of(row).judged_in) or row
        tally = self.tally(row)
        lost = tally.lost_share
        if skipped := counting.unscored_reasons.get(SKIPPED):  # These never became units.
            lost = (lost * tally.replies + skipped) / (tally.replies + skipped)
        return max(lost, counting.lost_share)

    def lost_reasons(self, row: Result) -> Counter[str]:
        """Returns how many units of the row's speaker went unscored, by reason."""
        skipped = Counter({SKIPPED: row.unscored_reasons.get(SKIPPED, 0)})
        return Counter(self.tally(row).unscored_reasons) | skipped

    def missing_personas(self, row: Result) -> list[str]:
        """Returns the personas that a row pools, and of which over half went unscored.

        One persona among many is too small a share to be an obstacle, even if all of it failed.
        """
        if "persona" in row.labels or row.value is None:
            return []
        parts = (result for result in self._run.results if result.metric == row.metric)
        return [
            part.persona_name
            for part in parts
            if part.suite == row.suite
            and "persona" in part.labels
            and part.labels == row.labels | {"persona": part.persona_name}
            and (part.value is None or self.lost_share(part) > _HALF)
        ]

    def _sibling_row(self, row: Result, metric: str | None) -> Result | None:
        return self._rows.get(_row_key(row.suite, metric, row.labels))

    def _losses(self, row: Result) -> Iterator[Obstacle]:
        if (lost := self.lost_share(row)) > MOSTLY_LOST:
            why = reasons_text(dict(self.lost_reasons(row).most_common(3)))
            reason = f"{lost:.0%} went unscored" + (f", because {why}" if why else "")
            yield Obstacle(ObstacleKind.UNSCORED, reason, lost)

    def _stepping_out(self, row: Result) -> Iterator[Obstacle]:
        tally = self.tally(row)
        share = tally.stepped_out / max(1, tally.replies)
        if share >= OFTEN - 1e-9:
            kinds, _ = self._findings_of(row, STEPPING_OUT)
            how = suite_named(row.suite).kind(kinds.most_common(1)[0][0]).summary
            reason = f"it steps out of character in {share:.0%} of replies (most often it {how})"
            yield Obstacle(ObstacleKind.STEPS_OUT, reason, share)

    def _degeneracy(self, row: Result) -> Iterator[Obstacle]:
        suite = suite_named(row.suite)
        voiding = {kind.name for kind in suite.kinds if kind.voids_scores}
        kinds, parts = self._findings_of(row, voiding) if voiding else (Counter(), set())
        if kinds and 2 * len(parts) > self._parts_played(row):
            ((commonest, _),) = kinds.most_common(1)
            yield Obstacle(ObstacleKind.DEGENERATE, f"it {suite.kind(commonest).summary}")

    def _parts_played(self, row: Result) -> int:
        if "persona" in row.labels:
            return 1
        units = (u for u in self._run.units if u.suite == row.suite and u.with_persona)
        own = (u.labels for u in units if "model" in u.labels)
        return len({_part(labels) for labels in own if same_speaker(labels, row.labels)})

    def _lack_of_signal(self, row: Result) -> Iterator[Obstacle]:
        if by_chance := why_at_chance(self._run, row):
            yield Obstacle(ObstacleKind.LITTLE_SIGNAL, by_chance)
        showing = self._sibling_row(row, metric_of(row).signal)
        if showing is None or showing.value is None:
            return
        tally = self.tally(row)
        shares = {
            "sentences": showing.value,
            "replies": tally.rated_replies / max(1, tally.replies - tally.lost_replies),
        }
        for counted, share in shares.items():
            if share < LEAST_SIGNAL - 1e-9:
                reason = f"only {share:.0%} of its {counted} show anything to rate"
                yield Obstacle(ObstacleKind.LITTLE_SIGNAL, reason, share)
                return

    @cached_property
    def _finding_counts(self) -> Counter[tuple[str, str, tuple[tuple[str, str], ...]]]:
        """By suite, kind and speaker. An audit's findings may be too many to read for each row."""
        names = (*SPEAKER, "respondent")
        return Counter(
            (found.suite, found.kind, tuple(e for e in found.labels.items() if e[0] in names))
            for found in self._run.findings
        )

    def _findings_of(self, row: Result, kinds: Container[str]) -> tuple[Counter[str], set[_Part]]:
        """Returns the speaker's count of findings of each of these kinds, and who it played."""
        counts, parts, speaker = Counter[str](), set[_Part](), speaker_in(row.labels)
        for (suite, kind, labels), count in self._finding_counts.items():
            if suite == row.suite and kind in kinds and same_speaker(dict(labels), speaker):
                counts[kind] += count
                parts.add(_part(dict(labels)))
        return counts, parts


def _row_key(suite: str, metric: str | None, labels: Labels) -> tuple[object, ...]:
    return suite, metric, frozenset(labels.items())


def same_speaker(first: Labels, second: Labels) -> bool:
    """True if they agree on every label of a speaker that both have."""
    return all(first[name] == second[name] for name in SPEAKER if name in first and name in second)


def _part(labels: Labels) -> _Part:
    """Returns the persona, or the real person, that the model was playing."""
    return labels.get("persona"), labels.get("respondent")
