"""Whether a simulated panel knows who is who. It can match every mean and know nobody."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from offscript.runs import Condition, Result, Unit
from offscript.stats import agreement
from offscript.suites.survey.alignment import whole_answer
from offscript.suites.survey.definitions import INDIVIDUATION, OTHER_PERSON
from offscript.suites.survey.inventories import Answers
from offscript.suites.survey.panels import SimulatedPanel, simulated_panels


def mean_correlation(guessed: Answers, real: Answers) -> float:
    """Returns the mean over items of Pearson's r across people.

    One guess for everybody tells nobody apart, and counts as 0.
    """
    both = ~np.isnan(guessed + real)
    counts = np.maximum(both.sum(0), 1)
    x, y = (np.where(both, a - np.where(both, a, 0).sum(0) / counts, 0) for a in (guessed, real))
    if not (varies := (y**2).sum(0) > 1e-9).any():
        return math.nan
    lengths = np.sqrt((x**2).sum(0) * (y**2).sum(0))
    return float(((x * y).sum(0) / np.where(lengths > 1e-9, lengths, np.inf))[varies].mean())


def compute(units: Sequence[Unit]) -> Iterator[Result]:
    """Yields a row for each way of guessing, from the first answers behind its Aligned Score."""
    first = [unit for unit in units if not unit.run]
    for panel in simulated_panels(first, lambda u: None if u.value is None else whole_answer(u)):
        yield _row(panel, panel.answers)
        if panel.condition == Condition.PERSONA:
            # The answers for the next person's profile are there already, so this costs no call.
            row = _row(panel, np.roll(panel.answers, -1, axis=0))
            yield replace(row, labels=row.labels | {"condition": OTHER_PERSON})


def _row(panel: SimulatedPanel, guessed: Answers) -> Result:
    found = agreement.over_clusters(
        lambda kept: mean_correlation(guessed[kept], panel.real[kept]), panel.people
    )
    lost = Counter(unit.reason for unit in panel.units if unit.reason)
    row = panel.row(INDIVIDUATION, found.within(-1, 1))
    return replace(row, unscored=lost.total(), unscored_reasons=dict(lost))
