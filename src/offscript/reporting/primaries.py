"""Each suite's primary score, which the first screen and the leaderboard both rest on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from offscript.inputs.scenario_files import TASKS
from offscript.reporting.figures import Score, scores
from offscript.runs import MOSTLY_LOST, Labels, Run, lost_replies
from offscript.suites.grouping import grouped

SPEAKER = ("model", "persona", "method", "asset", "judge")
# PersonaScore needs all five tasks, and the local judge rates two.
_STAND_INS = {"persona_score": ("persona_consistency", *TASKS)}


@dataclass(frozen=True)
class Primary:
    score: Score
    lost: float  # The share that went unscored with the persona.
    control_lost: float

    @property
    def suite(self) -> str:
        return self.score.persona.suite

    @property
    def usable(self) -> bool:
        return self.score.persona.value is not None and self.lost <= MOSTLY_LOST


def primaries(run: Run) -> list[Primary]:
    return [each for suite in run.settings["suites"] for each in _of_suite(run, suite)]


def _of_suite(run: Run, suite: str) -> Iterator[Primary]:
    rows, named = scores(run, suite), run.settings["suites"][suite]["primary"]
    defined = {score.metric for score in rows if score.persona.value is not None}
    metric = next((each for each in (named, *_STAND_INS.get(named, ())) if each in defined), named)
    rows = [score for score in rows if score.metric == metric]
    for of_model in grouped(rows, lambda score: score.labels["model"]).values():
        fewest = min(len(score.labels) for score in of_model)
        pooled = (score for score in of_model if len(score.labels) == fewest)
        # A survey of respondents has a row for each sum of traits, and the widest comes first.
        for score, *_ in grouped(pooled, lambda s: tuple(map(s.labels.get, SPEAKER))).values():
            score = _with_shared_control(run, score)
            yield Primary(score, *(_lost(run, score, side) for side in ("persona", "no_persona")))


def _with_shared_control(run: Run, score: Score) -> Score:
    """The methods of imitating a respondent share one control, which names no method."""
    if score.control or not score.effect:
        return score
    labels = {name: value for name, value in score.labels.items() if name != "method"}
    wanted = score.metric, labels | {"condition": "no_persona"}
    control = next((row for row in run.results if (row.metric, row.labels) == wanted), None)
    return replace(score, control=control)


def _lost(run: Run, score: Score, condition: str) -> float:
    """Of units or of whole replies, whichever is more."""
    row = score.persona if condition == "persona" else score.control
    if row is None:
        return 0
    if row.suite == "audit":  # No call made its replies, and its units may be millions.
        return row.lost_share
    wanted = {name: row.labels[name] for name in (*SPEAKER, "condition") if name in row.labels}
    own = [u for u in run.units if u.suite == row.suite and wanted.items() <= u.labels.items()]
    return max(run.lost_share(row), lost_replies(own))


def told_apart(everyone: Sequence[Labels]) -> list[str]:
    """For each, the labels that are not the same for all who have them."""
    varying = [name for name in SPEAKER if len({e[name] for e in everyone if name in e}) > 1]
    return [" · ".join(labels[name] for name in varying if name in labels) for labels in everyone]
