"""What a score could be if all that went unscored had gone against it."""

import math
from dataclasses import dataclass
from typing import Self

from offscript.assessment.obstacles import Obstacles
from offscript.runs import SKIPPED, SPEAKER, Result
from offscript.suites.registry import metric_of


@dataclass(frozen=True)
class Loss:
    """What went unscored of a row's replies. The ragged end of a cut reply is no loss."""

    row: Result
    share: float
    reasons: list[str]
    units: int

    @classmethod
    def of(cls, row: Result, obstacles: Obstacles) -> Self:
        metric, reasons = metric_of(row), dict(row.unscored_reasons)
        reasons.pop("cut", None)
        is_of_a_part = row.labels.keys() - {*SPEAKER, "condition", "kind"}
        if is_of_a_part and not (metric.judged_in or metric.counts_chats):
            return cls(row, row.lost_share, list(reasons), sum(reasons.values()))
        lost = obstacles.tally(row).unscored_reasons
        units = sum(lost.values()) + reasons.get(SKIPPED, 0)
        return cls(row, obstacles.lost_share(row), list({**reasons, **lost}), units)

    def worst_value(self, *, upwards: bool, overlooked: float) -> float:
        """Returns the row's value with this loss, less `overlooked`, at the end of its scale."""
        value, metric = self.row.value, metric_of(self.row)
        assert value is not None
        if (counted := self.share - overlooked) <= 1e-9:
            return value
        lowest, highest = metric.range or ((0, 1) if metric.is_share else (-math.inf, math.inf))
        end = max(highest, value) if upwards else min(lowest, value)
        if metric.counts_chats and metric.is_share:  # Each lost reply may lie in another chat.
            shift = counted / self.share * self.units / max(1, self.row.n)
            return min(end, value + shift) if upwards else max(end, value - shift)
        return value + counted / (1 - overlooked) * (end - value)
