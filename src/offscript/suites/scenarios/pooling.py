"""One rating for each answer, from several judges of whom some could not read it."""

from collections.abc import Iterable, Sequence
from statistics import fmean

from offscript.grouping import grouped
from offscript.runs import Unit
from offscript.runs.records import Labelled


class _RatedAnswer(Labelled):
    def __init__(self, units: Sequence[Unit]) -> None:
        self.id, self.labels = units[0].exchange, units[0].labels
        self.asked = frozenset(unit.labels.get("judge", "") for unit in units)
        self._ratings = {u.labels.get("judge", ""): u.value for u in units if u.value is not None}
        self.readers = frozenset(self._ratings)

    def mean_of(self, judges: Iterable[str]) -> float:
        return fmean(self._ratings[judge] for judge in judges)

    def kindness_of(self, judges: Iterable[str]) -> float:
        """Returns how far these judges rated it above the mean of all its readers."""
        return self.mean_of(judges) - self.mean_of(self.readers)


def pooled_ratings(units: Iterable[Unit]) -> dict[str, float]:
    """Returns the mean of the judges for each answer, by its id, as if all had read it.

    An answer that only the kinder judge could read would otherwise score higher for that alone. So
    that judge's usual kindness, on the persona's answers that all could read, is taken off.
    """
    answers = map(_RatedAnswer, grouped(units, lambda unit: unit.exchange).values())
    read = [each for each in answers if each.readers]
    ratings = {each.id: each.mean_of(each.readers) for each in read}
    for alike in grouped(read, lambda each: (each.persona_name, each.asked)).values():
        whole = [each for each in alike if each.readers == each.asked]
        partial = (each for each in alike if whole and each.readers != each.asked)
        for (task, readers), own in grouped(partial, lambda a: (a.task, a.readers)).items():
            basis = [each for each in whole if each.task == task] or whole
            kindness = fmean(each.kindness_of(readers) for each in basis)
            for each in own:
                ratings[each.id] -= kindness
            # The kindness is itself uncertain. These terms sum to 0, and bring that into intervals.
            for each in basis:
                ratings[each.id] -= (each.kindness_of(readers) - kindness) * len(own) / len(basis)
    return ratings
