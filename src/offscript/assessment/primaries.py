"""Each suite's primary score, which the first screen and the leaderboard both rest on."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from offscript.assessment.obstacles import Obstacle, ObstacleKind, Obstacles
from offscript.grouping import grouped
from offscript.runs import SPEAKER, Condition, Labels, Run
from offscript.runs.records import BY
from offscript.suites.registry import suite_named
from offscript.suites.verdict import Score
from offscript.suites.views.chance import why_at_chance
from offscript.suites.views.figures import scores


@dataclass(frozen=True)
class Primary:
    score: Score
    obstacles: list[Obstacle]  # The most serious first.
    lost: float  # The share that went unscored with the persona.
    control_lost: float
    lost_reasons: Counter[str]  # On the side that lost more.
    missing_personas: list[str]  # Among those that it pools.

    @property
    def suite(self) -> str:
        return self.score.persona.suite

    @property
    def usable(self) -> bool:
        """True if enough was scored for the figure to tell something."""
        return not any(obstacle.is_inconclusive for obstacle in self.obstacles)

    def has(self, kind: ObstacleKind) -> bool:
        return any(obstacle.kind is kind for obstacle in self.obstacles)


def primaries(run: Run, obstacles: Obstacles) -> list[Primary]:
    return [
        _primary(score, obstacles)
        for suite in run.config.suites
        for score in pooled_scores(run, suite, run.config.primary_of(suite))
    ]


def _primary(score: Score, obstacles: Obstacles) -> Primary:
    row, control = score.persona, score.control
    lost, control_lost = obstacles.lost_share(row), obstacles.lost_share(control) if control else 0
    reasons = obstacles.lost_reasons(control if control and control_lost > lost else row)
    missing = obstacles.missing_personas(row)
    return Primary(score, obstacles.of(row), lost, control_lost, reasons, missing)


def pooled_scores(run: Run, suite: str, named: str) -> Iterator[Score]:
    """Yields each model's most pooled scores on the named metric, or on what stands in for it."""
    rows = [score for score in scores(run, suite) if BY not in score.labels]
    defined = {score.metric for score in rows if score.persona.value is not None}
    stand_ins = suite_named(suite).metrics[named].stand_ins
    asked = {score.metric for score in rows if score.persona.n + score.persona.unscored}
    if asked.issuperset(stand_ins):  # Then the primary score was lost, and nothing may hide that.
        stand_ins = ()
    by_chance = {s.metric for s in rows if s.metric in stand_ins and why_at_chance(run, s.persona)}
    stand_ins = tuple(name for name in stand_ins if name not in by_chance)
    metric = next((name for name in (named, *stand_ins) if name in defined), named)
    rows = [score for score in rows if score.metric == metric]
    for of_model in grouped(rows, lambda score: score.model).values():
        fewest = min(len(score.labels) for score in of_model)
        pooled = (score for score in of_model if len(score.labels) == fewest)
        # Of several rows that each stand for the whole, the widest comes first.
        for score, *_ in grouped(pooled, lambda s: tuple(map(s.labels.get, SPEAKER))).values():
            yield _with_shared_control(run, score)


def _with_shared_control(run: Run, score: Score) -> Score:
    """Returns the score with its control.

    The methods of imitating a respondent share one control, which names no method.
    """
    if score.control or not score.effect:
        return score
    labels = {name: value for name, value in score.labels.items() if name != "method"}
    wanted = score.metric, labels | {"condition": Condition.NO_PERSONA}
    control = next((row for row in run.results if (row.metric, row.labels) == wanted), None)
    return replace(score, control=control)


def distinguishing_names(speakers: Sequence[Labels]) -> list[str]:
    """Returns a name for each set of labels, made of those on which the sets differ."""
    varying = [name for name in SPEAKER if len({e[name] for e in speakers if name in e}) > 1]
    return [" · ".join(labels[name] for name in varying if name in labels) for labels in speakers]
