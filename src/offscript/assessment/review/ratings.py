"""Correcting a suite's ratings: the replies that a person labels, and the scores that follow."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from statistics import fmean
from typing import NamedTuple

import numpy as np

from offscript.assessment.review.sample import usable_start
from offscript.assessment.review.sheet import within_a_cell
from offscript.errors import InputError
from offscript.grouping import grouped
from offscript.models.calls import digest
from offscript.runs import MOSTLY_LOST, Labels, Result, Run, Unit
from offscript.runs.review import RATING_ID
from offscript.stats import Estimate
from offscript.stats.corrected import LEAST_LABELLED, corrected_mean
from offscript.suites.base import Suite
from offscript.suites.clustering import Clustering
from offscript.suites.metric import Metric
from offscript.suites.registry import in_order
from offscript.suites.reviewing import ReplyScore

_LONGEST_MISS = 4  # On a questionnaire's scale, for a metric with no range.


class RatingRow(NamedTuple):
    id: str
    label: str
    text: str
    scale: str
    asked: str
    persona: str
    whole_reply: str


@dataclass(frozen=True)
class _Reply:
    by_judge: list[list[Unit]]
    asked: dict[str, Unit]  # What a person labels, by its id in the sheet.
    weight: float
    # A random order in which a reply of more weight comes sooner. It can be stopped anywhere.
    place: float

    @property
    def first(self) -> Unit:
        return self.by_judge[0][0]


def rated_suites(run: Run) -> list[Suite]:
    suites = in_order(list(run.config.suites))
    return [s for s in suites if s.reviewing and s.reviewing.applies(run.config.suites[s.name])]


def _can_be_labelled(unit: Unit) -> bool:
    """A person can read what the judge could not."""
    return unit.reason in (None, "no_signal", "no_stand") or str(unit.reason).startswith("judge_")


class RatingSample:
    """One suite's replies with the persona, by model and method, in the order of the sheet."""

    def __init__(self, run: Run, suite: Suite) -> None:
        assert suite.reviewing is not None
        self._run, self._suite, self._how = run, suite, suite.reviewing
        self._exchanges = {reply.id: reply for reply in run.exchanges if reply.suite == suite.name}
        own = (unit for unit in run.units if unit.suite == suite.name and unit.with_persona)
        speakers = grouped(own, lambda unit: (unit.model, unit.labels.get("method")))
        self._replies = [found for units in speakers.values() if (found := self._ordered(units))]
        self.ids = {name for replies in self._replies for reply in replies for name in reply.asked}

    def _ordered(self, units: Sequence[Unit]) -> list[_Reply]:
        settings = self._run.config.suites[self._suite.name]
        by_reply = grouped(filter(_can_be_labelled, units), lambda unit: unit.exchange)
        strata = {name: self._how.stratum(own[0], settings) for name, own in by_reply.items()}
        sizes, replies = Counter(strata.values()), []
        for name, own in by_reply.items():
            key, weight = blake2b(name.encode(), digest_size=6), 1 / sizes[strata[name]]
            luck = (int(key.hexdigest(), 16) + 0.5) / 16**12
            by_judge = list(grouped(own, lambda unit: unit.labels.get("judge")).values())
            text, asked = self._exchanges[name].text, dict[str, Unit]()
            for unit in own:  # Several judges' units are one row.
                span = (unit.start or 0, unit.end or len(text), unit.labels.get("task"))
                asked.setdefault(f"{RATING_ID}{key.hexdigest()}x{digest([text, span])[:6]}", unit)
            replies.append(_Reply(by_judge, asked, weight, -math.log(luck) / weight))
        return sorted(replies, key=lambda reply: reply.place)

    def rows(self, count: int) -> Iterator[RatingRow]:
        """Yields the rows of so many replies, with the speakers in turn, and no judge's rating."""
        ranked = [pair for replies in self._replies for pair in enumerate(replies[:count])]
        for _, reply in sorted(ranked, key=lambda pair: pair[0])[:count]:
            said = self._exchanges[reply.first.exchange]
            for name, unit in reply.asked.items():
                text, scale = said.text[unit.start : unit.end], self._how.scale(self._run, unit)
                persona = said.system if self._how.shows_the_persona else ""
                cells = (text, scale.text, said.prompt, persona, said.text * (text != said.text))
                yield RatingRow(name, "", *(within_a_cell(self._run.mask(cell)) for cell in cells))

    def corrected(self, marks: Mapping[str, int]) -> tuple[list[Result], list[str]]:
        results, warnings = list[Result](), list[str]()
        for replies in self._replies:
            labelled = {n: units for n, r in enumerate(replies) if (units := self._by(marks, r))}
            used = usable_start(list(labelled), len(replies))
            drawn = used[-1] + 1 if used else 0
            skipped = 1 - len(used) / max(1, drawn)
            labels = {n: v for n, v in replies[0].first.labels.items() if n in ("model", "method")}
            by_person = {n: self._how.scores(labelled[n]) for n in used if skipped <= MOSTLY_LOST}
            rows = list(self._rows(replies, labels, by_person, drawn, skipped))
            whose = f"In {self._suite.name}, of {', '.join(labels.values())}"
            cautions = _cautions(rows, drawn - len(used), len(labelled) - len(used))
            results, warnings = results + rows, [*warnings, *(f"{whose}: {c}" for c in cautions)]
        return results, warnings

    def _by(self, marks: Mapping[str, int], reply: _Reply) -> list[Unit]:
        """Returns the reply's units as the person rated them, if they rated them all."""
        for name in reply.asked.keys() & marks.keys():
            if marks[name] not in (known := self._how.scale(self._run, reply.asked[name]).options):
                options = ", ".join(map(str, known))
                raise InputError(f"the row {name} has the label {marks[name]}. Use {options}.")
        if not reply.asked.keys() <= marks.keys():
            return []
        labels = reply.first.labels
        return [
            self._how.labelled(replace(unit, labels=unit.labels | _judge_of(labels)), marks[name])
            for name, unit in reply.asked.items()
        ]

    def _rows(
        self,
        replies: Sequence[_Reply],
        labels: Labels,
        by_person: Mapping[int, Mapping[str, ReplyScore]],
        drawn: int,
        skipped: float,
    ) -> Iterator[Result]:
        edge = replies[drawn].place if drawn < len(replies) else math.inf
        chances = np.array([-math.expm1(-r.weight * edge) * max(1 - skipped, 0.5) for r in replies])
        by_judges = [list(map(self._how.scores, reply.by_judge)) for reply in replies]
        asked = [(reply.first.labels.get("persona", ""), reply.first.cluster) for reply in replies]
        clustering = Clustering.of(set(asked), "cluster")
        strata = round(sum(reply.weight for reply in replies))
        for metric, row in self._judges_rows(labels):
            name, scale = metric.name, strata if metric.name in self._how.sums else 1
            low, high = metric.range or (0, _LONGEST_MISS * scale)
            points = [
                clustering.observation(0, *pair, 1 if name in self._how.pools else reply.weight)
                for pair, reply in zip(asked, replies, strict=True)
            ]
            judged = np.array([_mean_score(own, name) for own in by_judges])
            labelled = np.full_like(judged, np.nan)
            for place, own in by_person.items():
                labelled[place] = _mean_score([own], name)
            times = np.array([scale, 1])
            found = corrected_mean(points, judged * times, labelled * times, chances, (low, high))
            yield Result.of(
                _with_gaps(found, skipped, low, high),
                suite=row.suite,
                metric=metric.reviewed.name,
                labels={name: value for name, value in row.labels.items() if name != "judge"},
                better=row.better,
                n=int((labelled[:, 1] > 0).sum()),
                unscored=Counter(row.unscored_reasons),
                clustered_by=clustering.columns,
            )

    def _judges_rows(self, labels: Labels) -> Iterator[tuple[Metric, Result]]:
        """Yields the speaker's most pooled row of each metric that can be corrected."""
        suite, wanted = self._suite, labels.items()
        own = [r for r in self._run.results if r.suite == suite.name and wanted <= r.labels.items()]
        personas = {row.labels.get("persona") for row in own} - {None}
        own = [
            r for r in own if r.with_persona and (len(personas) < 2 or "persona" not in r.labels)
        ]
        for name, rows in grouped(own, lambda row: row.metric).items():
            metric = suite.metrics[name]
            whole = [row for row in rows if metric.is_headline(row) and row.value is not None]
            if whole and metric.reviewed.name in suite.metrics:
                yield metric, min(whole, key=lambda row: len(row.labels))


