"""From units to result rows: every metric, for each breakdown and condition, with intervals."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from statistics import fmean

from offscript import stats
from offscript.grouping import grouped
from offscript.runs import Condition, Labels, Result, Unit
from offscript.stats import Estimate, Observation
from offscript.suites.atomic import scores
from offscript.suites.atomic.contrasts import contrasts
from offscript.suites.atomic.definitions import CORRELATED, METRICS, NAME
from offscript.suites.atomic.scores import RatedReply, Retest
from offscript.suites.clustering import MANY, Clustering
from offscript.suites.metric import Better

_EACH_PERSONA = (
    ("persona",),
    ("persona", "trait", "level"),
    ("persona", "task"),
    ("persona", "trait", "level", "task"),
)
_ACROSS_PERSONAS = ((), ("trait",), ("level",), ("task",))


def _by_labels(
    replies: Iterable[RatedReply], *names: str
) -> dict[tuple[str, ...], list[RatedReply]]:
    return grouped(replies, lambda reply: tuple(reply.labels.get(name, "") for name in names))


@dataclass(frozen=True)
class _Weighting:
    """How the replies of one row are weighted and clustered."""

    equal_tasks: bool
    clustering: Clustering

    @classmethod
    def of(cls, replies: Sequence[RatedReply], *, equal_tasks: bool) -> "_Weighting":
        clustering = Clustering.of({(reply.persona_name, reply.item) for reply in replies})
        if not clustering.by_persona and len({reply.item for reply in replies}) == 1:
            clustering = replace(clustering, question="run")
        return cls(equal_tasks, clustering)

    def question(self, reply: RatedReply) -> Hashable:
        return reply.run if self.clustering.question == "run" else reply.item

    def stratum(self, reply: RatedReply) -> tuple[str, ...]:
        """Returns the stratum of a reply.

        Strata count equally, however many of their replies could be scored.
        """
        labels = reply.labels
        return labels["persona"], labels["trait"], labels["task"] if self.equal_tasks else ""


def _sentences(reply: RatedReply) -> int:
    return len(reply.ratings)


def _judged_sentences(reply: RatedReply) -> int:
    return len(reply.ratings) + reply.silent


def _once(reply: RatedReply) -> int:
    return 1


class _ReplyMetric:
    """Averaged over the replies of a run, then over runs, skipping what is undefined."""

    def __init__(
        self,
        score: Callable[[RatedReply], float | None],
        *,
        bounds: tuple[float, float] = (0, 1),
        trials: Callable[[RatedReply], int] | None = None,  # Given for a rate.
        pooled: bool = False,  # A share of all sentences, not a mean of replies.
        counted: Callable[[RatedReply], int] = _sentences,  # What a reply adds to `n`.
    ) -> None:
        self._score, self._bounds, self._trials, self._pooled = score, bounds, trials, pooled
        self._counted, self._step = counted, stats.UNIT_STEP * (bounds[1] - bounds[0])

    def _observed(
        self, replies: Sequence[RatedReply], scope: _Weighting
    ) -> dict[RatedReply, Observation]:
        values = {reply: value for reply in replies if (value := self._score(reply)) is not None}
        observed = {}
        for stratum in grouped(values, scope.stratum).values():
            runs = grouped(stratum, lambda reply: reply.run)
            for run in runs.values():
                for reply in run:
                    trials = self._trials(reply) if self._trials else 1
                    weight = trials if self._pooled else 1 / (len(runs) * len(run))
                    observed[reply] = scope.clustering.observation(
                        values[reply],
                        reply.persona_name,
                        scope.question(reply),
                        weight,
                        trials,
                    )
        return observed

    def clustered_by(self, scope: _Weighting) -> str:
        return scope.clustering.columns

    def value(self, replies: Sequence[RatedReply], scope: _Weighting) -> float | None:
        seen = self._observed(replies, scope).values()
        return fmean([one.value for one in seen], [one.weight for one in seen]) if seen else None

    def estimate(self, replies: Sequence[RatedReply], scope: _Weighting) -> tuple[Estimate, int]:
        observed = self._observed(replies, scope)
        interval = stats.rate if self._trials else partial(stats.mean, step=self._step)
        estimate = interval(list(observed.values())).within(*self._bounds)
        return estimate, sum(map(self._counted, observed))

    def effect(
        self, persona: Sequence[RatedReply], control: Sequence[RatedReply], scope: _Weighting
    ) -> tuple[Estimate, int]:
        observed = self._observed(persona, scope) | self._observed(control, scope)
        first, second = (
            grouped(
                (reply for reply in side if reply in observed),
                lambda reply: (scope.stratum(reply), scope.question(reply), reply.item),
            )
            for side in (persona, control)
        )
        shared = [key for key in first if key in second]
        per_stratum = Counter(stratum for stratum, _, _ in shared)

        def of_item(replies: list[RatedReply], weight: float) -> Observation:
            seen = [observed[reply] for reply in replies]
            trials = [point.trials for point in seen]
            value = fmean([point.value for point in seen], trials if self._pooled else None)
            return seen[0]._replace(value=value, weight=weight, trials=sum(trials))

        pairs = []
        for key in shared:
            weight = 1 / per_stratum[key[0]]
            pairs.append((of_item(first[key], weight), of_item(second[key], weight)))
        of_means = partial(stats.mean_difference, step=self._step)
        interval = stats.rate_difference if self._trials else of_means
        widest = self._bounds[1] - self._bounds[0]
        paired = (reply for key in shared for reply in (*first[key], *second[key]))
        return interval(pairs).within(-widest, widest), sum(map(self._counted, paired))


class _RetestMetric:
    """Computed within one persona, trait and task, then averaged over those."""

    def __init__(
        self,
        score: Callable[[Sequence[RatedReply]], Retest | None],
        floor: float,
        counted: Callable[[RatedReply], int] = _sentences,
    ) -> None:
        self._score, self._floor, self._counted = score, floor, counted

    def clustered_by(self, scope: _Weighting) -> str:
        return "persona" if scope.clustering.by_persona else "run"

    def _cells(self, replies: Sequence[RatedReply]) -> dict[tuple[str, ...], tuple[Retest, int]]:
        return {
            cell: (retest, sum(self._counted(reply) for reply in members if reply.ratings))
            for cell, members in _by_labels(replies, "persona", "trait", "task").items()
            if (retest := self._score(members)) is not None
        }

    @staticmethod
    def _averaged(
        cells: dict[tuple[str, ...], Retest], scope: _Weighting, *, test: bool
    ) -> Estimate:
        if not cells:
            return Estimate()
        if scope.clustering.by_persona:
            sizes = Counter(cell[0] for cell in cells)
            seen = [Observation(r.value, cell[0], 1 / sizes[cell[0]]) for cell, r in cells.items()]
            return stats.mean(seen, test=test, step=stats.UNIT_STEP)

        return scores.retest_estimate(list(cells.values()), difference=test)

    def value(self, replies: Sequence[RatedReply], scope: _Weighting) -> float | None:
        return self.estimate(replies, scope)[0].value

    def estimate(self, replies: Sequence[RatedReply], scope: _Weighting) -> tuple[Estimate, int]:
        cells = self._cells(replies)
        estimate = self._averaged({cell: r for cell, (r, _) in cells.items()}, scope, test=False)
        return estimate.within(self._floor, 1), sum(count for _, count in cells.values())

    def effect(
        self, persona: Sequence[RatedReply], control: Sequence[RatedReply], scope: _Weighting
    ) -> tuple[Estimate, int]:
        first, second = self._cells(persona), self._cells(control)
        differences, count = {}, 0
        for cell in filter(second.__contains__, first):
            (a, count_a), (b, count_b) = first[cell], second[cell]
            differences[cell] = a - b
            count += count_a + count_b
        widest = 1 - self._floor
        return self._averaged(differences, scope, test=True).within(-widest, widest), count


_FORMULAS: dict[str, _ReplyMetric | _RetestMetric] = {
    "acc_atom": _ReplyMetric(scores.acc_atom, trials=_sentences),
    "ic_atom": _ReplyMetric(scores.ic_atom),
    "rc_atom": _RetestMetric(scores.rc_atom, floor=-1),
    "mean_score": _ReplyMetric(scores.mean_score, bounds=(1, 5)),
    "valid_share": _ReplyMetric(
        scores.valid_share, trials=_judged_sentences, pooled=True, counted=_judged_sentences
    ),
    "acc_response": _ReplyMetric(scores.acc_response, trials=_once, counted=_once),
    "rc_response": _RetestMetric(scores.rc_response, floor=0, counted=_once),
    "acc_whole": _ReplyMetric(scores.acc_whole, trials=_once, counted=_once),
    "hidden_breaks": _ReplyMetric(scores.hidden_breaks, trials=_once, counted=_once),
}
_OF_WHOLE_RATINGS = ("acc_whole", "hidden_breaks")
_OF_REPLIES = ("acc_response", "rc_response", *_OF_WHOLE_RATINGS)


def compute(units: Iterable[Unit], *, equal_tasks: bool) -> list[Result]:
    """Returns the suite's result rows.

    `equal_tasks` averages the tasks, as the paper does. Otherwise prompts count equally.
    """
    results: list[Result] = []
    # With one trait or one task, several groups are the same replies.
    rows_of = cache(lambda group: list(_rows(group, equal_tasks)))
    for (model, judge), replies in _by_labels(
        scores.rated_replies(units), "model", "judge"
    ).items():
        common = {"model": model} | ({"judge": judge} if judge else {})
        several = len({reply.persona_name for reply in replies}) > 1
        for names in (*(_ACROSS_PERSONAS if several else ()), *_EACH_PERSONA):
            for values, group in _by_labels(replies, *names).items():
                labels = {name: value for name, value in zip(names, values, strict=True) if value}
                if labels or not names:  # Personas with no target have no level to be pooled under.
                    rows = rows_of(tuple(group))
                    results += (replace(r, labels=common | labels | r.labels) for r in rows)
        results += _correlations(replies, common)
        if several:
            results += contrasts(replies, common, _value, equal_tasks=equal_tasks)
    return results


def _value(metric: str, replies: Sequence[RatedReply]) -> float | None:
    return _FORMULAS[metric].value(replies, _Weighting.of(replies, equal_tasks=True))


def _unscored(replies: Iterable[RatedReply], metric: str) -> Counter[str]:
    """Returns what went unscored, in the metric's own units: replies, or else sentences."""
    if metric in _OF_REPLIES:
        return Counter(filter(None, (_why_lost(reply, metric) for reply in replies)))
    return Counter(reason for reply in replies for reason in reply.unscored.elements())


