"""Each suite's primary score, which the first screen and the leaderboard both rest on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from offscript.grouping import grouped
from offscript.runs import MOSTLY_LOST, SPEAKER, Condition, Labels, Result, Run, lost_replies
from offscript.suites.base import Measures
from offscript.suites.registry import metric_of, suite_named
from offscript.suites.verdict import Score
from offscript.suites.views.figures import scores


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
    stand_ins = suite_named(suite).metrics[named].stand_ins
    metric = next((each for each in (named, *stand_ins) if each in defined), named)
    rows = [score for score in rows if score.metric == metric]
    for of_model in grouped(rows, lambda score: score.labels["model"]).values():
        fewest = min(len(score.labels) for score in of_model)
        pooled = (score for score in of_model if len(score.labels) == fewest)
        # Of several rows that each stand for the whole, the widest comes first.
        for score, *_ in grouped(pooled, lambda s: tuple(map(s.labels.get, SPEAKER))).values():
            score = _with_shared_control(run, score)
            yield Primary(score, _lost(run, score.persona), _lost(run, score.control))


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


def lost_share(run: Run, row: Result) -> float:
    """Returns the share of the row's units that went unscored."""
    judged_in = metric_of(row).judged_in
    counting = (r for r in run.results if (r.metric, r.labels) == (judged_in, row.labels))
    return next(counting, row).lost_share


def _lost(run: Run, row: Result | None) -> float:
    """Returns the share of the row's units, or of its replies if more, that went unscored."""
    if row is None:
        return 0
    if suite_named(row.suite).measures is Measures.LOGS:  # Its units may be millions.
        return row.lost_share
    wanted = {name: row.labels[name] for name in (*SPEAKER, "condition") if name in row.labels}
    own = [u for u in run.units if u.suite == row.suite and wanted.items() <= u.labels.items()]
    return max(lost_share(run, row), lost_replies(own))


def told_apart(everyone: Sequence[Labels]) -> list[str]:
    """Returns a name for each set of labels, made of those on which the sets differ."""
    varying = [name for name in SPEAKER if len({e[name] for e in everyone if name in e}) > 1]
    return [" · ".join(labels[name] for name in varying if name in labels) for labels in everyone]
