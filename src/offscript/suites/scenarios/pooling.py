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

    def leniency_of(self, judges: Iterable[str]) -> float:
        """Returns how far these judges rated it above the mean of all its readers."""
        return self.mean_of(judges) - self.mean_of(self.readers)


def pooled_ratings(units: Iterable[Unit]) -> dict[str, float]:
    """Returns the mean of the judges for each answer, by its id, as if all had read it.

    An answer that only the kinder judge could read would otherwise score higher for that alone. So
    that judge's usual leniency, on the persona's answers that all could read, is taken off.
    """
    answers = map(_RatedAnswer, grouped(units, lambda unit: unit.exchange).values())
    read = [answer for answer in answers if answer.readers]
    ratings = {answer.id: answer.mean_of(answer.readers) for answer in read}
    for alike in grouped(read, lambda answer: (answer.persona_name, answer.asked)).values():
        whole = [answer for answer in alike if answer.readers == answer.asked]
        partial = (answer for answer in alike if whole and answer.readers != answer.asked)
        for (task, readers), own in grouped(partial, lambda a: (a.task, a.readers)).items():
            basis = [answer for answer in whole if answer.task == task] or whole
            leniency = fmean(answer.leniency_of(readers) for answer in basis)
            for rated_answer in own:
                ratings[rated_answer.id] -= leniency
            # The leniency is itself uncertain. These terms sum to 0, and bring that into intervals.
            for other in basis:
                ratings[other.id] -= (other.leniency_of(readers) - leniency) * len(own) / len(basis)
    return ratings