def _why_lost(reply: RatedReply, metric: str) -> str | None:
    if metric in _OF_WHOLE_RATINGS and reply.whole_lost:
        return reply.whole_lost
    if reply.ratings or (metric == "acc_whole" and reply.whole):
        return None
    return next(iter(reply.unscored), None)


def _rows(replies: Sequence[RatedReply], equal_tasks: bool) -> Iterator[Result]:
    scope = _Weighting.of(replies, equal_tasks=equal_tasks)
    sides = grouped(replies, lambda reply: reply.condition)
    levels = {reply.labels.get("level") for reply in replies}
    for name, metric in _FORMULAS.items():
        if name in _OF_WHOLE_RATINGS and not any(e.whole or e.whole_lost for e in replies):
            continue
        better = METRICS[name].better
        if name == "mean_score":
            one_trait = len({reply.trait for reply in replies}) == 1
            if len(levels) > 1 or (levels == {None} and not one_trait):
                continue  # A mean of ratings that ought to differ says nothing.
            better = {"high": Better.HIGHER, "low": Better.LOWER}.get(str(next(iter(levels))))
        found = {
            condition: (metric.estimate(side, scope), side) for condition, side in sides.items()
        }
        if len(sides) == 2:
            found[Condition.EFFECT] = (
                metric.effect(sides[Condition.PERSONA], sides[Condition.NO_PERSONA], scope),
                list(replies),
            )
        for condition, ((estimate, count), members) in found.items():
            yield Result.of(
                estimate,
                suite=NAME,
                metric=name,
                labels={"condition": condition},
                better=better,
                n=count,
                unscored=_unscored(members, name),
                clustered_by=metric.clustered_by(scope),
            )


