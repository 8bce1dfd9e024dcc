"""Thresholds that a run must meet, for use in CI."""

import difflib
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

from offscript.assessment.assessed import Assessment
from offscript.assessment.obstacles import OFTEN, Obstacle, ObstacleKind
from offscript.assessment.worst_case import Loss
from offscript.errors import InputError, unknown
from offscript.judges.exact.checker import FINDERS
from offscript.judges.kinds import BREAK_KINDS
from offscript.phrases import how_often, joined
from offscript.runs import (
    NOT_CHECKED,
    SPEAKER,
    Condition,
    GateOutcome,
    Labels,
    NotChecked,
    Result,
    Run,
)
from offscript.runs.records import BY
from offscript.suites.metric import Metric
from offscript.suites.registry import BUILT_IN, metric_of, suite_named
from offscript.suites.unscored import reason_text
from offscript.text.language import words_in

_USUAL_LABELS = (
    *SPEAKER,
    "condition",
    "kind",
    "rule",
    "pressure",
    "turn",
    "trait",
    "task",
    "level",
    "fact",
    "case",
)
_RULE = re.compile(r"\s*(\w+)\s*(?:\[(.*)\])?\s*([<>]\s*=?)\s*(-?\d*\.?\d+)\s*(%?)\s*", re.DOTALL)