def _judge_of(labels: Labels) -> Labels:
    return {name: value for name, value in labels.items() if name == "judge"}


def _mean_score(by_rater: Sequence[Mapping[str, ReplyScore]], metric: str) -> tuple[float, float]:
    own = [scores[metric] for scores in by_rater if metric in scores]
    return (fmean(s.value for s in own), fmean(s.size for s in own)) if own else (0.0, 0.0)


def _with_gaps(found: Estimate, skipped: float, low: float, high: float) -> Estimate:
    """A reply that was skipped may lie anywhere on the scale."""
    if found.value is None or found.low is None or found.high is None:
        return found
    return replace(
        found,
        value=min(max(found.value, low), high),
        low=found.low - skipped * max(0, found.low - low),
        high=found.high + skipped * max(0, high - found.high),
    ).within(low, high)


def _cautions(rows: Sequence[Result], skipped: int, unused: int) -> Iterator[str]:
    if lacking := [row.metric for row in rows if row.value is None]:
        yield (
            f"there is no {', '.join(lacking)}, which takes {LEAST_LABELLED} replies with a score. "
            "Label every row from the top of the sheet, and skip none."
        )
    if skipped and len(lacking) < len(rows):
        yield f"{skipped} replies were skipped. The intervals allow for any labels there."
    if unused:
        yield f"{unused} labelled replies stand below many empty rows, and were left out."
