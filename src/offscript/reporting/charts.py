"""Each chart of a run as an SVG file that needs no style sheet."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from itertools import chain
from xml.etree.ElementTree import Element, tostring

from offscript.assessment import Assessment
from offscript.assessment.wide import row_names
from offscript.errors import InputError, one_line
from offscript.grouping import grouped
from offscript.reporting.drawing import add, add_text, dot_plot, draw, line_classes
from offscript.reporting.marks import Caveat, caveat_on, footnotes
from offscript.reporting.papers import paper_tables
from offscript.runs import SPEAKER, Condition, Labels, Result
from offscript.suites.base import Suite
from offscript.suites.charts import Chart, LineChart, ProfileChart
from offscript.suites.registry import metric_of

_MOST_ROWS = 150  # Of one chart. No page holds more.
_INK, _QUIET, _BLUE = "#1e2024", "#5f636b", "#1a57b0"
# The report's style sheet in its light colours, as attributes that every drawing program reads.
_STYLES = {
    "axis": {"stroke": "#c4c1ba"},
    "guide": {"stroke": _QUIET, "stroke-dasharray": "3 3"},
    "band": {"fill": _BLUE, "fill-opacity": ".16"},
    "persona": {"fill": _BLUE, "stroke": _BLUE, "stroke-width": "2"},
    "control": {"fill": "white", "stroke": _QUIET, "stroke-width": "1.5"},
    "series": {"fill": "none", "stroke-width": "1.75"},
    "person": {"stroke": _INK, "stroke-width": "3"},
    "price": {"stroke": _QUIET, "stroke-width": "5", "opacity": ".35"},
    "rollout": {"stroke": _BLUE, "stroke-width": ".8"},
    "faded": {"opacity": ".4"},
    "tint-0": {"stroke": "#7a3db8", "stroke-dasharray": "13 3"},
    "tint-1": {"stroke": _BLUE},
    "tint-2": {"stroke": "#b02323", "stroke-dasharray": "7 3"},
    "tint-3": {"stroke": "#17694a", "stroke-dasharray": "3 3"},
    "tint-4": {"stroke": "#855a00", "stroke-dasharray": "9 3 2 3"},
}


def svg_files(assessment: Assessment, *, of_the_paper: bool = False) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    for suite in assessment.suites:
        results = [row for row in assessment.run.results if row.suite == suite.name]
        charts = chain(_score_charts(assessment, results), _figures(assessment, suite))
        for chart in _paper_charts(assessment, suite) if of_the_paper else charts:
            words = re.findall(r"\w+", f"{suite.name} {chart.get('aria-label')}".lower())
            stem, copy = "-".join(words)[:100], 1
            while (name := f"{stem}.svg" if copy == 1 else f"{stem}-{copy}.svg") in files:
                copy += 1
            files[name] = _standalone(chart)
    if not files:
        raise InputError(f"{assessment.run.out} has no score to draw. See its report.")
    return files


def _figures(assessment: Assessment, suite: Suite) -> Iterator[Element]:
    """Yields the suite's own charts, each with what the report says around it."""
    if not suite.view:
        return
    reasons = list(_reasons_by_speaker(assessment, suite))
    for chart in suite.view.charts(assessment.run, assessment.verdicts[suite.name]):
        svg = draw(chart)
        caption = one_line(": ".join(filter(None, (chart.title, chart.subject))), 300)
        svg.set("aria-label", caption)
        shown = (
            (", ".join(speaker.values()), reason)
            for speaker, reason in reasons
            if all(chart.labels.get(name, value) == value for name, value in speaker.items())
        )
        _add_legend(svg, chart)
        _add_paragraphs(svg, [caption, *footnotes(shown)])
        yield svg


def _reasons_by_speaker(
    assessment: Assessment, suite: Suite
) -> Iterator[tuple[Labels, Caveat | None]]:
    """Yields each speaker whom the charts may show, with why its scores do not count."""
    for verdict in assessment.verdicts[suite.name]:
        methods = (own[0] for own in verdict.standings.values() if own[0].with_persona)
        for row in filter(None, (verdict.rests_on, *methods)):
            speaker = {name: row.labels[name] for name in SPEAKER if name in row.labels}
            yield speaker, caveat_on(row, assessment)


