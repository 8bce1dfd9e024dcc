"""Draws charts as SVG, for the report and for exports. Classes in report.css give their colours."""

import math
from collections.abc import Callable, Sequence
from itertools import count
from xml.etree.ElementTree import Element, SubElement, tostring

from markupsafe import Markup

from offscript.errors import one_line, printable
from offscript.reporting.marks import MARK, Caveat, marked
from offscript.runs import Result
from offscript.suites.charts import Chart, Line, LineChart, ProfileChart, ScatterChart
from offscript.suites.registry import metric_of
from offscript.suites.tables import PUBLISHED
from offscript.suites.views.figures import interval_text, value_text

_Scale = Callable[[float], float]  # From a value to its position.
_CLASSES = {"control": "control", "reference": "person", "sample": "rollout", "backdrop": "price"}


def draw(chart: Chart) -> Element:
    match chart:
        case LineChart():
            return _line_chart(chart)
        case ProfileChart():
            return _profile(chart)
        case ScatterChart():
            return _scatter(chart)
    raise TypeError(f"cannot draw a {type(chart).__name__}. Use a kind from offscript.suites.")


def inline_svg(chart: Chart) -> Markup:
    return Markup(tostring(draw(chart), encoding="unicode"))


def line_classes(lines: Sequence[Line]) -> list[str]:
    tints = count(1)
    return [f"series {_CLASSES.get(line.role) or f'tint-{next(tints) % 5}'}" for line in lines]


def add(parent: Element, tag: str, classes: str, **attributes: float | str) -> Element:
    written = {k: v if isinstance(v, str) else f"{round(v, 1):g}" for k, v in attributes.items()}
    return SubElement(parent, tag, {"class": classes} if classes else {}, **written)


def add_text(svg: Element, x: float, y: float, words: str, anchor: str = "start") -> Element:
    text = add(svg, "text", "", x=x, y=y, **{"text-anchor": anchor})
    text.text = printable(words)
    return text


def _svg(title: str, width: int, height: int) -> Element:
    size = f"0 0 {width} {height}"
    return Element("svg", {"viewBox": size, "role": "img", "aria-label": printable(title)})


def _scale(low: float, high: float, start: float, end: float) -> _Scale:
    return lambda value: start + (end - start) * (value - low) / (high - low or 1)


def _polylines(
    svg: Element, lines: Sequence[Line], x: _Scale, y: _Scale, offsets: Sequence[float]
) -> list[Element]:
    """Adds the lines. Each value is drawn at each of `offsets` from the middle of its column."""
    drawn = []
    for line, classes in zip(lines, line_classes(lines), strict=True):
        known = ((n, value) for n, value in enumerate(line.values) if value is not None)
        points = (f"{x(n + by):.1f},{y(value):.1f}" for n, value in known for by in offsets)
        drawn.append(add(svg, "polyline", classes, points=" ".join(points)))
    return drawn


def _line_chart(chart: LineChart) -> Element:
    (low, high), columns = chart.y_range, len(chart.x_labels)
    svg = _svg(chart.title, 335, 176 if chart.x_title else 164)
    x, y = _scale(-0.5, columns - 0.5, 36, 330), _scale(low, high, 148, 6)
    has_zero = low < 0 < high
    for tick in (low, 0, high) if has_zero else (low, high):
        if has_zero and 0 < abs(tick) <= (high - low) / 12:
            continue  # Its label would run into the zero's.
        if not (has_zero and tick):
            add(svg, "line", "axis", x1=36, x2=330, y1=y(tick), y2=y(tick))
        style = ".0%" if chart.is_share else "+.2f" if has_zero and tick else "g"
        add_text(svg, 32, y(tick) + 3, format(tick, style).replace("-", "−"), "end")
    for n, (label, row) in enumerate(zip(chart.x_labels, chart.band, strict=False)):
        if row.low is not None and row.high is not None:
            top, bottom = y(min(row.high, high)), y(max(row.low, low))
            left, right = round(x(n - 0.5), 1), round(x(n + 0.5), 1)  # So that neighbours meet.
            band = add(svg, "rect", "band", x=left, width=right - left, y=top, height=bottom - top)
            tip = f"{chart.x_title.capitalize()} {label}: {value_text(row)} ({interval_text(row)})"
            SubElement(band, "title").text = printable(tip)
    if max(map(len, chart.x_labels)) > 4:  # Of long labels, such as dates, only two fit.
        add_text(svg, 36, 161, chart.x_labels[0])
        add_text(svg, 330, 161, chart.x_labels[-1], "end")
    else:
        every = 1 if columns <= 14 else 5 * math.ceil(columns / 60)
        for n in sorted({0, *range(every - 1, columns, every)}):
            add_text(svg, x(n), 161, chart.x_labels[n], "middle")
    for place, (n, name) in enumerate(chart.events):
        add(svg, "line", "guide", x1=x(n - 0.5), x2=x(n - 0.5), y1=6, y2=148)
        shift, anchor = (3, "start") if 2 * n <= columns else (-3, "end")
        add_text(svg, x(n - 0.5) + shift, 17 + 11 * (place % 6), name, anchor)
    if chart.x_title:
        add_text(svg, 183, 174, chart.x_title, "middle")
    _polylines(svg, chart.lines, x, y, (-0.5, 0.5) if chart.is_stepped else (0,))
    return svg


