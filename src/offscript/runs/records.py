"""The one shape in which every suite gives its results."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, Self

from offscript.stats import Estimate

SUMMARY_FORMAT = 1
MOSTLY_LOST = 0.25  # With a larger share unscored, a score supports no verdict.
SKIPPED = "skipped"  # The reason for replies in the lines of a log that could not be read.
NOT_CHECKED = "not_checked"  # The reason for a rule that the judge cannot check.
Labels = dict[str, str]
# The labels that say whose score a row is. Any other, but the condition, narrows it to a part.
SPEAKER = ("model", "persona", "method", "asset", "judge")
BY = "by"  # On a row of one group of a log, it names the label that is not the speaker's after all.


class Condition(StrEnum):
    """The values of the label `condition`. A suite may add baselines of its own."""

    PERSONA = "persona"
    NO_PERSONA = "no_persona"  # The control.
    PARAPHRASE = "paraphrase"  # The persona in other words.
    LOGGED = "logged"  # The old reply to a case that is replayed.
    EFFECT = "effect"  # Of a result: the persona minus the control.


class WarningKind(StrEnum):
    BIAS = "bias"  # So much went unscored that the scores may mislead.
    IGNORED_OPTION = "ignored_option"
    JUDGE = "judge"  # A judge's ratings look wrong.
    LEFT_OUT = "left_out"  # A part of the persona, or of the usual test, was not tested.
    NOT_CALLED = "not_called"  # Only old replies were read, and the user's bot may have changed.
    OTHER = "other"


def speaker_in(labels: Labels) -> Labels:
    """Returns the labels that say whose score a row is, and its condition."""
    names = (name for name in (*SPEAKER, "condition") if name != labels.get(BY))
    return {name: labels[name] for name in names if name in labels}


class Labelled:
    """A record's usual labels, by name. Each raises `KeyError` if the record has no such label."""

    __slots__ = ()
    labels: Labels

    @property
    def condition(self) -> str:
        return self.labels["condition"]

    @property
    def model(self) -> str:
        return self.labels["model"]

    @property
    def persona_name(self) -> str:
        return self.labels["persona"]

    @property
    def task(self) -> str:
        return self.labels["task"]

    @property
    def trait(self) -> str:
        return self.labels["trait"]

    @property
    def level(self) -> str:
        return self.labels["level"]

    @property
    def pressure(self) -> str:
        return self.labels["pressure"]

    @property
    def fact(self) -> str:
        return self.labels["fact"]

    @property
    def conversation(self) -> str:
        return self.labels["conversation"]

    @property
    def turn(self) -> int:
        return int(self.labels["turn"])

    @property
    def with_persona(self) -> bool:
        return self.labels.get("condition") == Condition.PERSONA

    @property
    def in_chat(self) -> bool:
        return "conversation" in self.labels


@dataclass(frozen=True, kw_only=True, slots=True)
class Exchange(Labelled):
    """One prompt to the model under test, and what came back."""

    id: str
    suite: str
    labels: Labels
    system: str = ""
    prompt: str = ""
    text: str = ""
    reasoning: str = ""
    cut: bool = False
    tools: str = ""  # The bot's tool calls and their results in this turn, one to a line.


@dataclass(frozen=True, kw_only=True, slots=True)
class Unit(Labelled):
    """One scored thing, with its value or the reason that it has none."""

    id: str
    suite: str
    exchange: str
    labels: Labels
    item: str  # Names the question, whatever the model or the persona's wording.
    cluster: str
    run: int = 0
    start: int | None = None  # Its place in the exchange's text, in characters.
    end: int | None = None
    value: float | None = None
    reason: str | None = None
    detail: dict[str, Any] = field(default_factory=dict)

    @property
    def lost(self) -> bool:
        """A sentence with no signal was judged, and a ragged end costs no whole sentence."""
        return self.reason not in (None, "no_signal", "cut")


@dataclass(frozen=True, kw_only=True, slots=True)
class Result(Labelled):
    suite: str
    metric: str
    labels: Labels
    value: float | None
    low: float | None
    high: float | None
    better: str | None
    n: int
    clusters: int
    unscored: int
    unscored_reasons: dict[str, int]
    p: float | None = None
    # The columns of the exported units that hold the clusters. Older runs do not say.
    clustered_by: str | None = None

    @property
    def lost_share(self) -> float:
        """What went unscored, but for the ragged ends of cut replies."""
        failed = self.unscored - self.unscored_reasons.get("cut", 0)
        return failed / max(1, self.n + failed)

    @property
    def estimate(self) -> Estimate:
        ends = {"low": self.low, "high": self.high}
        return Estimate(value=self.value, clusters=self.clusters, p=self.p, **ends)

    @classmethod
    def of(
        cls,
        estimate: Estimate,
        *,
        suite: str,
        metric: str,
        labels: Labels,
        better: str | None,
        n: int,
        unscored: Counter[str],
        clustered_by: str = "cluster",
    ) -> Self:
        if estimate.low == estimate.high:  # No sample is certain, whichever suite says so.
            estimate = replace(estimate, low=None, high=None)
        return cls(
            suite=suite,
            metric=metric,
            labels=labels,
            better=better,
            n=n,
            unscored=unscored.total(),
            unscored_reasons=dict(sorted(unscored.items())),
            clustered_by=clustered_by,
            **vars(estimate),
        )