def _size(svg: Element) -> tuple[int, int]:
    *_, width, height = map(int, svg.attrib["viewBox"].split())
    return width, height


def _new_row(svg: Element) -> int:
    """Makes room for a line of text at the bottom, and returns its baseline."""
    width, height = _size(svg)
    svg.set("viewBox", f"0 0 {width} {height + 13}")
    return height + 13


def _add_paragraphs(svg: Element, paragraphs: Sequence[str]) -> None:
    for paragraph in paragraphs:
        for line in textwrap.wrap(paragraph, _size(svg)[0] // 6):
            add_text(svg, 4, _new_row(svg), line)


def _add_legend(svg: Element, chart: Chart) -> None:
    lines = chart.lines if isinstance(chart, LineChart | ProfileChart) else []
    for line, classes in zip(lines, line_classes(lines), strict=True):
        if line.name:
            y = _new_row(svg)
            add(svg, "polyline", classes, points=f"4,{y - 3} 30,{y - 3}")
            add_text(svg, 35, y, one_line(line.name, 48))


def _score_charts(assessment: Assessment, results: Sequence[Result]) -> Iterator[Element]:
    """Yields a chart of dots and intervals for each metric, and for each way of splitting it."""

    def splitting(row: Result) -> tuple[str, ...]:
        whose = ("condition", "model", "method", "judge")
        return row.metric, *sorted(name for name in row.labels if name not in whose)

    drawn = (r for r in results if r.value is not None and r.condition != Condition.EFFECT)
    seen = set()  # With one trait or task, several ways of splitting give the same chart.
    for (metric, *labels), rows in grouped(drawn, splitting).items():
        figures = metric, *((row.value, row.low, row.high) for row in rows)
        if len(rows) > _MOST_ROWS or metric_of(rows[0]).describes_method or figures in seen:
            continue
        seen.add(figures)
        split = [name for name in labels if len({row.labels[name] for row in rows}) > 1]
        title = f"{metric} by {', '.join(split)}" if split else metric
        title += "".join(f", {n}: {rows[0].labels[n]}" for n in labels if n not in split)
        names = row_names(rows, list(dict.fromkeys([*SPEAKER, *labels])))
        yield _dots(assessment, title, rows, names)


def _paper_charts(assessment: Assessment, suite: Suite) -> Iterator[Element]:
    """Yields a chart for each metric of each of the paper's tables."""
    for table in paper_tables(assessment, suite):
        cells = [
            (name, column, row)
            for place, column in enumerate(table.columns)
            for name, own in table.rows.items()
            if (row := own[place]) and row.value is not None
        ]
        by_metric = grouped(cells, lambda cell: cell[2].metric)
        for metric, own in by_metric.items():
            is_split = len({column for _, column, _ in own}) > 1
            names = [f"{column}: {name}" if is_split else name for name, column, _ in own]
            title = f"{table.title}, {metric}" if len(by_metric) > 1 else table.title
            for first in range(0, len(own), _MOST_ROWS):
                part = slice(first, first + _MOST_ROWS)
                yield _dots(assessment, title, [row for *_, row in own[part]], names[part])


def _dots(
    assessment: Assessment, title: str, rows: Sequence[Result], names: Sequence[str]
) -> Element:
    names = [one_line(name, 90) for name in names]
    caveats = [caveat_on(row, assessment) for row in rows]
    svg = dot_plot(one_line(title, 90), rows, names, caveats)
    _add_paragraphs(svg, footnotes(zip(names, caveats, strict=True)))
    return svg


def _standalone(chart: Element) -> bytes:
    for element in chart.iter():
        kinds = element.attrib.pop("class", "").split()
        for kind, style in _STYLES.items():
            if kind in kinds:
                element.attrib |= style
        if {"series", "control"} <= set(kinds):
            element.set("stroke-dasharray", "1 3")
    width, height = _size(chart)
    chart.attrib |= {
        "xmlns": "http://www.w3.org/2000/svg",
        "viewBox": f"-6 -6 {width + 12} {height + 12}",  # In the report, labels may overhang.
        "width": str(width + 12),
        "height": str(height + 12),
        "font-family": "sans-serif",
        "font-size": "10",
        "fill": _INK,
    }
    return (tostring(chart, encoding="unicode") + "\n").encode()