def _profile(chart: ProfileChart) -> Element:
    (low, high), columns = chart.y_range, len(chart.x_labels)
    svg = _svg(chart.title, 270, 125)
    x, y = _scale(-0.5, columns - 0.5, 20, 270), _scale(low, high, 105, 5)
    for tick in (low, (low + high) / 2, high):
        add(svg, "line", "axis", x1=15, x2=270, y1=y(tick), y2=y(tick))
        add_text(svg, 0, y(tick) + 3, f"{tick:g}")
    for n, label in enumerate(chart.x_labels):
        room = max(2, 250 // (8 * columns))
        short = label if len(label) <= room + 1 else f"{label[: room - 1]}."
        add_text(svg, x(n), 120, short, "middle")
    polylines = _polylines(svg, chart.lines, x, y, (-0.1, 0.1))
    for line, polyline in zip(chart.lines, polylines, strict=True):
        scores = zip(chart.x_labels, line.values, strict=True)
        tip = ", ".join(f"{label} {value:.1f}" for label, value in scores if value is not None)
        SubElement(polyline, "title").text = printable(f"{line.name}: {tip}")
    return svg


def _scatter(chart: ScatterChart) -> Element:
    svg, x, y = _svg(chart.title, 420, 275), _scale(0, 1, 40, 270), _scale(0, 1, 240, 10)
    add(svg, "path", "axis", fill="none", d="M40 10V240H270")
    add(svg, "line", "guide", x1=x(0), y1=y(0), x2=x(1), y2=y(1))
    for tick in (0, 0.5, 1):
        add_text(svg, x(tick), 252, f"{tick:.0%}", "middle")
        add_text(svg, 36, y(tick) + 3, f"{tick:.0%}", "end")
    add_text(svg, 155, 268, chart.x_title, "middle")
    add_text(svg, 0, 0, chart.y_title, "middle").set("transform", "translate(8 125) rotate(-90)")
    name_y = _scale(-0.5, len(chart.points) - 0.5, 20, 240)
    for n, point in enumerate(sorted(chart.points, key=lambda point: -(point.y.value or 0))):
        cx, cy = x(point.x.value or 0), y(point.y.value or 0)
        add(svg, "path", "axis", fill="none", d=f"M{cx:.1f} {cy:.1f}L285 {name_y(n):.1f}")
        add_text(svg, 288, name_y(n) + 3, one_line(point.name, 28)).set("class", "name")
        if point.x.low is not None and point.x.high is not None:
            add(svg, "line", "persona", x1=x(point.x.low), x2=x(point.x.high), y1=cy, y2=cy)
        if point.y.low is not None and point.y.high is not None:
            add(svg, "line", "persona", x1=cx, x2=cx, y1=y(point.y.low), y2=y(point.y.high))
        add(svg, "circle", "persona", cx=cx, cy=cy, r=3)
    return svg


def dot_plot(
    title: str, rows: Sequence[Result], names: Sequence[str], caveats: Sequence[Caveat | None]
) -> Element:
    """Returns a dot and an interval for each row. A row that does not count is faded."""
    metric = metric_of(rows[0])
    ends = [end for row in rows for end in (row.low, row.value, row.high) if end is not None]
    ends += metric.range or [0]
    step = 10 ** math.floor(math.log10(max(ends) - min(ends) or 1)) / 2
    low, high = step * math.floor(min(ends) / step), step * math.ceil(max(ends) / step)
    left, bottom = 15 + 6 * max(map(len, names)), 28 + 18 * len(rows)
    heading = f"{metric.title} ({title}), with 95% intervals"
    svg = _svg(title, max(left + 430, 7 * len(heading)), bottom + 22)
    x = _scale(low, high, left, left + 260)
    add_text(svg, 4, 14, heading).set("font-weight", "bold")
    for tick in (low, (low + high) / 2, high):
        add(svg, "line", "axis", x1=x(tick), x2=x(tick), y1=24, y2=bottom)
        add_text(
            svg, x(tick), bottom + 13, format(tick, ".0%" if metric.is_share else ".3g"), "middle"
        )
    for n, (name, row, caveat) in enumerate(zip(names, rows, caveats, strict=True)):
        y, classes = 36 + 18 * n, "persona" if row.with_persona else "control"
        classes += " faded" if caveat and caveat.mark == MARK else ""
        add_text(svg, left - 10, y + 3, name, "end")
        if row.low is not None and row.high is not None:
            add(svg, "line", classes, x1=x(row.low), x2=x(row.high), y1=y, y2=y)
        add(svg, "circle", classes, cx=x(row.value or 0), cy=y, r=3.5)
        beside = PUBLISHED if row.condition == PUBLISHED else interval_text(row)
        add_text(svg, left + 270, y + 3, marked(f"{value_text(row)} ({beside})", caveat))
    return svg