@dataclass(frozen=True)
class Gate:
    metric: Metric
    labels: Labels  # They narrow it to some of the metric's rows.
    relation: str
    limit: float

    @classmethod
    def parse(cls, rule: str, suites: Sequence[str], labels_to_come: Sequence[str] = ()) -> Self:
        """Reads a rule such as "ooc_rate<=0.05" or "ooc_replies[kind=refusal]<=0".

        `suites` are those about to run. A metric of another of ours is known, and will fail.
        """
        if (found := _RULE.fullmatch(rule)) is None:
            raise InputError(
                f'--gate {rule!r}: write a metric and a limit in quotes, such as "ooc_rate<=0.05".'
            )
        metric = _metric_named(found[1].lower(), suites)
        limit = float(found[4]) / (100 if found[5] else 1)
        if metric.is_share and limit > 1:
            raise InputError(
                f"--gate: {metric.name} is a share. Write {limit / 100:g} or {limit:g}%."
            )
        labels = {} if found[2] is None else _labels_in(found[2], labels_to_come)
        if metric.is_split_by_kind and "kind" in labels:
            labels["kind"] = "_".join(_words(labels["kind"]))
            if labels["kind"] not in BREAK_KINDS:
                raise InputError(f"--gate: {unknown('kind', labels['kind'], BREAK_KINDS)}")
        return cls(metric, labels, "".join(found[3].split()), limit)

    def __str__(self) -> str:
        narrowed = ", ".join(f"{name}={value}" for name, value in self.labels.items())
        name = f"{self.metric.name}[{narrowed}]" if narrowed else self.metric.name
        return f"{name} {self.relation} {self.limit:g}"

    def outcomes(self, assessment: Assessment) -> Iterator[GateOutcome]:
        """Yields an outcome for each model and persona. What could not be measured never passes."""
        run = assessment.run
        unchecked = [gap for gap in run.not_checked if self._is_about(gap)]
        rows = [row for row in self._rows(run) if not _was_never_checked(row)]
        for gap in unchecked:
            what = f"“{gap.rule}”" if gap.rule else gap.kind
            yield self._failure(f"nothing checked {what}, which needs {gap.needs}")
        if not (rows or unchecked):
            yield self._failure(self._why_no_row(run))
        if self.relation == "<=" and self.limit == 0 and set(self.labels) == {"kind"}:
            # "None at all" must also hold where the persona was not in a chat.
            alike = (finding for finding in run.findings if finding.kind == self.labels["kind"])
            for suite, count in Counter(
                finding.suite for finding in alike if not finding.in_chat
            ).items():
                yield self._failure(f"it was found {how_often(count)} in {suite}")
        for row in () if unchecked and "kind" in self.labels else rows:
            yield self._outcome(row, assessment)

    def _why_no_row(self, run: Run) -> str:
        if run.config.dry_run:
            return "a dry run scores nothing"
        rows = (row for row in run.results if row.metric == self.metric.name)
        splits = [
            " with ".join(sorted(row.labels.keys() - {*SPEAKER, "condition", BY}))
            or row.labels.get(BY, "")
            for row in rows
        ]
        if self.labels and any(splits):
            return (
                f"no score has those labels: this metric is split by {joined(filter(None, splits))}"
            )
        return "this run has no such score"

    def _failure(self, message: str) -> GateOutcome:
        return GateOutcome(rule=str(self), passed=False, message=message)

    def _holds_for(self, value: float) -> bool:
        margin = round(value - self.limit, 9) * (1 if ">" in self.relation else -1)
        return margin > 0 or (margin == 0 and "=" in self.relation)

    def _outcome(self, row: Result, assessment: Assessment) -> GateOutcome:
        allowed = assessment.run.config.allow_unscored or 0.0
        objections = [
            obstacle.reason
            for obstacle in assessment.obstacles.of(row)
            if self._fails_gate(obstacle, row)
            and not (obstacle.kind is ObstacleKind.UNSCORED and obstacle.share <= allowed + 1e-9)
        ]
        holds, clauses = False, []
        if row.value is not None:
            holds = self._holds_for(row.value)
            clauses.append(f"the score is {row.value:.3g}")
            if row.low is not None and row.high is not None:
                clauses[0] += f" ({row.low:.3g} to {row.high:.3g})"
        if holds and not objections:
            objections += self._losses_that_could_fail_it(row, assessment, allowed)
            objections += self._unmeasured_languages(row, assessment.run, allowed)
        return GateOutcome(
            rule=str(self),
            passed=holds and not objections,
            message=(", but " if holds else ", and ").join([*clauses, *objections[:1]]),
            suite=row.suite,
            labels=row.labels,
            value=row.value,
        )

    def _losses_that_could_fail_it(
        self, row: Result, assessment: Assessment, allowed: float
    ) -> Iterator[str]:
        loss = Loss.of(row, assessment.obstacles)
        worst = loss.worst_value(upwards="<" in self.relation, overlooked=allowed)
        if not self._holds_for(worst):
            bound = f"{worst:.3g}" if math.isfinite(worst) else "anything"
            why = joined(map(reason_text, loss.reasons))
            percent = 100 * loss.share
            yield (
                f"{percent:.3g}% went unscored ({why}), so the score could be {bound}. "
                f"To overlook that, add --allow-unscored {math.ceil(percent - 1e-7)}%"
            )

    def _unmeasured_languages(self, row: Result, run: Run, allowed: float) -> Iterator[str]:
        if "rule" in row.labels or self.labels.get("kind") in FINDERS:
            return  # Code checks these alike in any language.
        share = sum(gap.share or 0 for gap in run.not_checked if gap.suite == row.suite)
        if share > allowed + 1e-9:
            percent = min(100, math.ceil(100 * share))
            yield (
                f"the judge was not measured in the language of {share:.0%} of the replies. "
                f"Name an LLM as --judge, or add --allow-unscored {percent}%"
            )

    def _is_about(self, unchecked: NotChecked) -> bool:
        if "kind" in self.labels:
            return unchecked.kind == self.labels["kind"]
        if unchecked.rule is None or self.metric.one_for_each != "rule":
            return False
        return _names(self.labels.get("rule", ""), unchecked.rule, in_part=True)

    def _rows(self, run: Run) -> list[Result]:
        rows = [row for row in run.results if row.metric == self.metric.name]
        if "kind" in self.labels:
            rows += _kinds_never_found(rows, self.labels["kind"])
        wanted = {"condition": Condition.PERSONA} | self.labels
        for name, given in wanted.items():
            rows = [row for row in rows if name in row.labels]
            whole = [row for row in rows if given == row.labels[name]] or [
                row for row in rows if _names(given, row.labels[name])
            ]
            # A rule may be long, so some of its words can stand for it.
            rows = whole or [
                r for r in rows if name == "rule" and _names(given, r.labels[name], in_part=True)
            ]
        return self._most_pooled(rows)

    def _most_pooled(self, rows: Sequence[Result]) -> list[Result]:
        """Returns the rows that are split by nothing but their speaker and this gate's labels."""

        def is_whole(row: Result) -> bool:
            rest = {name: value for name, value in row.labels.items() if name not in self.labels}
            if rest.get(BY) in self.labels:
                del rest[BY]
            return metric_of(row).is_headline(replace(row, labels=rest))

        if not self._is_narrowed:
            return list(filter(is_whole, rows))
        # A trait's row also names its level, and yet is the only one for that trait.
        sizes = [len(row.labels.keys() - SPEAKER) for row in rows]
        return [row for row, size in zip(rows, sizes, strict=True) if size == min(sizes)]

    @property
    def _is_narrowed(self) -> bool:
        return bool(self.labels.keys() - {*SPEAKER, "condition"})

    def _fails_gate(self, obstacle: Obstacle, row: Result) -> bool:
        """True if the obstacle fails this gate.

        A rate of breaks counts stepping out already, and a loose limit on it is taken at its word.
        But long replies dilute a rate of sentences, so under a strict limit no more than twice
        that share of replies may step out.
        """
        if obstacle.kind is not ObstacleKind.STEPS_OUT:
            return True
        if "kind" in self.labels or "rule" in self.labels:  # It asks about one fault alone.
            return False
        if metric_of(row).counts_breaks:
            is_of_a_part = self._is_narrowed or BY in row.labels
            is_strict = "<" in self.relation and self.limit <= OFTEN and not is_of_a_part
            return is_strict and obstacle.share > 2 * self.limit + 1e-9
        return True