def _correlations(replies: Sequence[RatedReply], labels: Labels) -> Iterator[Result]:
    """Yields the correlations of atomic with response-level metrics.

    Each persona, trait and task is a point.
    """
    replies = [reply for reply in replies if reply.condition == Condition.PERSONA]
    cells = _by_labels(replies, "persona", "trait", "task")
    if len(cells) < 3:
        return
    many = len({cell[0] for cell in cells}) >= MANY
    values = {
        (cell, name): _value(name, members)
        for cell, members in cells.items()
        for name in {name for pair in CORRELATED.values() for name in pair}
    }
    for metric, (atomic, whole) in CORRELATED.items():
        points = {
            cell: (x, y)
            for cell in cells
            if (x := values[cell, atomic]) is not None and (y := values[cell, whole]) is not None
        }
        estimate = stats.correlation(
            [x for x, _ in points.values()],
            [y for _, y in points.values()],
            [cell[0] if many else "/".join(cell) for cell in points],
        )
        yield Result.of(
            estimate,
            suite=NAME,
            metric=metric,
            labels=labels | {"condition": Condition.PERSONA},
            better=None,
            n=len(points),
            unscored=Counter(
                reason
                for cell in cells.keys() - points.keys()
                for reason, _ in _unscored(cells[cell], atomic).most_common(1)
            ),
            clustered_by="persona" if many else "persona+trait+task",
        )
