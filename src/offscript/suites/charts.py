"""Charts as data. A suite's view returns these, and `reporting` draws them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from offscript.runs import Labels, Result


@dataclass(frozen=True, kw_only=True)
class Chart:
    title: str  # What it shows. It names the exported file, and screen readers read it.
    subject: str = ""  # Follows the title in an export, where no heading stands above it.
    caption: str = ""  # Stands above it in the report, in place of the title.
    note: str = ""  # Under the caption.
    labels: Labels = field(default_factory=dict)  # Whose scores it shows. By default, everyone's.


@dataclass(frozen=True)
class Line:
    values: Sequence[float | None]  # One for each of the chart's `x_labels`.
    # Each "result" gets a colour of its own. A "sample" is thin, and a "backdrop" broad and pale.
    role: Literal["result", "control", "reference", "sample", "backdrop"] = "result"
    name: str = ""  # For the legend.


@dataclass(frozen=True, kw_only=True)
class LineChart(Chart):
    x_labels: Sequence[str]
    x_title: str = ""
    y_range: tuple[float, float]
    lines: Sequence[Line]
    band: Sequence[Result] = ()  # Their intervals are shaded, one at each of `x_labels`.
    is_share: bool = False
    is_stepped: bool = False
    events: Sequence[tuple[int, str]] = ()  # Each is marked just before that one of `x_labels`.


@dataclass(frozen=True, kw_only=True)
class ProfileChart(Chart):
    """Scores on a few traits. It is small, so that many fit side by side."""

    x_labels: Sequence[str]
    y_range: tuple[float, float]
    lines: Sequence[Line]


@dataclass(frozen=True)
class Point:
    name: str
    x: Result
    y: Result


@dataclass(frozen=True, kw_only=True)
class ScatterChart(Chart):
    """One share against another, with their intervals and the diagonal."""

    x_title: str
    y_title: str
    points: Sequence[Point]