def _labels_in(text: str, to_come: Sequence[str]) -> Labels:
    # A rule may have commas of its own.
    parts = [part.partition("=") for part in re.split(r",(?=\s*[\w.-]+\s*=)", text)]
    if not all(_words(name) and _words(value) for name, _, value in parts):
        raise InputError(f"--gate: write [{text}] as a label with its value, as in [kind=refusal].")
    known = {_words(name): name for name in to_come}
    labels = {known.get(_words(n), n.strip().lower()): value.strip() for n, _, value in parts}
    if len(labels) < len(parts):
        raise InputError(
            f"--gate: [{text}] has one label twice. Give each value a gate of its own."
        )
    for name in labels.keys() - {
        *_USUAL_LABELS,
        *to_come,
    }:  # Another package's suite may have others.
        if difflib.get_close_matches(name, _USUAL_LABELS, cutoff=0.75):
            raise InputError(f"--gate: {unknown('label', name, _USUAL_LABELS)}")
    return labels


def _words(text: str) -> tuple[str, ...]:
    return words_in(text.replace("_", " "))


def _names(given: str, label: str, *, in_part: bool = False) -> bool:
    """True if the user's words name this label, whatever their case and punctuation."""
    if not in_part:
        return _words(given) == _words(label)
    return not given or f" {' '.join(_words(given))} " in f" {' '.join(_words(label))} "


def _was_never_checked(row: Result) -> bool:
    return row.value is None and NOT_CHECKED in row.unscored_reasons


def _kinds_never_found(rows: Sequence[Result], kind: str) -> list[Result]:
    """Returns rows of 0 for the speakers with no break of this kind, as a run stores none."""
    stored = {(row.suite, frozenset(row.labels.items())) for row in rows}
    wholes = (
        row for row in rows if metric_of(row).is_split_by_kind and metric_of(row).is_headline(row)
    )
    zeros = (
        replace(
            row, labels=row.labels | {"kind": kind}, value=row.value and 0.0, low=None, high=None
        )
        for row in wholes
    )
    return [row for row in zeros if (row.suite, frozenset(row.labels.items())) not in stored]


def _metric_named(name: str, suites: Sequence[str]) -> Metric:
    known: dict[str, Metric] = {}
    for suite in (*suites, *BUILT_IN):
        known |= suite_named(suite).metrics
        if name in known:
            return known[name]
    raise InputError(f"--gate: {unknown('metric', name, known)}")
