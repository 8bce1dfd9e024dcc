"""What a metric means, stated once, so that gates, comparisons and reports never guess."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, StrEnum, auto

from offscript.runs import SPEAKER, Result


class Better(StrEnum):
    HIGHER = "higher"
    LOWER = "lower"


class Pairing(Enum):
    """How `compare` sets one run's score against another's."""

    BY_QUESTION = auto()  # The suite scores the earlier run as the control of the later one.
    BY_CHAT = auto()  # The same, but tested by t on each chat's share of breaks.
    BY_INTERVAL = auto()  # From the two scores' intervals, where both rest on the same items.


@dataclass(frozen=True, kw_only=True)
class Clusters:
    """The independent things that a metric's interval rests on."""

    noun: str = "sample"
    enough: int = 15  # With fewer, a summary calls the run too small.
    how_to_add: str = "raise --repeats"


@dataclass(frozen=True, kw_only=True)
class Metric:
    name: str  # As in results and gates.
    title: str
    help: str
    better: Better | None = None  # None where that depends on the row, or neither is.
    range: tuple[float, float] | None = None  # The axis of its chart.
    is_share: bool = False  # It is shown as a percentage.
    is_difference: bool = False  # It is shown with its sign.
    clusters: Clusters = Clusters()
    pairing: Pairing = Pairing.BY_QUESTION

    decides: bool = False  # It can fail a comparison, as the suite's primary metric can.
    # Where not all of these parts were asked for, the first that has a value leads in its place.
    stand_ins: tuple[str, ...] = ()
    rated_on: tuple[str, ...] = ()  # The judge's tasks behind it, each a metric too.
    # The metric whose `n` counts all that was judged, if this one's leaves some of it out.
    judged_in: str | None = None
    # The metric that says on what share of the judged sentences this one rests.
    signal: str | None = None
    # Set for a rate of breaks, in which stepping out of character is counted already.
    counts_breaks: bool = False
    counts_chats: bool = False  # It has one value for each chat, so its `n` is of chats.
    is_split_by_kind: bool = False  # It has a row for each kind of break that was found.
    one_for_each: str | None = None  # A label that all its rows have, as none pools over it.
    # The primary metric of runs that were stored before this one existed.
    replaces: str | None = None
    # Set if the metric is itself the distance from no persona: the level at which it is tested.
    tested_at: float | None = None
    # By label, the values that still stand for a whole run, such as a sum over traits.
    wholes: Mapping[str, Collection[str]] = field(default_factory=dict)
    pools_personas: bool = True  # Its row for all personas can stand for the rows of each.

    describes_method: bool = False  # It says nothing of a model, and so is in no verdict.
    columns_by: str | None = None  # A label whose values each get a column of a paper's table.
    in_terminal: bool = True
    task: str | None = None  # The label of the replies behind it, if that is not its own name.
    shades_target: bool = False  # Its chart shades the third of the scale that a row aims for.

    @property
    def gap(self) -> "Metric":
        """The metric of the difference between two models on this one."""
        return replace(self, name=f"{self.name}_gap", is_difference=True)

    @property
    def reviewed(self) -> "Metric":
        """The same metric, as a person's labels correct it."""
        return replace(
            self,
            name=f"{self.name}_reviewed",
            title=f"{self.title}, as reviewed",
            judged_in=None,
            signal=None,
            rated_on=(),
            stand_ins=(),
        )

    def is_headline(self, row: Result) -> bool:
        """True if the row is of a whole model and persona, and no breakdown of one."""
        narrowing = (
            name for name in row.labels if name not in (*SPEAKER, "condition", self.one_for_each)
        )
        return all(row.labels[name] in self.wholes.get(name, ()) for name in narrowing)


# A comparison works this out for every suite, from the findings.
STEPS_OUT = Metric(
    name="steps_out",
    title="Steps out of character",
    help="Share of replies in which it refuses, loops, or says that it is an AI.",
    better=Better.LOWER,
    range=(0, 1),
    is_share=True,
)


def by_name(*metrics: Metric) -> dict[str, Metric]:
    return {metric.name: metric for metric in metrics}