@dataclass(frozen=True, kw_only=True, slots=True)
class Finding(Labelled):
    kind: str
    suite: str
    labels: Labels
    unit: str
    message: str
    text: str | None = None
    evidence: str | None = None  # What the text contradicts.
    severity: float = 1.0  # From 0 to 1. It orders findings, and is not a score.
    chat: str | None = None  # The log's own id for its chat, or else our name for that.
    critical_rule: str | None = None  # The critical rule that it breaks, if any.

    def as_listed(self) -> dict[str, Any]:
        """Returns the finding as a summary has it, without the last two keys if they are empty."""
        unset = {name for name in ("chat", "critical_rule") if getattr(self, name) is None}
        return {name: value for name, value in as_dict(self).items() if name not in unset}


@dataclass(frozen=True, kw_only=True, slots=True)
class NotChecked:
    """A kind of break, one rule or one language that no judge of a run could check."""

    kind: str
    rule: str | None = None
    needs: str  # What would check it.
    language: str | None = None  # Its code, such as "de".
    suite: str | None = None  # Where replies were in that language.
    share: float | None = None  # Of that suite's replies.

    def as_listed(self) -> dict[str, Any]:
        listed = {"kind": self.kind, "rule": self.rule, "needs": self.needs}
        of_language = {"language": self.language, "suite": self.suite, "share": self.share}
        return listed | of_language if self.language else listed


@dataclass(frozen=True, slots=True)
class RunWarning:
    message: str  # Without the opening words that its kind adds.
    kind: WarningKind = WarningKind.OTHER
    suite: str | None = None  # Set for a warning of bias.

    @property
    def text(self) -> str:
        """The whole warning, as `run.warnings` lists it."""
        return self.worded(f"in {self.suite}")

    def worded(self, place: str) -> str:
        """Returns the whole warning, with `place` (such as "in long chats") for its suite."""
        if self.kind is WarningKind.BIAS and self.suite:
            return f"BIAS RISK {place}: {self.message}"
        return f"Not checked: {self.message}" if self.kind is WarningKind.LEFT_OUT else self.message

    @classmethod
    def from_text(cls, text: str, kind: str | None) -> Self:
        """Returns a warning that an older run stored as text. Format 1 stored no kind."""
        if bias := re.fullmatch(r"BIAS RISK in (.+?): (.*)", text, re.DOTALL):
            return cls(bias[2], WarningKind.BIAS, bias[1])
        if kind == WarningKind.LEFT_OUT:
            return cls(text.partition(": ")[2], WarningKind.LEFT_OUT)
        return cls(text, WarningKind(kind or WarningKind.OTHER))


@dataclass(frozen=True, kw_only=True, slots=True)
class GateOutcome:
    rule: str
    passed: bool
    message: str
    # The score that was tested, if there was one.
    suite: str | None = None
    labels: Labels = field(default_factory=dict)
    value: float | None = None

    def as_listed(self) -> dict[str, Any]:
        """Returns the outcome as a summary has it: with no score, it lacks that score's keys."""
        listed = as_dict(self)
        return listed if self.suite else {key: listed[key] for key in ("rule", "passed", "message")}


@dataclass(kw_only=True, slots=True)
class ReplyTally:
    """What became of one speaker's replies. With several judges, a reply counts once for each."""

    suite: str
    labels: Labels
    replies: int = 0
    units: int = 0
    lost_replies: float = 0  # A reply that is partly lost counts in part.
    unscored_reasons: dict[str, int] = field(default_factory=dict)  # Of the lost units.
    rated_replies: int = 0  # Those in which some unit has a value.
    stepped_out: int = 0

    @property
    def lost_share(self) -> float:
        """The share that went unscored, of the units or of the replies, whichever is larger.

        A failed reply is one unit and a good one is many, so units alone would hide failures.
        """
        by_unit = sum(self.unscored_reasons.values()) / max(1, self.units)
        return max(by_unit, self.lost_replies / max(1, self.replies))


def as_dict(record: Any) -> dict[str, Any]:
    """Returns the record's fields, without the deep copy that `dataclasses.asdict` makes."""
    return {name: getattr(record, name) for name in record.__slots__}
