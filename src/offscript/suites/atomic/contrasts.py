"""The paper's own findings, as tests: do the scores differ between levels, and between tasks?"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, combinations

from offscript import stats
from offscript.grouping import grouped
from offscript.runs import Condition, Labels, Result
from offscript.stats import Estimate, Observation
from offscript.stats.nested import Cell, nested_gap
from offscript.suites.atomic.definitions import CONTRASTED, METRICS, NAME
from offscript.suites.atomic.scores import RatedReply
from offscript.suites.clustering import MANY

_ORDER = {"level": ("high", "low", "neutral"), "task": ("questionnaire", "essay", "post")}
Score = Callable[[str, Sequence[RatedReply]], float | None]  # A metric's value on some replies.
_Sides = tuple[Sequence[RatedReply], Sequence[RatedReply]]
_Block = tuple[str, ...]
# What a side has of its own.
_MEMBER: dict[str, Callable[[RatedReply], str]] = {
    "level": lambda reply: reply.persona_name,
    "task": lambda reply: reply.item,
}
_WIDEST = {"acc_atom": (-1, 1), "ic_atom": (-1, 1), "rc_atom": (-2, 2)}


def contrasts(
    replies: Sequence[RatedReply], labels: Labels, score: Score, *, equal_tasks: bool
) -> Iterator[Result]:
    own = [reply for reply in replies if reply.condition == Condition.PERSONA]
    for name, order in _ORDER.items():
        sides = grouped(own, lambda reply: reply.labels.get(name))  # noqa: B023
        for first, second in combinations(filter(sides.__contains__, order), 2):
            for metric in CONTRASTED:
                both = sides[first], sides[second]
                estimate, counted = gap(name, metric, both, score, equal_tasks=equal_tasks)
                yield Result.of(
                    estimate.within(*_WIDEST[metric]),
                    suite=NAME,
                    metric=METRICS[metric].gap.name,
                    labels=labels | {name: first, "versus": second, "condition": Condition.PERSONA},
                    better=None,
                    n=sum(len(reply.ratings) for reply in counted),
                    unscored=sum((reply.unscored for reply in chain(*both)), Counter()),
                    clustered_by="persona" if metric == "rc_atom" else "persona,item",
                )


def gap(
    name: str, metric: str, sides: _Sides, score: Score, *, equal_tasks: bool
) -> tuple[Estimate, list[RatedReply]]:
    """Returns the first level or task minus the second, and the replies that this rests on."""
    a, b = (grouped(side, _block(name, metric)) for side in sides)
    values = {key: (score(metric, a[key]), score(metric, b[key])) for key in a if key in b}
    gaps = {key: x - y for key, (x, y) in values.items() if x is not None and y is not None}
    # The paper averages its tasks, though one has ten prompts and the others one.
    sizes = Counter(key[0] if equal_tasks and name == "level" else "" for key in gaps)
    observed = [Observation(value, key, 1 / (sizes[key[0]] or 1)) for key, value in gaps.items()]

    def cells(blocks: Mapping[_Block, list[RatedReply]]) -> list[Cell]:
        """Returns the score of each persona of a level, or prompt of a task, in each block."""
        return [
            Cell(value, key, member)
            for key in gaps
            for member, own in grouped(blocks[key], _MEMBER[name]).items()
            if (value := score(metric, own)) is not None
        ]

    if name == "level":  # Personas always count as a sample, or their quirks would be the level's.
        estimate = nested_gap(observed, cells(a), cells(b), blocks_given=len(gaps) < MANY)
    elif metric == "rc_atom":  # No single prompt has a score.
        estimate = stats.mean(observed, test=True, step=stats.UNIT_STEP)
    else:
        estimate = nested_gap(observed, cells(a), cells(b), members_given_under=MANY)
    return estimate, [reply for key in gaps for reply in (*a[key], *b[key])]


def _block(name: str, metric: str) -> Callable[[RatedReply], _Block]:
    """Returns what both sides share: two levels get the same prompts, and two tasks the persona."""
    if name == "task":
        return lambda reply: (reply.persona_name,)
    if metric == "rc_atom":  # It is a score of all the prompts of a task.
        return lambda reply: (reply.task, reply.trait)
    return lambda reply: (reply.task, reply.item)
