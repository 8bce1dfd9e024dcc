"""What a score could be if all that went unscored had gone against it."""

import math

from offscript.assessment.obstacles import Obstacles
from offscript.runs import SPEAKER, Result
from offscript.suites.registry import metric_of

_BY_CHAT = ("ooc_conversations", "survival")


def unscored_share(row: Result, obstacles: Obstacles) -> float:
    """Returns the share of what the row is about that went unscored. A ragged end is no loss."""
    is_of_a_part = row.labels.keys() - {*SPEAKER, "condition", "kind"}
    if is_of_a_part and metric_of(row).judged_in is None:
        return row.lost_share
    return obstacles.lost_share(row)


def worst_value(row: Result, *, upwards: bool, unscored: float, overlooked: float) -> float:
    """Returns the row's value with the `unscored` share, less `overlooked`, at its scale's end."""
    assert row.value is not None
    metric = metric_of(row)
    if (counted := unscored - overlooked) <= 1e-9:
        return row.value
    lowest, highest = metric.range or ((0, 1) if metric.is_share else (-math.inf, math.inf))
    end = max(highest, row.value) if upwards else min(lowest, row.value)
    weight = counted / (1 - overlooked)
    if metric.name in _BY_CHAT:  # Each lost reply may lie in another chat.
        weight = min(1, max(weight, counted / unscored * row.unscored / max(1, row.clusters)))
        return min(end, row.value + weight) if upwards else max(end, row.value - weight)
    return row.value + weight * (end - row.value)
