"""The paper's own findings, as tests: do the scores differ between levels, and between tasks?"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations

from offscript import stats
from offscript.grouping import grouped
from offscript.runs import Condition, Labels, Result
from offscript.stats import Observation
from offscript.suites.atomic.definitions import CONTRASTED, METRICS, NAME
from offscript.suites.atomic.scores import Rated

_ORDER = {"level": ("high", "low", "neutral"), "task": ("questionnaire", "essay", "post")}
Score = Callable[[str, Sequence[Rated]], float | None]  # A metric's value on some replies.


def contrasts(
    replies: Sequence[Rated], labels: Labels, score: Score, *, equal_tasks: bool
) -> Iterator[Result]:
    own = [reply for reply in replies if reply.labels["condition"] == Condition.PERSONA]
    for name, order in _ORDER.items():
        sides = grouped(own, lambda reply: reply.labels.get(name))  # noqa: B023
        for first, second in combinations(filter(sides.__contains__, order), 2):
            for metric in CONTRASTED:
                block = _block(name, metric)
                a, b = (grouped(sides[each], block) for each in (first, second))
                values = {
                    key: (score(metric, a[key]), score(metric, b[key])) for key in a if key in b
                }
                gaps = {k: x - y for k, (x, y) in values.items() if x is not None and y is not None}
                # The paper averages its tasks, though one has ten prompts and the others one.
                sizes = Counter(key[0] if equal_tasks and name == "level" else "" for key in gaps)
                observed = [
                    Observation(gap, key, 1 / (sizes[key[0]] or 1)) for key, gap in gaps.items()
                ]
                counted = [reply for key in gaps for reply in (*a[key], *b[key])]
                yield Result.of(
                    stats.mean(observed, test=True),
                    suite=NAME,
                    metric=METRICS[metric].gap.name,
                    labels=labels | {name: first, "versus": second, "condition": Condition.PERSONA},
                    better=None,
                    n=sum(len(reply.ratings) for reply in counted),
                    unscored=sum((e.unscored for e in (*sides[first], *sides[second])), Counter()),
                    clustered_by=_COLUMNS[name, metric == "rc_atom"],
                )


_COLUMNS = {
    ("level", False): "item",
    ("level", True): "task+trait",
    ("task", False): "persona",
    ("task", True): "persona",
}


def _block(name: str, metric: str) -> Callable[[Rated], tuple[str, ...]]:
    """Returns what both sides share: two levels get the same prompts, and two tasks the persona."""
    if name == "task":
        return lambda reply: (reply.labels["persona"],)
    if metric == "rc_atom":  # It is a score of all the prompts of a task.
        return lambda reply: (reply.labels["task"], reply.labels["trait"])
    return lambda reply: (reply.labels["task"], reply.item)
